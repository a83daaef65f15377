"""The state directory: who holds it, and whether it knows of every write that was made."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from qsyncd.errors import StateError


class Busy(StateError):
    """Another process holds the state directory."""


@contextmanager
def hold(folder: Path) -> Iterator[None]:
    """Be the only process that uses the folder. The kernel lets go when the process dies."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    except OSError as error:
        raise StateError(f"cannot use {folder} as state_dir: {error.strerror}") from None
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Busy(f"another qsyncd is already running on {folder}; only one may use it") from None
        yield
    finally:
        os.close(handle)


def create_private(path: Path) -> None:
    """The state holds tokens and receivers' addresses, whatever the folder's own permissions."""
    try:
        if not path.exists():
            path.touch(mode=0o600)
    except OSError as error:
        raise StateError(f"cannot create {path}: {error.strerror}") from None


class Seal:
    """A file whose inode and change time no copy can reproduce.

    A clean stop notes them in the database. If they differ at the next start, the state is new,
    restored or was not closed, and writes that it does not know of may be on their way.
    """

    def __init__(self, folder: Path) -> None:
        self._path = folder / "seal"

    def imprint(self) -> str:
        try:
            status = self._path.stat()
        except OSError:
            return ""
        return f"{status.st_ino}:{status.st_ctime_ns}"

    def renew(self) -> str:
        try:
            self._path.touch()
        except OSError as error:
            raise StateError(f"cannot write {self._path}: {error.strerror}") from None
        return self.imprint()
