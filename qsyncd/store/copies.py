"""Copying the state database out, and putting a copy back."""

import asyncio
import os
import sqlite3
import threading
import time
from contextlib import closing, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from qsyncd.errors import QsyncError
from qsyncd.store.directory import hold

STATE = "state.db"
UNFINISHED = ".qsyncd-*.part"
PAGES_PER_STEP = 1024


async def back_up(state_dir: Path, file: Path) -> None:
    """Needs no lock on the state, and holds up no writer."""
    if not os.path.exists(state_dir / STATE):  # noqa: PTH110 - Path.exists may raise for a folder that is not ours
        raise QsyncError(f"there is no {state_dir / STATE} that this user may read; run it as the daemon's user")
    await _copy(state_dir / STATE, file)


async def restore(file: Path, state_dir: Path) -> Path | None:
    """Returns the folder that the former state was moved to. Raises Busy while a daemon runs."""
    with hold(state_dir):
        incoming, aside = state_dir / "restored.db", state_dir / f"replaced-{time.time_ns() // 10**6}"
        await _copy(file, incoming)
        try:
            owner = state_dir.stat()
            if os.geteuid() == 0:
                os.chown(incoming, owner.st_uid, owner.st_gid)
            # A log that stayed beside the restored file would be replayed into it.
            for former in sorted(state_dir.glob(f"{STATE}*"), reverse=True):
                aside.mkdir(mode=0o700, exist_ok=True)
                former.move_into(aside)
            (state_dir / "seal").unlink(missing_ok=True)
            incoming.rename(state_dir / STATE)
        except OSError as error:
            raise QsyncError(f"cannot write in {state_dir}: {error.strerror}") from None
        return aside if aside.exists() else None


async def _copy(source: Path, file: Path) -> None:
    abandoned = threading.Event()
    try:
        await asyncio.to_thread(_write_whole, source, file, abandoned)
    except OSError as error:
        raise QsyncError(f"cannot write {file}: {error.strerror}") from None
    except sqlite3.Error as error:
        raise QsyncError(f"cannot copy {source} to {file}: {error}") from None
    finally:
        abandoned.set()


def _write_whole(source: Path, file: Path, abandoned: threading.Event) -> None:
    """The file appears complete or not at all, and only its owner may read it."""
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    prefix, suffix = UNFINISHED.split("*")
    with NamedTemporaryFile(dir=file.parent, prefix=prefix, suffix=suffix, delete_on_close=False) as draft:
        _snapshot(source, Path(draft.name), abandoned)
        os.fsync(draft.fileno())
        Path(draft.name).replace(file)
    # Some network file systems cannot sync a folder.
    with suppress(OSError):
        folder = os.open(file.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _snapshot(source: Path, draft: Path, abandoned: threading.Event) -> None:
    def go_on(*_: int) -> None:
        if abandoned.is_set():
            raise sqlite3.OperationalError("interrupted")

    # Nobody else knows of the draft, and a network folder may have no locks.
    with closing(sqlite3.connect(f"{draft.as_uri()}?vfs=unix-none", uri=True)) as copy:
        copy.executescript("PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;")
        with closing(
            sqlite3.connect(f"{source.as_uri()}?mode=rw", uri=True, isolation_level=None, timeout=30)
        ) as state:
            # Outside one read transaction, the copy would start again after each of the daemon's commits.
            state.execute("BEGIN")
            if not state.execute("SELECT 1 FROM sqlite_schema WHERE name = 'parts'").fetchall():
                raise QsyncError(f"{source} is not a state of qsyncd's")
            state.backup(copy, pages=PAGES_PER_STEP, progress=go_on)
        copy.execute("PRAGMA journal_mode = DELETE")
        copy.set_progress_handler(abandoned.is_set, 1_000_000)
        if copy.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise QsyncError(f"{source} is damaged; restore an earlier backup")
