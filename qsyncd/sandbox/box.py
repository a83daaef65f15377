"""The three simulators, started and stopped together."""

import random
from contextlib import AsyncExitStack
from typing import Any, Literal, Self

from qsyncd.sandbox.clock import Clock, system_clock
from qsyncd.sandbox.jushuitan import Jushuitan
from qsyncd.sandbox.kingdee import Kingdee
from qsyncd.sandbox.server import Simulator
from qsyncd.sandbox.wangdiantong import Wangdiantong


class Sandbox:
    def __init__(self, *, seed: int = 0, clock: Clock = system_clock) -> None:
        self.clock = clock
        self.kingdee = Kingdee(seed=seed, clock=clock)
        self.jushuitan = Jushuitan(seed=seed, clock=clock)
        self.wangdiantong = Wangdiantong(seed=seed, clock=clock)
        self.simulators: tuple[Simulator[Any, Any], ...] = (self.kingdee, self.jushuitan, self.wangdiantong)
        self._running = AsyncExitStack()

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as starting:
            for simulator in self.simulators:
                await starting.enter_async_context(simulator)
            self._running = starting.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._running.aclose()

    def connections(self, route: Literal["qimen", "direct"] = "qimen") -> dict[str, dict[str, str]]:
        """The `[connections]` tables of a config.toml that points at this sandbox."""
        return {
            "kingdee": self.kingdee.connection(),
            "jushuitan": self.jushuitan.connection(),
            "wangdiantong": self.wangdiantong.connection(route),
        }

    def randomize(self, rng: random.Random) -> None:
        """Give every simulator a random behaviour under which all documents can still be delivered."""
        for simulator in self.simulators:
            simulator.behaviour = simulator.behaviour.random(rng)

    def unthrottle(self) -> None:
        """Lift the limits on call rates and concurrency; the limits on sizes stay."""
        for simulator in self.simulators:
            limits = simulator.limits
            limits.per_second = limits.per_minute = limits.concurrency = None
