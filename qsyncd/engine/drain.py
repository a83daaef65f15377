"""A bounded pool of workers that empties one strategy's outbox."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager

from qsyncd import clock
from qsyncd.connectors.gate import Gate
from qsyncd.documents import Document, State
from qsyncd.engine.strategy import Strategy
from qsyncd.engine.trouble import Trouble
from qsyncd.errors import Paused, Stopping
from qsyncd.store import Store

DEPENDENCY_CHECK = 1
ACTIVE = [State.PENDING, State.SENDING, State.DEAD]
"""States that a pass sees through. A dead document is due only to see whether its refused write has landed."""

type Deliver = Callable[[Sequence[Document]], Awaitable[None]]


class Drain:
    """It holds at most `concurrency` batches in memory, however long the backlog."""

    def __init__(
        self,
        strategy: Strategy,
        deliver: Deliver,
        gate: Gate,
        store: Store,
        stop: asyncio.Event,
        when_idle: Callable[[], Awaitable[None]],
    ) -> None:
        self.trouble = Trouble("delivery", gate.retry)
        self._strategy = strategy.name
        self._unmet = list(strategy.depends_on)
        self._deliver = deliver
        self._gate = gate
        self._strategies = store.strategies
        self._outbox = store.outbox
        self._pauses = store.pauses
        self._stop = stop
        self._when_idle = when_idle
        self._bell = asyncio.Event()
        self._busy: set[int] = set()
        self._workers = 0
        self._holds = 0
        self._passes: dict[asyncio.Future[None], Sequence[State]] = {}

    def wake(self) -> None:
        self._bell.set()

    @contextmanager
    def held_open(self) -> Iterator[None]:
        """Deliver documents as they arrive."""
        self._holds += 1
        self.wake()
        try:
            yield
        finally:
            self._holds -= 1

    async def one_pass(self, waiting_out: Sequence[State]) -> None:
        """Deliver until nothing is due, now or later for documents in these states. Raises what stops it."""
        if self._stop.is_set():
            raise Stopping
        done = asyncio.get_running_loop().create_future()
        self._passes[done] = waiting_out
        self.trouble.try_now()
        try:
            with self.held_open():
                await done
        finally:
            del self._passes[done]
            self.wake()

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as workers:
                while not self._stop.is_set():
                    self._bell.clear()
                    try:
                        rest = await self._dispatch(workers)
                    except Exception as error:
                        self._failed(error)
                    else:
                        await clock.nap(rest, self._bell)
        finally:
            self._end_passes(Stopping())

    async def _dispatch(self, workers: asyncio.TaskGroup) -> float | None:
        """Start workers on what is due. Returns how long until there may be more."""
        if not self._holds:
            return None
        if self._pauses.of(self._strategy):
            if not self._workers:
                self._end_passes(Paused(f"{self._strategy} is paused"))
            return None
        if (pause := self.trouble.resume_at - clock.steady()) > 0:
            return pause
        self._unmet = await self._strategies.incomplete(self._unmet)
        if self._unmet:
            return DEPENDENCY_CHECK
        idle, passes = not self._workers, dict(self._passes)
        # A pass looks at each held document once. Otherwise many of them would keep it going for ever.
        timed = ACTIVE if passes else list(State)
        while self._workers < self._gate.settings.concurrency:
            batch = await self._outbox.take(self._strategy, self._gate.batch_size, self._busy, timed)
            if not batch or self._stop.is_set():
                break
            idle = False
            self._workers += 1
            self._busy.update(document.id for document in batch)
            workers.create_task(self._work(batch))
        else:
            return None
        if idle:
            self.trouble.clear()
            await self._when_idle()
            for done, states in passes.items():
                if await self._outbox.next_due(self._strategy, states) is None and not done.done():
                    done.set_result(None)
        due = await self._outbox.next_due(self._strategy, timed, self._busy)
        return None if due is None else max(due - clock.steady(), 0.001)

    async def _work(self, batch: list[Document]) -> None:
        try:
            await self._deliver(batch)
        except Stopping:
            pass
        except Exception as error:
            self._failed(error)
        else:
            self.trouble.clear()
        finally:
            self._workers -= 1
            self._busy.difference_update(document.id for document in batch)
            self.wake()

    def _failed(self, error: Exception) -> None:
        self.trouble.note(error)
        self._end_passes(error)

    def _end_passes(self, error: Exception) -> None:
        for done in self._passes:
            if not done.done():
                done.set_exception(error)
