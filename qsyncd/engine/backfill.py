"""Bringing history into the outbox, whatever `start` says and without moving the watermark."""

import asyncio
from collections import Counter
from contextlib import nullcontext, suppress
from functools import partial

import structlog

from qsyncd import clock
from qsyncd.codec import Json
from qsyncd.connectors.gate import Gate, background
from qsyncd.connectors.sources import Source
from qsyncd.documents import COUNTED, NEEDS_A_PERSON, Standing
from qsyncd.engine.drain import ACTIVE, Drain
from qsyncd.engine.intake import Intake
from qsyncd.engine.strategy import Strategy
from qsyncd.engine.trouble import Trouble
from qsyncd.engine.walk import OnStep, walk
from qsyncd.errors import Paused, QsyncError, StateError, Stopping
from qsyncd.language import phrase
from qsyncd.period import Period
from qsyncd.store import Store
from qsyncd.store.runs import Abandoned, Run

log = structlog.get_logger()


async def require_dependencies(strategy: Strategy, store: Store) -> None:
    if unmet := await store.strategies.incomplete(strategy.depends_on):
        raise QsyncError(phrase(t"delivers nothing until {' and '.join(unmet)} has completed a run; sync that first"))


class Backfills:
    def __init__(
        self, strategy: Strategy, source: Source, intake: Intake, drain: Drain, gate: Gate, store: Store
    ) -> None:
        self._strategy = strategy
        self._source = source
        self._intake = intake
        self._drain = drain
        self._store = store
        # Never further ahead of delivery than this, so that today's documents do not queue behind a year's.
        self._most_ahead = 2 * gate.settings.batch_size * gate.settings.concurrency

    async def see_through(self, run_id: int, *, unattended: bool) -> None:
        """The daemon tries again after a failure. A one-off command leaves that to the next."""
        runs, trouble = self._store.runs, Trouble("backfill", self._strategy.retry)
        background.set(unattended)
        while (run := await runs.get(run_id)) and not run.finished_at:
            try:
                await self._read_and_deliver(run)
            except Abandoned, Stopping:
                return
            except Exception as error:
                trouble.note(error)
                with suppress(StateError):
                    await runs.note_error(run_id, trouble.message, final=False)
                if not unattended:
                    return
                await asyncio.sleep(trouble.resume_at - clock.steady())

    async def _read_and_deliver(self, run: Run) -> None:
        strategy, store, ahead = self._strategy, self._store, 0
        await require_dependencies(strategy, store)
        if store.pauses.of(strategy.name):
            raise Paused(phrase(t"{strategy.name} is paused; resume it first"))
        # A system of record gets each stretch in the order in which it took effect.
        with nullcontext() if strategy.posts else self._drain.held_open():
            async for records, read_at in walk(self._source, run.period, partial(store.runs.advance, run.id), run.done):
                await self._intake.take_in(records, read_at, history=True)
                if (ahead := ahead + len(records)) >= self._most_ahead:
                    ahead = 0
                    await self._drain.one_pass(waiting_out=[])
        await self._drain.one_pass(waiting_out=ACTIVE)
        found = await store.desk.counts_in(strategy.name, run.period)
        counts = {state.value: found.get(state, 0) for state in COUNTED}
        await store.runs.finish(
            run.id, {"counts": counts, "needs_a_person": sum(counts[one] for one in NEEDS_A_PERSON)}
        )
        log.info("backfilled", first=str(run.period.first), last=str(run.period.last), **counts)


async def count_history(
    name: str, period: Period, source: Source, intake: Intake, store: Store, on_step: OnStep
) -> Json:
    """What a backfill would take in. Nothing is stored."""
    seen: set[str] = set()
    documents: Counter[str] = Counter()
    new: Counter[str] = Counter()
    async for records, _ in walk(source, period, on_step):
        known = await store.inbox.known(name, [record.key for record in records])
        seen |= await intake.echoes([record for record in records if record.key not in known])
        for record in records:
            arrival = intake.arrival(record, None)
            if arrival and arrival.standing in (Standing.IN_EFFECT, Standing.UNCLEAR) and record.key not in seen:
                seen.add(record.key)
                documents[record.day] += 1
                new[record.day] += not (record.key in known and known[record.key].admitted)
    days = [{"day": day, "documents": count, "new": new[day]} for day, count in sorted(documents.items())]
    return {"documents": documents.total(), "new": new.total(), "days": days}
