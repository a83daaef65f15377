"""What runs beside the strategies so that nobody has to watch them: alerts, the brake, backups and pruning."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Self

import structlog

from qsyncd import clock
from qsyncd.alerts.logbook import Logbook
from qsyncd.engine.trouble import explain
from qsyncd.errors import QsyncError
from qsyncd.service import Service
from qsyncd.watch.brake import pause_the_failing
from qsyncd.watch.chores import Chores
from qsyncd.watch.lookout import Lookout

log = structlog.get_logger()

AFTER_A_FAILURE = 60

type Step = Callable[[], Awaitable[float | None]]
"""Returns how long to rest. None is until something changes."""


class Watch:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._chores = Chores(service)
        self._bells: list[asyncio.Event] = []
        self._tasks: list[asyncio.Task[None]] = []

    async def __aenter__(self) -> Self:
        service = self._service
        self._lookout = Lookout(service, await Logbook.open(service.store.memory), self._chores)
        self._repeat("alerts", self._lookout.look, after_commits=True)
        self._repeat("brake", partial(pause_the_failing, service), after_commits=True)
        if service.timetable:
            self._repeat("backup", self._chores.back_up)
            self._repeat("pruning", self._chores.prune)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._end_tasks()
        await self._lookout.close()

    def reconfigure(self) -> None:
        """A reload has been tried."""
        self._lookout.reconfigure()
        self._chores.reconfigure()
        for bell in self._bells:
            bell.set()

    async def last_round(self) -> None:
        """Do what is due, and send what there is to tell, without waiting for more."""
        await self._end_tasks()
        await _guarded("brake", partial(pause_the_failing, self._service))
        await _guarded("backup", self._chores.back_up)
        await _guarded("alerts", self._lookout.conclude)
        await _guarded("pruning", self._chores.prune)

    def _repeat(self, name: str, step: Step, *, after_commits: bool = False) -> None:
        async def repeat() -> None:
            while True:
                bell.clear()
                await clock.nap(await _guarded(name, step), bell)

        self._bells.append(bell := asyncio.Event())
        if after_commits:
            self._service.store.database.listeners.add(bell)
        self._tasks.append(asyncio.create_task(repeat()))

    async def _end_tasks(self) -> None:
        self._service.store.database.listeners.difference_update(self._bells)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)


async def _guarded(name: str, step: Step) -> float | None:
    try:
        return await step()
    except Exception as error:
        log.error(f"{name} failed", reason=explain(error), exc_info=None if isinstance(error, QsyncError) else error)
        return AFTER_A_FAILURE


@asynccontextmanager
async def during_sync(service: Service) -> AsyncIterator[None]:
    """For a site that has cron run `qsyncd sync`, and no daemon."""
    async with Watch(service) as watch:
        yield
        # None is left running after a signal to stop.
        if service.running:
            await watch.last_round()
