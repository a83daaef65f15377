"""Finding the state directory, which is all that a command needs to reach a running daemon."""

import re
import tomllib
from contextlib import suppress
from pathlib import Path

from qsyncd.codec import Json
from qsyncd.errors import ConfigError
from qsyncd.text import decode_text, read_toml


def read_config(path: Path) -> Json:
    if not path.exists():
        raise ConfigError(f"there is no {path}; write one with `qsyncd init`, or name yours with --config")
    return read_toml(path)


def likely_state_dir(path: Path) -> Path:
    """Also while the file is broken further down, because the daemon then still runs the old one."""
    try:
        return state_dir(path, read_config(path))
    except ConfigError:
        with suppress(OSError, ValueError):
            line = re.search(r"^\s*state_dir\s*=.*", decode_text(path.read_bytes()), re.MULTILINE)
            return state_dir(path, tomllib.loads(line[0].strip() if line else ""))
        raise


def state_dir(path: Path, content: Json) -> Path:
    folder = content.get("state_dir", "state")
    if not isinstance(folder, str):
        raise ConfigError(f"{path}: state_dir: should be a folder's name in quotes")
    return (path.absolute().parent / Path(folder).expanduser()).resolve()
