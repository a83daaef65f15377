"""The reconciliation that the daemon runs by itself, and that mends what it can."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import date, timedelta

import structlog

from qsyncd import clock
from qsyncd.codec import Json
from qsyncd.connectors.gate import background
from qsyncd.connectors.sources import Position, Source
from qsyncd.connectors.targets import Target
from qsyncd.documents import State
from qsyncd.engine.intake import Intake
from qsyncd.engine.reconciliation.procedure import Reconciliation
from qsyncd.engine.schedule import Schedule
from qsyncd.engine.strategy import Strategy
from qsyncd.engine.trouble import explain
from qsyncd.errors import QsyncError, StateError, Stopping
from qsyncd.period import Period, day_at
from qsyncd.store import Store
from qsyncd.store.runs import Abandoned, Kind

log = structlog.get_logger()

DAY = 86400
LOOK_EVERY = 60
LONGEST_WAIT = 6 * 3600
LONGEST_DEFERRAL = 3600
MOST_EXAMPLES = 20


class Nightly:
    def __init__(
        self, strategy: Strategy, source: Source, target: Target, store: Store, intake: Intake, wake: Callable[[], None]
    ) -> None:
        self._strategy = strategy
        self._source = source
        self._target = target
        self._store = store
        self._intake = intake
        self._wake = wake
        self._due_since: float | None = None
        self._key = f"reconciled {strategy.name}"

    async def keep_running(self, schedule: Schedule, polled: asyncio.Event) -> None:
        """It runs after a poll, so what it finds is what polling does not."""
        background.set(True)
        await polled.wait()
        failures = 0
        while True:
            rest: float = LOOK_EVERY
            with suppress(StateError, Stopping):
                last = await self._store.memory.recall(self._key) or {}
                if not (rest := await self._due_in(schedule, float(last.get("whole_at") or 0))):
                    rest = LOOK_EVERY
                    failures = 0 if await self._run(last) else failures + 1
                    rest = failures and self._strategy.retry.delay(failures, LONGEST_WAIT)
            await asyncio.sleep(rest)

    async def _due_in(self, schedule: Schedule, last: float) -> float:
        """At once if it has never run, has missed its time, or ran at a time that the clock was set back from."""
        strategy, store, now = self._strategy, self._store, time.time()
        if last <= now and (wait := schedule.after(last, strategy.zone).timestamp() - now) > 0:
            self._due_since = None
            return min(wait, LOOK_EVERY)
        self._due_since = self._due_since or clock.steady()
        ready = not store.pauses.of(strategy.name) and (await store.strategies.progress(strategy.name)).polled_at
        # A backlog has the quota first, though not for ever.
        backlog = not strategy.drain and await store.outbox.next_due(strategy.name, [State.PENDING]) is not None
        if not ready or (backlog and clock.steady() - self._due_since < LONGEST_DEFERRAL):
            return min(max(strategy.retry.first_delay, 1), LOOK_EVERY)
        return 0

    async def _run(self, last: Json) -> bool:
        strategy, runs, began = self._strategy, self._store.runs, time.time()
        since = min(float(last.get("whole_at") or began), began) - DAY
        period = await self._period(since, began)
        outcome: Json = {"at": began, "whole_at": began, "first": str(period.first), "last": str(period.last)}
        outcome |= {"error": None, "count": 0, "examples": []}
        run = await runs.begin(Kind.RECONCILE, [strategy.name], period, "qsyncd")
        try:
            outcome |= await self._reconcile(run.id, period, since if last.get("whole_at") else None)
        except Abandoned:
            outcome = last | {"whole_at": began}
        except Stopping:
            raise
        except Exception as error:
            outcome |= {"error": explain(error), "whole_at": last.get("whole_at")}
            log.error("reconcile failed", reason=explain(error), exc_info=not isinstance(error, QsyncError) and error)
            await runs.note_error(run.id, explain(error), final=True)
        finally:
            self._wake()
        await self._store.memory.remember(self._key, {"run": run.id} | outcome)
        return bool(outcome["whole_at"] == began)

    async def _period(self, since: float, now: float) -> Period:
        """Last month and this one, and further back if nights were missed. Nothing from before the strategy began."""
        strategy, today = self._strategy, day_at(now, self._strategy.zone)
        first = min((today.replace(day=1) - timedelta(1)).replace(day=1), day_at(since, strategy.zone))
        oldest = await self._store.inbox.oldest_day(strategy.name, str(first))
        begun = min(day_at(strategy.profile.start, strategy.zone), date.fromisoformat(oldest) if oldest else today)
        return Period(max(first, min(begun, today)), today)

    async def _reconcile(self, run: int, period: Period, since: float | None) -> Json:
        strategy, runs, missed = self._strategy, self._store.runs, 0
        if since is not None:
            # By time of change as well, for a document that is dated before the period.
            read_at, start = clock.steady(), strategy.profile.start
            async for page in self._source.read(Position(max(since, start), start=start)):
                missed += await self._intake.take_in(page.records, read_at)
                read_at = clock.steady()
        work = Reconciliation(strategy, self._source, self._target, self._store, self._intake)
        await work.run(period, lambda done, total: runs.advance(run, done, total))
        summary, sections = work.report.summary | {"mended": work.mended + missed}, work.report.sections()
        await runs.finish(run, {strategy.name: summary}, sections)
        log.info("reconciled", **{name: summary[name] for name in ("documents", "mended", "differences")})
        # The others are mended, or told of as held documents.
        left = [row for row in sections["differences"] if not row["followed"]]
        return {"count": len(left), "examples": left[:MOST_EXAMPLES]}
