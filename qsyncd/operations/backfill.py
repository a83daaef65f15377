"""Reading and delivering history."""

from qsyncd import control, wiring
from qsyncd.codec import Json
from qsyncd.connectors.gate import background
from qsyncd.engine.backfill import count_history
from qsyncd.engine.intake import Intake
from qsyncd.engine.pipeline import Pipeline
from qsyncd.errors import QsyncError
from qsyncd.language import phrase
from qsyncd.operations import runs
from qsyncd.operations.selection import moving, period_of
from qsyncd.operations.sync import NOT_RUNNING
from qsyncd.period import Period, today
from qsyncd.service import Service
from qsyncd.store.runs import Kind


async def backfill(
    service: Service, strategy: str, first: str, last: str, actor: str, dry_run: bool = False, wait: bool = True
) -> Json:
    """Asked for again before it has finished, it goes on from where it is."""
    [name], period = moving(service, [strategy]), period_of(first, last)
    if period.first > today(service.config.zone):
        raise QsyncError(phrase(t"{period.first} has not come yet; check the year"))
    if dry_run:
        return {"dry_run": True} | await _count(service, name, period)
    if service.store.pauses.of(name):
        raise QsyncError(phrase(t"{name} is paused; resume it first"))
    if not isinstance(runner := getattr(service.running.get(name), "runner", None), Pipeline):
        raise QsyncError(NOT_RUNNING)
    store = service.store.runs
    same = [
        run
        for run in await store.unfinished()
        if (run.kind, run.strategies, run.period) == (Kind.BACKFILL, [name], period)
    ]
    run = same[0] if same else await store.begin(Kind.BACKFILL, [name], period, actor)
    await store.note_error(run.id, None, final=False)
    runner.backfill(run.id)
    if not wait:
        return {"run": run.id}
    await runs.follow(service, run.id, lambda: name not in service.running)
    return {"run": run.id, "dry_run": False, **(await runs.show(service, run.id))["summary"]}


async def _count(service: Service, name: str, period: Period) -> Json:
    async def relay(done: int, total: int) -> None:
        control.note_progress(done, total)

    async with service.borrow([name]) as (config, links):
        strategy = config.strategies[name]
        source = wiring.source_of(strategy, links)
        intake = Intake(strategy, source, service.store)
        with background.set(service.timetable is not None):
            return await count_history(name, period, source, intake, service.store, relay)
