"""Emptying one channel's queue, at a pace that its robot accepts."""

import asyncio

import structlog

from qsyncd import clock
from qsyncd.alerts.digest import Digest
from qsyncd.alerts.failure import Fault, Undelivered
from qsyncd.alerts.logbook import Logbook
from qsyncd.alerts.sending import send
from qsyncd.connectors.settings import Retry
from qsyncd.engine.trouble import explain

log = structlog.get_logger()

SPACING = 5
"""Twelve messages a minute. The robots allow twenty, and other programs may share one."""
BACK_OFF = Retry(first_delay=SPACING)
LONGEST_BACK_OFF = 120
SETUP_WAIT = 600
FAILURES_UNTIL_BROKEN = 5


class Courier:
    def __init__(self, name: str, digest: Digest, logbook: Logbook) -> None:
        self.name = name
        self.digest = digest
        self.broken: str | None = None
        """Why messages have stopped getting through."""
        self.worked = False
        self._logbook = logbook
        self._failures = 0
        self._tried_at = self._next_try = 0.0
        self._task: asyncio.Task[None] | None = None

    def reconfigure(self, digest: Digest) -> None:
        """Whatever was wrong may have been mended."""
        self.digest = digest
        self._next_try = min(self._next_try, self._tried_at + SPACING)

    def dispatch(self) -> None:
        """Start on the next message, if there is one and it is time."""
        idle = self._task is None or self._task.done()
        if idle and self._next_try <= clock.steady() and self._logbook.queued(self.name):
            self._task = asyncio.create_task(self._send())

    async def flush(self) -> None:
        """Send what is queued, until the channel fails."""
        while True:
            if self._task:
                await self._task
            if self._failures or not self._logbook.queued(self.name):
                return
            await asyncio.sleep(self._next_try - clock.steady())
            self.dispatch()

    async def close(self, grace: float) -> None:
        """A message that is cut off stays queued, and may then arrive twice."""
        if self._task:
            try:
                await asyncio.wait([self._task], timeout=grace)
            finally:
                self._task.cancel()

    async def _send(self) -> None:
        self._tried_at = clock.steady()
        try:
            told = await send(self.digest, self._logbook.queued(self.name))
        except Undelivered as error:
            self._failed(error)
        except Exception as error:
            log.exception("alert channel failed", channel=self.name)
            self._failed(Undelivered(explain(error), Fault.SETUP))
        else:
            log.info("alert sent", channel=self.name, alerts=len(told))
            self.broken, self.worked, self._failures = None, True, 0
            self._next_try = clock.steady() + SPACING
            self._logbook.delivered(self.name, told)
            await self._logbook.save()

    def _failed(self, error: Undelivered) -> None:
        self._failures += 1
        lasting = error.fault in (Fault.SETUP, Fault.MESSAGE)
        wait = SETUP_WAIT if lasting else max(BACK_OFF.delay(self._failures, LONGEST_BACK_OFF), error.wait)
        self._next_try = clock.steady() + wait
        if lasting or self._failures >= FAILURES_UNTIL_BROKEN:
            self.broken = str(error)
        log.warning("alert not sent", channel=self.name, reason=str(error), again_in_seconds=round(wait))
