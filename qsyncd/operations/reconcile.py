"""Comparing the live sources with the live targets, on demand. It changes nothing."""

from qsyncd import wiring
from qsyncd.codec import Json
from qsyncd.engine.reconciliation.procedure import Reconciliation
from qsyncd.engine.reconciliation.report import SECTIONS
from qsyncd.operations import runs
from qsyncd.operations.selection import moving, period_of
from qsyncd.service import Service
from qsyncd.store.runs import Kind, Run


async def reconcile(service: Service, names: list[str], first: str, last: str, actor: str, wait: bool = True) -> Json:
    run = await service.store.runs.begin(Kind.RECONCILE, moving(service, names), period_of(first, last), actor)
    task = runs.start(service, run, _compare(service, run))
    if not wait:
        return {"run": run.id}
    await runs.follow(service, run.id, task.done)
    return {"run": run.id} | await runs.show(service, run.id)


async def _compare(service: Service, run: Run) -> None:
    store = service.store
    async with service.borrow(run.strategies) as (config, links):
        works = [
            Reconciliation(one, wiring.source_of(one, links), wiring.target_of(one, links), store, None)
            for one in (config.strategies[name] for name in run.strategies)
        ]
        before, total = 0, sum(work.steps(run.period) for work in works)

        async def note(done: int, _: int) -> None:
            await store.runs.advance(run.id, min(before + done, total), total)

        for work in works:
            await work.run(run.period, note)
            before += work.steps(run.period)
    sections = [work.report.sections() for work in works]
    report = {name: [row for own in sections for row in own[name]] for name in SECTIONS}
    await store.runs.finish(run.id, {work.report.strategy: work.report.summary for work in works}, report)
