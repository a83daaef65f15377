"""One connection's limits and health. Every call passes through its gate."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from contextvars import ContextVar

import structlog
from aiolimiter import AsyncLimiter

from qsyncd import clock
from qsyncd.connectors.meters import Meter
from qsyncd.connectors.settings import ConnectionSettings, Retry
from qsyncd.errors import Condition, LoginExpired, Stopping, Unavailable
from qsyncd.language import joined

log = structlog.get_logger()

# Calls that leave exactly at the quota arrive bunched, and the vendor counts arrivals.
MARGIN = 1.04
LONGEST_PAUSE = 300
LONGEST_EASING = 5
BACKGROUND_SHARE = 0.7

stop_signal: ContextVar[asyncio.Event] = ContextVar("stop_signal")
"""The calling strategy's signal to stop waiting for a paused connection."""
background: ContextVar[bool] = ContextVar("background", default=False)
"""Set in a backfill or a reconciliation, which leaves part of the quota to the live work."""
_sent_at: ContextVar[float] = ContextVar("sent_at", default=0)
"""When the quota last let this task's request go, so that the wait is not taken for latency."""


class Gate:
    def __init__(self, name: str, settings: ConnectionSettings, retry: Retry, calls: deque[float]) -> None:
        self.name = name
        self.settings = settings
        self.retry = retry
        self.fault: Unavailable | None = None
        self.failures = 0
        self.write_failures = 0.0
        """Counted apart, because a vendor can answer every read while it fails every write.

        One that may have landed counts half."""
        self.suspects: set[int] = set()
        """The documents in the writes that have failed since the last one worked."""
        self.last_success: float | None = None
        self.last_write = 0.0
        self.batch_size = settings.batch_size
        self.paused_until = 0.0
        self._failed_at = 0.0
        self._expired_at = 0.0
        self._easing = 0.0
        self._calls = calls
        self._meter = Meter(name)
        self._slots = asyncio.Semaphore(settings.concurrency)
        self._turn = asyncio.Lock()
        rate = settings.requests_per_second
        # A bucket of one: a larger bucket lets a burst through on top of the rate.
        self._pace = AsyncLimiter(1, MARGIN / rate) if rate else None

    @property
    def condition(self) -> Condition:
        if self.fault:
            return self.fault.condition
        return Condition.OK if self.last_success else Condition.UNTRIED

    @property
    def exhausted(self) -> bool:
        """So many probes in a row have failed that a one-off run should give up."""
        long_ban = self.fault is not None and self.fault.wait > LONGEST_PAUSE
        return long_ban or max(self.failures, self.write_failures) >= self.retry.max_attempts

    async def read[T](self, call: Callable[[], Awaitable[T]]) -> T:
        """Make a call that is safe to repeat, through pauses, until the connection is exhausted."""
        tries = 0
        while True:
            try:
                return await self.once(call)
            except Unavailable:
                tries += 1
                if self.exhausted or tries >= 2 * self.retry.max_attempts:
                    raise

    async def once[T](self, call: Callable[[], Awaitable[T]], *, write: bool = False) -> T:
        await self._enter()
        began, outcome = clock.steady(), Condition.OK
        try:
            result = await call()
        except Unavailable as fault:
            outcome = fault.condition
            self._failed(fault, began, write)
            raise
        else:
            self._succeeded(began, write)
            return result
        finally:
            self._slots.release()
            self._meter.called(outcome, clock.steady() - max(began, _sent_at.get()))

    def note_write(self) -> None:
        """A write has worked, or a look-up has shown that an unanswered one did."""
        self.last_write = clock.steady()
        self.write_failures = 0
        self.suspects.clear()

    def acquit(self, culprit: int) -> None:
        """The last write failed because of its document, so the connection is not at fault."""
        self.suspects.discard(culprit)
        self.failures, self.write_failures = 0, 0
        self.fault = None
        self.paused_until = 0

    async def _enter(self) -> None:
        while True:
            await self.sit_out_pause()
            await self._give_way()
            await self._slots.acquire()
            if self.paused_until <= clock.steady():
                return
            self._slots.release()

    async def _give_way(self) -> None:
        # Before taking a slot, which the live work would otherwise queue for.
        if background.get() and (quota := self.settings.requests_per_minute):
            share = max(int(quota * BACKGROUND_SHARE), 1)
            while len(self._calls) >= share and (left := self._calls[-share] + 60 - clock.steady()) > 0:
                await _wait(min(left, 60))

    async def sit_out_pause(self) -> None:
        while (left := self.paused_until - clock.steady()) > 0:
            await _wait(left)

    async def pace(self) -> None:
        """Wait until the quota has room for one more request."""
        asked = clock.steady()
        async with self._turn:
            if self._easing:
                await asyncio.sleep(self._easing)
            quota = self.settings.requests_per_minute
            while self._calls and self._calls[0] < clock.steady() - 60 * MARGIN:
                self._calls.popleft()
            if quota and len(self._calls) >= quota:
                await _wait(min(self._calls[-quota] - clock.steady(), 0) + 60.5)
            if self._pace:
                await self._pace.acquire()
            if quota:
                self._calls.append(clock.steady())
        _sent_at.set(now := clock.steady())
        self._meter.waited(now - asked)

    def _succeeded(self, began: float, write: bool) -> None:
        self.last_success = clock.steady()
        self._easing = self._easing * 0.9 if self._easing > 0.005 else 0
        if write:
            self.note_write()
            self.batch_size = min(self.batch_size + 1 + self.batch_size // 4, self.settings.batch_size)
        # A call that was already on the wire says nothing about a fault that came after it.
        if began >= self._failed_at:
            self.failures = 0
            # The write that kept failing is no longer being tried.
            if began - self._failed_at > 2 * (LONGEST_PAUSE + self.settings.settle):
                self.write_failures = 0
            if self.fault and not self.write_failures:
                log.info("connection is back", connection=self.name)
                self.fault = None

    def _failed(self, fault: Unavailable, began: float, write: bool) -> None:
        fault.args = (joined([self.name, str(fault)], ": ", "："),)
        now = clock.steady()
        if isinstance(fault, LoginExpired) and (began <= self._expired_at or self.last_write >= self._expired_at):
            self._expired_at = now
            return
        self.fault = fault
        self.paused_until = max(self.paused_until, now + fault.wait)
        # Calls that were on the wire together are one probe.
        if began < self._failed_at:
            return
        self._failed_at = now
        self.failures += 1
        self.write_failures += write / (2 if fault.maybe_done else 1)
        if fault.condition is Condition.THROTTLED:
            self._easing = min(max(self._easing * 2, 0.05), LONGEST_EASING)
        elif write:
            self.batch_size = max(self.batch_size // 2, 1)
        # While one document alone may be the cause, the others are not kept waiting ever longer.
        one_suspect = fault.maybe_done and len(self.suspects) < 2
        streak = self.failures if one_suspect else max(self.failures, int(self.write_failures))
        # A vendor that limits calls for a known time is taken at its word once, before the back-off begins.
        if fault.condition is Condition.THROTTLED and fault.wait:
            streak -= 1
        if streak:
            self.paused_until = max(self.paused_until, now + self.retry.delay(streak, LONGEST_PAUSE))
        log.warning(
            "connection paused",
            connection=self.name,
            condition=fault.condition.value,
            reason=str(fault),
            failures=max(self.failures, int(self.write_failures)),
            max_attempts=self.retry.max_attempts,
            seconds=round(self.paused_until - now, 1),
        )


async def _wait(seconds: float) -> None:
    stop = stop_signal.get(None) or asyncio.Event()
    if seconds > 0:
        await clock.nap(seconds, stop)
        if stop.is_set():
            raise Stopping
