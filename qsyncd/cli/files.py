"""Sheets on their way to and from an operation."""

from base64 import b64decode, b64encode
from pathlib import Path

from qsyncd.codec import Json
from qsyncd.errors import QsyncError

LARGEST_FILE = 64 * 2**20


def upload(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            content = stream.read(LARGEST_FILE + 1)
    except OSError as error:
        raise QsyncError(f"cannot read {file}: {error.strerror}") from None
    if len(content) > LARGEST_FILE:
        raise QsyncError(f"{file} is over {LARGEST_FILE >> 20} MB; split it")
    return b64encode(content).decode()


def is_workbook(file: Path | None, *, overwrite: bool) -> bool | None:
    """Checked before the work. A sheet that is there may be half filled in."""
    if file and file.suffix.lower() not in (".xlsx", ".csv"):
        raise QsyncError(f"{file} should end in .xlsx or .csv")
    if file and file.exists() and file.stat().st_size and not overwrite:
        raise QsyncError(f"{file} is there already; choose another name, or add --overwrite")
    return file.suffix.lower() == ".xlsx" if file else None


def download(result: Json, file: Path | None) -> Json:
    """Save the result's file, and return the rest of it."""
    content = result.pop("content", None)
    if file and content:
        try:
            file.write_bytes(b64decode(content))
        except OSError as error:
            raise QsyncError(f"cannot write {file}: {error.strerror}") from None
    return result | {"file": str(file) if file and content else None}
