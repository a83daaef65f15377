"""One pass now, whatever the schedules."""

import asyncio
from collections.abc import Iterable

from qsyncd.codec import Json
from qsyncd.documents import State
from qsyncd.engine.trouble import explain
from qsyncd.errors import Paused, QsyncError, Stopping
from qsyncd.language import phrase
from qsyncd.operations.status import status
from qsyncd.service import Service

STOPPED = phrase("stopped before it had finished; nothing is lost, so run it again")
NOT_RUNNING = "another qsyncd is using this state and is not running these strategies; wait for it to end"


async def sync(service: Service, names: list[str]) -> Json:
    """The status afterwards. A strategy that could not finish has an `error`."""
    names = service.config.to_sync(names)
    if not service.running.keys() >= set(names):
        raise QsyncError(NOT_RUNNING)
    runners = {name: service.running[name].runner for name in names}
    errors: dict[str, str] = {}

    finished = {name: asyncio.Event() for name in names}

    async def one(name: str, *, again: bool) -> None:
        async def dependencies() -> None:
            for other in finished.keys() & runners[name].strategy.depends_on:
                await finished[other].wait()

        try:
            if not runners[name].paused:
                await runners[name].sync(dependencies, again=again)
        except Paused:
            pass
        except Exception as error:
            errors[name] = STOPPED if isinstance(error, Stopping) else explain(error)
        finished[name].set()

    async def once_more(chosen: Iterable[str]) -> None:
        await asyncio.gather(*(one(name, again=True) for name in chosen if name not in errors))

    async def with_work_left() -> list[str]:
        states = [State.PENDING, State.WAITING]
        return [name for name in names if await service.store.outbox.next_due(name, states) is not None]

    await asyncio.gather(*(one(name, again=False) for name in names))
    # Codes that were first seen just now may match, and one strategy may have brought in another's stock.
    if len(names) > 1:
        await once_more(name for name in names if runners[name].strategy.fills)
        await once_more(await with_work_left())
    report = await status(service, [name for name in names if name in service.config.strategies])
    for name, strategy in report["strategies"].items():
        strategy["error"] = errors.get(name)
    return report
