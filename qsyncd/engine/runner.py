"""One strategy at work: its poll and its drain, each on its own schedule."""

import asyncio
import time
from collections.abc import Collection, Coroutine
from contextlib import ExitStack, nullcontext, suppress
from typing import Any

import structlog

from qsyncd import clock
from qsyncd.connectors.base import Books, Source, Target
from qsyncd.connectors.gate import stop_signal
from qsyncd.documents import State
from qsyncd.engine.drain import Drain
from qsyncd.engine.mirroring import Mirroring
from qsyncd.engine.poll import Poll
from qsyncd.engine.posting.procedure import Posting
from qsyncd.engine.strategy import Strategy
from qsyncd.engine.timetable import Timetable
from qsyncd.engine.trouble import Trouble
from qsyncd.errors import QsyncError, Stopping
from qsyncd.store import Store

log = structlog.get_logger()

FIRST_POLL_HEAD_START = 30


class Runner:
    def __init__(self, strategy: Strategy, source: Source, target: Target, store: Store) -> None:
        self.strategy = strategy
        self.poll_trouble = Trouble("poll", strategy.retry)
        self._store = store
        self._stop = asyncio.Event()
        self._posts = isinstance(target, Books)
        self._delivery = (
            Posting(strategy, target, store) if isinstance(target, Books) else Mirroring(strategy, target, store)
        )
        self.drain = Drain(strategy.name, self._delivery.deliver, target.gate, store.outbox, self._stop)
        self._poll = Poll(strategy, source, store, posts=self._posts, on_arrival=self.drain.wake)
        self._polling = asyncio.Lock()
        self._polled = asyncio.Event()
        self._active = asyncio.Event()
        self._errands: set[asyncio.Task[Any]] = set()

    async def activate(self, configured: Collection[str]) -> None:
        if await self._store.strategies.activate(self.strategy.profile, configured):
            log.info("reading again from start", strategy=self.strategy.name, reason="what it reads has changed")
        self._active.set()

    async def run(self, timetable: Timetable | None, configured: Collection[str]) -> None:
        """Work until stopped. Without a timetable, only `sync` makes it do anything."""
        stop_signal.set(self._stop)
        structlog.contextvars.bind_contextvars(strategy=self.strategy.name)
        while not self._active.is_set() and not self._stop.is_set():
            try:
                await self.activate(configured)
            except QsyncError as error:
                self.poll_trouble.note(error)
                await clock.nap(self.poll_trouble.resume_at - clock.steady(), self._stop)
        with ExitStack() as jobs:
            if timetable and not self._stop.is_set():
                self._start_schedules(timetable, jobs)
            try:
                await self.drain.run()
            finally:
                self.stop()
                await asyncio.gather(*self._errands, return_exceptions=True)

    def stop(self) -> None:
        """Writes in flight are finished. A poll is cut short, which loses nothing."""
        self._stop.set()
        self.drain.wake()
        for errand in self._errands:
            errand.cancel()

    async def sync(self, *, poll: bool = True) -> None:
        """One pass now. What the outbox holds is delivered even if the poll fails."""
        if self._stop.is_set():
            raise Stopping
        errand = self._spawn(self._sync(poll))
        try:
            await asyncio.wait([errand])
        finally:
            errand.cancel()
        if errand.cancelled():
            raise Stopping
        errand.result()

    async def _sync(self, poll: bool) -> None:
        structlog.contextvars.bind_contextvars(strategy=self.strategy.name)
        stop_signal.set(self._stop)
        await self._active.wait()
        try:
            # A system of record waits for the whole poll, which may reveal a void.
            with nullcontext() if self._posts else self.drain.held_open():
                if poll:
                    await self._poll_now()
        except Exception:
            await self._deliver_all()
            raise
        await self._deliver_all()

    async def _deliver_all(self) -> None:
        checks = (State.WAITING, State.CONFLICT, State.DELIVERED, State.SKIPPED)
        await self._store.outbox.look_again(self.strategy.name, checks)
        await self.drain.one_pass(waiting_out=(State.PENDING, State.SENDING, State.DEAD))

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        errand = asyncio.create_task(work)
        self._errands.add(errand)
        errand.add_done_callback(self._errands.discard)
        return errand

    def _start_schedules(self, timetable: Timetable, jobs: ExitStack) -> None:
        strategy, poll_bell, drain_bell = self.strategy, asyncio.Event(), asyncio.Event()
        jobs.callback(timetable.add(strategy.poll, strategy.zone, poll_bell.set))
        self._spawn(self._keep_polling(poll_bell))
        if strategy.drain:
            jobs.callback(timetable.add(strategy.drain, strategy.zone, drain_bell.set))
            self._spawn(self._drain_on_schedule(drain_bell))
        else:
            self._spawn(self._drain_always())

    async def _poll_now(self) -> None:
        async with self._polling:
            try:
                await self._poll.run()
            except Exception as error:
                self.poll_trouble.note(error)
                raise
            finally:
                self._polled.set()
            self.poll_trouble.clear()

    async def _keep_polling(self, bell: asyncio.Event) -> None:
        while True:
            # A failure is noted, and tried again whatever the schedule.
            with suppress(Exception):
                if bell.is_set() or self.poll_trouble.message or await self._poll_overdue():
                    bell.clear()
                    await self._poll_now()
            self._polled.set()
            failed = self.poll_trouble.message
            await clock.nap(self.poll_trouble.resume_at - clock.steady() if failed else 60, bell)

    async def _poll_overdue(self) -> bool:
        """It has never run, has missed its time, or ran at a time that the clock has been set back from."""
        strategy, now = self.strategy, time.time()
        last = (await self._store.strategies.progress(strategy.name)).polled_at
        return last is None or last > now or strategy.poll.after(last, strategy.zone).timestamp() <= now

    async def _drain_always(self) -> None:
        if self._posts and await self._store.outbox.next_due(self.strategy.name, [State.PENDING]) is not None:
            # What was left from before the start may have been voided since.
            await clock.nap(FIRST_POLL_HEAD_START, self._polled)
        with self.drain.held_open():
            await self._stop.wait()

    async def _drain_on_schedule(self, bell: asyncio.Event) -> None:
        while True:
            await bell.wait()
            bell.clear()
            if isinstance(self._delivery, Posting) and (until := self._delivery.embargo()):
                await asyncio.sleep(until - clock.steady())
            # The drain notes its own failure, and the next firing tries again.
            with suppress(Exception):
                await self.drain.one_pass(waiting_out=[State.SENDING])
