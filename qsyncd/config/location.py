"""Finding the state directory, which is all that a command needs to reach a running daemon."""

from pathlib import Path

from qsyncd.codec import Json
from qsyncd.errors import ConfigError
from qsyncd.text import read_toml


def read_config(path: Path) -> Json:
    if not path.exists():
        raise ConfigError(f"there is no {path}; write one with `qsyncd init`, or name yours with --config")
    return read_toml(path)


def state_dir(path: Path, content: Json) -> Path:
    folder = content.get("state_dir", "state")
    if not isinstance(folder, str):
        raise ConfigError(f"{path}: state_dir: should be a folder's name in quotes")
    return (path.absolute().parent / Path(folder).expanduser()).resolve()
