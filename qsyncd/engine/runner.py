"""What every running strategy has: a start, a poll on its schedule, one-off passes, and a stop."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Collection, Coroutine
from contextlib import ExitStack, suppress
from typing import Any

import structlog

from qsyncd import clock
from qsyncd.connectors.gate import stop_signal
from qsyncd.engine.strategy import Strategy
from qsyncd.engine.timetable import Timetable
from qsyncd.engine.trouble import Trouble
from qsyncd.errors import QsyncError, Stopping
from qsyncd.store import Store

log = structlog.get_logger()

type Prerequisite = Callable[[], Awaitable[object]]


class Runner(ABC):
    def __init__(self, strategy: Strategy, store: Store) -> None:
        self.strategy = strategy
        self._store = store
        self._poll_trouble = Trouble("poll", strategy.retry)
        self._poll_bell = asyncio.Event()
        self._polling = asyncio.Lock()
        self._polled = asyncio.Event()
        self._active = asyncio.Event()
        self._stop = asyncio.Event()
        self._errands: set[asyncio.Task[Any]] = set()

    @property
    def error(self) -> str | None:
        """What keeps it from working."""
        return self._poll_trouble.message

    @property
    def paused(self) -> bool:
        return self._store.pauses.of(self.strategy.name) is not None

    async def activate(self, configured: Collection[str]) -> None:
        if await self._store.strategies.activate(self.strategy.profile, configured):
            log.info("reading again from start", strategy=self.strategy.name, reason="what it reads has changed")
        self._active.set()

    async def run(self, timetable: Timetable | None, configured: Collection[str]) -> None:
        """Work until stopped. Without a timetable, only `sync` makes it do anything."""
        self._introduce()
        while not self._active.is_set() and not self._stop.is_set():
            try:
                await self.activate(configured)
            except QsyncError as error:
                self._poll_trouble.note(error)
                await clock.nap(self._poll_trouble.resume_at - clock.steady(), self._stop)
        with ExitStack() as jobs:
            if timetable and not self._stop.is_set():
                jobs.callback(timetable.add(self.strategy.poll, self.strategy.zone, self._poll_bell.set))
                self._spawn(self._keep_polling())
                self._start(timetable, jobs)
            try:
                await self._work()
            finally:
                ended = asyncio.gather(*self._errands, return_exceptions=True)
                # An errand would miss a cancellation if some clean-up of it failed.
                while not ended.done() or not self._stop.is_set():
                    self.stop()
                    await asyncio.wait([ended], timeout=1)

    def stop(self) -> None:
        """Writes in flight are finished. A poll is cut short, which loses nothing."""
        self._stop.set()
        self.wake()
        for errand in self._errands:
            errand.cancel()

    def prompt(self) -> None:
        """Poll and deliver now, whatever the schedules."""
        self._poll_bell.set()

    def resume(self) -> None:
        """Catch up on the polls that a pause has left out."""
        self._poll_bell.set()
        self.wake()

    async def sync(self, after: Prerequisite, *, again: bool = False) -> None:
        """One pass now, which delivers only `after` that. A pass made `again` takes up what others have enabled."""

        async def one_pass() -> None:
            self._introduce()
            await self._active.wait()
            await self._sync(after, again=again)

        if self._stop.is_set():
            raise Stopping
        errand = self._spawn(one_pass())
        try:
            await asyncio.wait([errand])
        finally:
            errand.cancel()
        if errand.cancelled():
            raise Stopping
        errand.result()

    @abstractmethod
    def wake(self) -> None:
        """Something in the state has changed."""

    @abstractmethod
    def _start(self, timetable: Timetable, jobs: ExitStack) -> None:
        """Begin what the daemon does beside polling."""

    @abstractmethod
    async def _work(self) -> None:
        """Returns once it is stopped, and has finished what is in flight."""

    @abstractmethod
    async def _poll(self) -> None: ...

    @abstractmethod
    async def _sync(self, after: Prerequisite, *, again: bool) -> None: ...

    def _introduce(self) -> None:
        stop_signal.set(self._stop)
        structlog.contextvars.bind_contextvars(strategy=self.strategy.name)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        errand = asyncio.create_task(work)
        self._errands.add(errand)
        errand.add_done_callback(self._errands.discard)
        return errand

    async def _poll_now(self) -> None:
        async with self._polling:
            try:
                await self._poll()
            except Stopping:
                raise
            except Exception as error:
                self._poll_trouble.note(error)
                raise
            finally:
                self._polled.set()
            self._poll_trouble.clear()

    async def _keep_polling(self) -> None:
        bell, trouble = self._poll_bell, self._poll_trouble
        while not self._stop.is_set():
            paused = False
            # A failure is noted, and tried again whatever the schedule.
            with suppress(Exception):
                rung = bell.is_set()
                bell.clear()
                if not (paused := self.paused) and (rung or trouble.message or await self._poll_overdue()):
                    await self._poll_now()
            self._polled.set()
            await clock.nap(trouble.resume_at - clock.steady() if trouble.message and not paused else 60, bell)

    async def _poll_overdue(self) -> bool:
        """It has never run, has missed its time, or ran at a time that the clock has been set back from."""
        strategy, now = self.strategy, time.time()
        last = (await self._store.strategies.progress(strategy.name)).polled_at
        return last is None or last > now or strategy.poll.after(last, strategy.zone).timestamp() <= now
