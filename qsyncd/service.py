"""The strategies and connections of one process, and their replacement on a reload."""

import asyncio
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Collection, Coroutine, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

import structlog

from qsyncd import wiring
from qsyncd.config.loader import Config, load_config
from qsyncd.connectors.settings import Retry
from qsyncd.engine.runner import Runner
from qsyncd.engine.timetable import Timetable
from qsyncd.errors import StateError
from qsyncd.language import phrase
from qsyncd.store import Store, open_store
from qsyncd.store.runs import Kind
from qsyncd.wiring import Link

log = structlog.get_logger()


@dataclass
class Running:
    runner: Runner
    links: list[Link]
    task: asyncio.Task[None]


class Service:
    def __init__(self, store: Store, config: Config, recent_calls: dict[str, list[float]]) -> None:
        self.store = store
        self.config = config
        self.timetable: Timetable | None = None
        """Set in the daemon. A one-off command keeps no schedules."""
        self.running: dict[str, Running] = {}
        self.links: dict[str, Link] = {}
        self.reload_error: str | None = None
        store.mappings.on_change = self.wake
        self._retiring: list[Running] = []
        self._errands: set[asyncio.Task[None]] = set()
        self._borrowers: set[asyncio.Future[None]] = set()
        self._closing: set[asyncio.Task[None]] = set()
        # The vendor's minute does not start again when qsyncd does.
        self.recent_calls = defaultdict(deque, {name: deque(map(float, calls)) for name, calls in recent_calls.items()})

    async def apply(self, config: Config, names: Collection[str]) -> None:
        """Run these strategies as `config` has them. If it raises, nothing has changed."""
        strategies = [config.strategies[name] for name in names]
        used = dict.fromkeys(name for strategy in strategies for name in strategy.connections)
        links = {name: self._link(name, config) for name in used}
        fresh: list[tuple[Runner, list[Link]]] = []
        for strategy in strategies:
            own, old = [links[name] for name in strategy.connections], self.running.get(strategy.name)
            if not old or (old.runner.strategy, old.links) != (strategy, own):
                await self.store.strategies.check(strategy.profile)
                fresh.append((wiring.runner_of(strategy, links, self.store), own))
        if not self.running and not self._retiring:
            for runner, _ in fresh:
                await runner.activate(config.strategies)

        kept = set(names) - {runner.strategy.name for runner, _ in fresh}
        self._retire([name for name in self.running if name not in kept], links)
        self.config = config
        for runner, own in fresh:
            self.running[runner.strategy.name] = Running(runner, own, self._start(runner))

    def trial(self, config: Config) -> AbstractAsyncContextManager[dict[str, Link]]:
        """Connections for looking only. They share the quotas, but give up soon and pause no running strategy."""
        hasty = Retry(max_attempts=3, first_delay=min(config.retry.first_delay, 0.5))
        return self._connected(replace(config, retry=hasty))

    @asynccontextmanager
    async def _connected(self, config: Config) -> AsyncIterator[dict[str, Link]]:
        links = {name: wiring.connect(name, config, self.store, self.recent_calls[name]) for name in config.connections}
        try:
            yield links
        finally:
            for link in links.values():
                await link.close()

    @asynccontextmanager
    async def borrow(self, names: Collection[str]) -> AsyncIterator[tuple[Config, Mapping[str, Link]]]:
        """These strategies' connections: the running ones, whose limits are then shared, or else new ones."""
        if self.running.keys() >= set(names):
            self._borrowers.add(returned := asyncio.get_running_loop().create_future())
            try:
                yield self.config, self.links
            finally:
                self._borrowers.discard(returned)
                returned.set_result(None)
            return
        # A command that runs no strategy has not read the secrets.
        config = await asyncio.to_thread(load_config, self.config.path)
        async with self._connected(config) as links:
            yield config, links

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Work that belongs to no strategy. A stop cuts it short."""
        self._errands.add(errand := asyncio.create_task(work))
        errand.add_done_callback(self._errands.discard)
        return errand

    def wake(self) -> None:
        """Documents may have become due."""
        for running in self.running.values():
            running.runner.wake()

    async def pause(self, name: str, actor: str, note: str) -> None:
        """It finishes the writes in flight, and then neither polls nor delivers, also after a restart."""
        await self.store.pauses.pause(name, actor, note)
        log.warning("paused", strategy=name, by=actor, reason=note)
        self.wake()

    async def resume(self, name: str, actor: str) -> None:
        await self.store.pauses.resume(name)
        log.info("resumed", strategy=name, by=actor)
        if running := self.running.get(name):
            running.runner.resume()

    async def stop(self, grace: float | None = None) -> None:
        """Let writes in flight finish. Those cut off after `grace` seconds are resolved at the next start."""
        self._retire(list(self.running), {})
        for errand in self._errands:
            errand.cancel()
        tasks = [running.task for running in self._retiring] + [*self._errands]
        try:
            if tasks:
                await asyncio.wait(tasks, timeout=grace)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, *self._closing, return_exceptions=True)

    def _link(self, name: str, config: Config) -> Link:
        settings, old = config.connections[name], self.links.get(name)
        if old and (old.settings, old.gate.retry, old.zone) == (settings, config.retry, config.zone):
            return old
        return wiring.connect(name, config, self.store, self.recent_calls[name])

    def _start(self, runner: Runner) -> asyncio.Task[None]:
        """It waits for its former self, which may have had another name. No other strategy is held up."""
        new, configured = runner.strategy.profile, self.config.strategies
        former = [
            old.task
            for old in self._retiring
            if (was := old.runner.strategy.profile).name == new.name or was.binding == new.binding
        ]

        async def run() -> None:
            if former:
                await asyncio.wait(former)
            await runner.run(self.timetable, configured)

        return asyncio.create_task(run())

    def _retire(self, names: list[str], links: dict[str, Link]) -> None:
        self._retiring = [old for old in self._retiring if not old.task.done()]
        for name in names:
            self._retiring.append(old := self.running.pop(name))
            old.runner.stop()
        for link in set(self.links.values()) - set(links.values()):
            users = [*self._borrowers, *(old.task for old in self._retiring if link in old.links)]
            closing = asyncio.create_task(_close_after(link, users))
            self._closing.add(closing)
            closing.add_done_callback(self._closing.discard)
        self.links = links


async def _close_after(link: Link, users: list[asyncio.Future[None]]) -> None:
    if users:
        await asyncio.wait(users)
    await link.close()


@asynccontextmanager
async def open_service(config: Config) -> AsyncIterator[Service]:
    """Raises Busy if another process has the state."""
    async with open_store(config.state_dir) as store:
        service = Service(store, config, await store.memory.recall("recent calls") or {})
        for run in await store.runs.unfinished():
            if run.kind is not Kind.BACKFILL:
                await store.runs.note_error(run.id, phrase("cut short by a stop"), final=True)
        try:
            yield service
        finally:
            await service.stop(grace=0)
            with suppress(StateError):
                await store.memory.remember(
                    "recent calls", {name: [*calls] for name, calls in service.recent_calls.items()}
                )
