"""A shop's stock on hand beside the books', allowing for the documents on their way."""

from qsyncd import wiring
from qsyncd.codec import Json
from qsyncd.engine.reconciliation.stock import StockTake
from qsyncd.errors import QsyncError
from qsyncd.language import phrase
from qsyncd.operations import runs
from qsyncd.period import Period, today
from qsyncd.service import Service
from qsyncd.store.runs import Kind, Run


async def compare(service: Service, actor: str, wait: bool = True) -> Json:
    config = service.config
    names = [
        name
        for name, one in config.strategies.items()
        if {config.connections[connection].kind for connection in one.connections} == {"jushuitan", "kingdee"}
        and not one.fills
    ]
    if not names:
        raise QsyncError(
            phrase("no strategy moves documents between Jushuitan and Kingdee, so there is no stock to compare")
        )
    day = today(config.zone)
    run = await service.store.runs.begin(Kind.STOCK, names, Period(day, day), actor)
    task = runs.start(service, run, _take_stock(service, run))
    if not wait:
        return {"run": run.id}
    await runs.follow(service, run.id, task.done)
    return {"run": run.id} | await runs.show(service, run.id)


async def _take_stock(service: Service, run: Run) -> None:
    store, rows, notes = service.store, [], []
    async with service.borrow(run.strategies) as (config, links):
        pairs = {
            tuple(sorted(config.strategies[name].connections, key=lambda one: config.connections[one].kind))
            for name in run.strategies
        }
        for shop, books in sorted(pairs):
            take = StockTake(links[shop], links[books], store)
            for strategy in (config.strategies[name] for name in run.strategies):
                if set(strategy.connections) == {shop, books}:
                    await take.allow_for(strategy, wiring.target_of(strategy, links))
            rows += await take.compare(lambda done, total: store.runs.advance(run.id, done, total))
            notes += take.notes
    summary = {"compared": len(rows), "differences": sum(bool(row["difference"]) for row in rows)}
    await store.runs.finish(run.id, summary, {"stock": rows, "notes": notes})
