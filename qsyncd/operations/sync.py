"""One pass now, whatever the schedules."""

import asyncio

from qsyncd.codec import Json
from qsyncd.documents import State
from qsyncd.engine.trouble import explain
from qsyncd.errors import QsyncError, Stopping
from qsyncd.operations.status import status
from qsyncd.service import Service

STOPPED = "stopped before it had finished; nothing is lost, so run it again"


async def sync(service: Service, names: list[str]) -> Json:
    """The status afterwards. A strategy that could not finish has an `error`."""
    names = service.config.choose(names)
    if not service.running.keys() >= set(names):
        raise QsyncError("another qsyncd is using this state and is not running these strategies; wait for it to end")
    runners = {name: service.running[name].runner for name in names}
    errors: dict[str, str] = {}

    async def one(name: str, *, poll: bool) -> None:
        try:
            await runners[name].sync(poll=poll)
        except Exception as error:
            errors[name] = STOPPED if isinstance(error, Stopping) else explain(error)

    async def waiting_for_stock() -> list[str]:
        outbox = service.store.outbox
        return [
            name for name in names if name not in errors and await outbox.next_due(name, [State.WAITING]) is not None
        ]

    await asyncio.gather(*(one(name, poll=True) for name in names))
    # One strategy may have brought in the stock that another was waiting for.
    if len(names) > 1:
        await asyncio.gather(*(one(name, poll=False) for name in await waiting_for_stock()))
    report = await status(service, [name for name in names if name in service.config.strategies])
    for name, strategy in report["strategies"].items():
        strategy["error"] = errors.get(name)
    return report
