"""A strategy that moves documents: its poll and its drain, each on its own schedule."""

import asyncio
from contextlib import ExitStack, nullcontext, suppress

from qsyncd import clock
from qsyncd.connectors.sources import Source
from qsyncd.connectors.targets import Books, Target
from qsyncd.documents import State
from qsyncd.engine.backfill import Backfills, require_dependencies
from qsyncd.engine.drain import ACTIVE, Drain
from qsyncd.engine.intake import Intake
from qsyncd.engine.mirroring import Mirroring
from qsyncd.engine.poll import Poll
from qsyncd.engine.posting.procedure import Posting
from qsyncd.engine.reconciliation.nightly import Nightly
from qsyncd.engine.runner import Prerequisite, Runner
from qsyncd.engine.strategy import Strategy
from qsyncd.engine.timetable import Timetable
from qsyncd.store import Store
from qsyncd.store.runs import Kind

POLL_HEAD_START = 30
UNFINISHED = (State.PENDING, State.SENDING)


class Pipeline(Runner):
    def __init__(self, strategy: Strategy, source: Source, target: Target, store: Store) -> None:
        super().__init__(strategy, store)
        self._posts = strategy.posts
        self._delivery = (
            Posting(strategy, target, store) if isinstance(target, Books) else Mirroring(strategy, target, store)
        )
        self._drain = Drain(strategy, self._delivery.deliver, target.gate, store, self._stop, self._note_completion)
        intake = Intake(strategy, source, store, self._arrived)
        self._reader = Poll(strategy, source, intake, store)
        self._nightly = Nightly(strategy, source, target, store, intake, self.wake)
        self._backfills = Backfills(strategy, source, intake, self._drain, target.gate, store)
        self._backfilling: dict[int, asyncio.Task[None]] = {}
        self._unattended = False
        self._reminder: asyncio.TimerHandle | None = None
        self._drain_bell = asyncio.Event()
        self._prompted = False

    @property
    def error(self) -> str | None:
        return super().error or self._drain.trouble.message

    def wake(self) -> None:
        self._reminder = None
        self._drain.wake()

    def prompt(self) -> None:
        self._prompted = True
        super().prompt()

    def _arrived(self) -> None:
        # A system of record waits a while for the whole poll, which may reveal an earlier document or a void.
        if not self._posts:
            self.wake()
        elif not self._reminder:
            self._reminder = asyncio.get_running_loop().call_later(POLL_HEAD_START, self.wake)

    async def _work(self) -> None:
        await self._drain.run()

    async def _poll(self) -> None:
        await self._reader.run()
        # If stock has come, those that were waiting for it go before the new ones.
        await self._store.outbox.look_again(self.strategy.name, [State.WAITING])
        await self._note_completion()
        self.wake()
        if self._prompted:
            self._prompted = False
            self._drain_bell.set()

    async def _note_completion(self) -> None:
        """A run is complete when all that a poll found has been dealt with."""
        name, strategies = self.strategy.name, self._store.strategies
        progress = await strategies.progress(name)
        if (
            progress.polled_at
            and not progress.completed
            and await self._store.outbox.next_due(name, UNFINISHED) is None
        ):
            await strategies.note_completion(name)

    async def _sync(self, after: Prerequisite, *, again: bool) -> None:
        """What the outbox holds is delivered even if the poll fails."""
        try:
            with nullcontext() if self._posts or self.strategy.depends_on else self._drain.held_open():
                if not again:
                    await self._poll_now()
        except Exception:
            await self._deliver_all(after)
            raise
        await self._deliver_all(after)

    async def _deliver_all(self, after: Prerequisite) -> None:
        await after()
        await require_dependencies(self.strategy, self._store)
        checks = (State.WAITING, State.CONFLICT, State.DELIVERED, State.SKIPPED)
        await self._store.outbox.look_again(self.strategy.name, checks)
        await self._drain.one_pass(waiting_out=ACTIVE)

    def backfill(self, run: int) -> None:
        """Start it, or go on from where it has got to."""

        async def work() -> None:
            self._introduce()
            await self._active.wait()
            await self._backfills.see_through(run, unattended=self._unattended)

        if earlier := self._backfilling.pop(run, None):
            earlier.cancel()
        self._backfilling[run] = self._spawn(work())

    async def _resume_backfills(self) -> None:
        for run in await self._store.runs.unfinished():
            if (run.kind, run.strategies) == (Kind.BACKFILL, [self.strategy.name]):
                self.backfill(run.id)

    def _start(self, timetable: Timetable, jobs: ExitStack) -> None:
        self._unattended = True
        self._spawn(self._resume_backfills())
        if self.strategy.reconcile:
            self._spawn(self._nightly.keep_running(self.strategy.reconcile, self._polled))
        if self.strategy.drain:
            jobs.callback(timetable.add(self.strategy.drain, self.strategy.zone, self._drain_bell.set))
            self._spawn(self._drain_on_schedule(self._drain_bell))
        else:
            self._spawn(self._drain_always())

    async def _drain_always(self) -> None:
        if self._posts and await self._store.outbox.next_due(self.strategy.name, [State.PENDING]) is not None:
            # What was left from before the start may have been voided since.
            await clock.nap(POLL_HEAD_START, self._polled)
        with self._drain.held_open():
            await self._stop.wait()

    async def _drain_on_schedule(self, bell: asyncio.Event) -> None:
        while True:
            await bell.wait()
            bell.clear()
            if isinstance(self._delivery, Posting) and (until := self._delivery.screen.embargo()):
                await asyncio.sleep(until - clock.steady())
            # The drain notes its own failure, and the next firing tries again.
            with suppress(Exception):
                await self._store.outbox.look_again(self.strategy.name, State, only_overdue=True)
                await self._drain.one_pass(waiting_out=[State.SENDING])
