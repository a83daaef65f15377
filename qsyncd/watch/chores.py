"""The nightly backup and the daily pruning. Each catches up when it has been missed."""

import time

import structlog

from qsyncd import clock
from qsyncd.engine.trouble import explain
from qsyncd.errors import QsyncError
from qsyncd.operations.backup import NIGHTLY, back_up_nightly
from qsyncd.service import Service
from qsyncd.store.pruning import Pruning

log = structlog.get_logger()

DAY = 86400
PRUNED = "pruned at"
BACKUP_RETRY = 900
# A rest is timed by the steady clock, and a schedule by one that may be set meanwhile.
LONGEST_REST = 600


class Chores:
    def __init__(self, service: Service) -> None:
        self.backup_error: str | None = None
        self.backed_up = False
        """The latest backup is not overdue."""
        self._service = service
        self._memory = service.store.memory
        self._retry_at = 0.0

    def reconfigure(self) -> None:
        self._retry_at = 0

    async def back_up(self) -> float | None:
        config, now = self._service.config, time.time()
        if not config.backup or not config.backup.schedule:
            self.backup_error = None
            return None
        folder, last = str(config.backup.folder), await self._memory.recall(NIGHTLY)
        usable = last and last["folder"] == folder and last["at"] <= now
        due = config.backup.schedule.after(float(last["at"]), config.zone).timestamp() if usable else now
        self.backed_up = due > now
        if (left := max(due - now, self._retry_at - clock.steady())) > 0:
            return min(left, LONGEST_REST)
        try:
            result = await back_up_nightly(config, config.backup)
            await self._memory.remember(NIGHTLY, {"at": int(now), "folder": folder})
        except QsyncError as error:
            self.backup_error, self._retry_at = explain(error), clock.steady() + BACKUP_RETRY
            log.error("backup failed", reason=self.backup_error)
        else:
            self.backup_error, self.backed_up = None, True
            log.info("backed up", **result, seconds=round(time.time() - now, 1))
        return 0

    async def prune(self) -> float:
        now = clock.steady()
        if (elapsed := abs(now - float(await self._memory.recall(PRUNED) or 0))) < DAY:
            return DAY - elapsed
        keep_days = self._service.config.keep_days
        if removed := await Pruning(self._service.store.database, now - keep_days * DAY).run():
            log.info("pruned", rows=removed, older_than_days=keep_days)
        await self._memory.remember(PRUNED, now)
        return DAY
