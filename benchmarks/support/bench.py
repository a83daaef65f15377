"""What a benchmark is given, and what it gives back."""

import gc
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.support.states import fill
from qsyncd.sandbox import Sandbox
from tests.support.mariadb import MariaDb
from tests.support.site import NEVER_SOON, Site

MILLION = 1_000_000
SETTLE = 0.5


@dataclass(frozen=True)
class Figure:
    work: str
    measured: str
    goal: str = ""
    met: bool | None = None


class Bench:
    def __init__(self, scale: float, resources: AsyncExitStack, *, with_dlt: bool) -> None:
        self.with_dlt = with_dlt
        self._scale = scale
        self._resources = resources
        self._large: Site | None = None

    def scaled(self, size: int, least: int = 1) -> int:
        return max(round(size * self._scale), least)

    @cached_property
    def mariadb(self) -> MariaDb:
        # As Debian sets it up. The tests' small log would make every writer wait for checkpoints.
        return self._resources.enter_context(MariaDb("--innodb-log-file-size=96M", "--character-set-server=utf8mb4"))

    @asynccontextmanager
    async def site(self) -> AsyncIterator[Site]:
        """An installation beside vendors without quotas, which run in this process. `qsyncd` runs in its own."""
        with TemporaryDirectory(prefix="qsyncd-bench-") as folder:
            async with Sandbox() as box, Site(box, Path(folder), hurried=False) as site:
                box.unthrottle()
                for name in ("jushuitan", "wangdiantong"):
                    site.connections[name] |= {"requests_per_second": 10_000, "requests_per_minute": 600_000}
                # A new state waits this long before its first write. Nothing else does, as no write is lost.
                for name in ("kingdee", "jushuitan"):
                    site.connections[name]["settle"] = SETTLE
                yield site
        del site, box
        gc.collect()

    async def large_site(self) -> Site:
        """All five strategies with a million documents in the state, none of which polls by itself.

        It is built once and shared, so leave its strategies as they were and stop any daemon.
        """
        if not self._large:
            self._large = await self._resources.enter_async_context(self.site())
            await self._large.use(poll=NEVER_SOON, reconcile="")
            await fill(self._large, self.scaled(MILLION, least=100))
        self._large.save()
        return self._large


@asynccontextmanager
async def open_bench(scale: float, *, with_dlt: bool) -> AsyncIterator[Bench]:
    async with AsyncExitStack() as resources:
        yield Bench(scale, resources, with_dlt=with_dlt)
