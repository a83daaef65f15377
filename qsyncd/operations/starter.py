"""The files that a new site starts from."""

from importlib.resources import files
from pathlib import Path

from qsyncd.errors import QsyncError
from qsyncd.operations.mapping_rows import COLUMNS
from qsyncd.operations.sheet_writer import Table, as_csv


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
            path.write_bytes(as_csv(Table(columns, [])))
    except OSError as error:
        raise QsyncError(f"cannot write {error.filename}: {error.strerror}") from None
    return [config, *sheets]
