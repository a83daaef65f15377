"""Consistent copies of the state."""

import asyncio
import time
from datetime import datetime, tzinfo
from pathlib import Path

from qsyncd.codec import Json
from qsyncd.config.backup import Backup
from qsyncd.config.loader import Config
from qsyncd.errors import QsyncError
from qsyncd.store import copies

NIGHTLY = "nightly backup"
"""Where the state remembers the last one."""
ABANDONED_AFTER = 86400


def file_name(zone: tzinfo | None, kind: str = "") -> str:
    return f"qsyncd-{kind}{datetime.fromtimestamp(time.time(), zone):%Y%m%d-%H%M%S}.db"


async def back_up(state_dir: Path, file: Path) -> Json:
    """Works in any process, with that process's rights, whether or not a daemon has the state."""
    if (file := file.resolve()).is_relative_to(state_dir):
        raise QsyncError(f"{file} is in the state directory, and would be lost with it; choose another place")
    await copies.back_up(state_dir, file)
    return {"file": str(file), "bytes": file.stat().st_size}


async def back_up_nightly(config: Config, settings: Backup) -> Json:
    """Older nightly backups go only once the new one is whole. Those made by hand stay."""
    result = await back_up(config.state_dir, settings.folder / file_name(config.zone, "nightly-"))
    try:
        await asyncio.to_thread(_thin_out, settings, Path(result["file"]).name)
    except OSError as error:
        raise QsyncError(f"cannot remove {error.filename}: {error.strerror}") from None
    return result


def _thin_out(settings: Backup, newest: str) -> None:
    pattern = f"qsyncd-nightly-{'[0-9]' * 8}-{'[0-9]' * 6}.db"
    older = sorted((file for file in settings.folder.glob(pattern) if file.name != newest), reverse=True)
    drafts = settings.folder.glob(copies.UNFINISHED)
    for file in older[settings.keep - 1 :] + [
        one for one in drafts if time.time() - one.stat().st_mtime > ABANDONED_AFTER
    ]:
        file.unlink()
