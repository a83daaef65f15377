"""The files that a new site starts from."""

from importlib.resources import files
from pathlib import Path

from qsyncd.errors import QsyncError
from qsyncd.operations.mappings import COLUMNS


def write_starter(config: Path) -> list[Path]:
    """Write a config, and an empty sheet for each mapping table. Nothing is overwritten."""
    if config.exists():
        raise QsyncError(f"{config} is there already; move it away, or name another with --config")
    sheets = {config.parent / "mappings" / f"{table}.csv": columns for table, columns in COLUMNS.items()}
    sheets = {path: columns for path, columns in sheets.items() if not path.exists()}
    try:
        (config.parent / "mappings").mkdir(parents=True, exist_ok=True)
        # It will hold secrets.
        config.touch(mode=0o600)
        config.write_bytes(files("qsyncd").joinpath("starter.toml").read_bytes())
        for path, columns in sheets.items():
            # Without the byte order mark, Excel takes UTF-8 for GBK.
            path.write_text(",".join(columns) + "\n", encoding="utf-8-sig")
    except OSError as error:
        raise QsyncError(f"cannot write {error.filename}: {error.strerror}") from None
    return [config, *sheets]
