"""Ten times the transfers, and a million of them behind a dead target."""

import time
from collections.abc import AsyncIterator
from dataclasses import dataclass

from benchmarks.support import transfers
from benchmarks.support.bench import MILLION, Bench, Figure
from benchmarks.support.runs import daemon, qsyncd
from tests.support.mariadb import free_port

PLACE = 4
MOST_GROWTH = 1.2


@dataclass(frozen=True)
class Cost:
    documents: int
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds / self.documents * 1e6:.0f} µs and {self.megabytes:.0f} MB"


async def run(bench: Bench) -> AsyncIterator[Figure]:
    few, many = bench.scaled(transfers.ROW_ONE), bench.scaled(MILLION)
    small, large = await _copy(bench, few), await _copy(bench, 10 * few)
    yield _compared(f"{10 * few:,} transfer bills, beside {few:,}", small, large)
    small, large = await _backlog(bench, few, few), await _backlog(bench, many, few)
    yield _compared(
        f"A backlog of {many:,} one-line bills read behind a dead target, beside {few:,}", small[0], large[0]
    )
    yield _compared(f"The first {few:,} of that backlog delivered, beside a backlog of {few:,}", small[1], large[1])


def _compared(work: str, small: Cost, large: Cost) -> Figure:
    slower = (large.seconds / large.documents) / (small.seconds / small.documents)
    larger = large.megabytes / small.megabytes
    return Figure(
        work,
        f"{slower:.2f}x the time a document, {larger:.2f}x the memory: {large}, against {small}",
        f"within {MOST_GROWTH}x each",
        max(slower, larger) <= MOST_GROWTH,
    )


async def _copy(bench: Bench, bills: int) -> Cost:
    async with bench.site() as site:
        await transfers.set_up(bench, site, bills)
        usage = await qsyncd(site, "sync")
        await transfers.assert_copied(site, bills)
        # Spread over few documents, the start of the process would flatter the many.
        start = await qsyncd(site, "status")
    return Cost(bills, usage.seconds - start.seconds, usage.megabytes)


async def _backlog(bench: Bench, bills: int, delivered: int) -> tuple[Cost, Cost]:
    """The cost of reading all of it, and then of delivering some."""
    async with bench.site() as site:
        await transfers.set_up(bench, site, bills, lines=1)
        reports = site.connections["reports"]
        site.connections["reports"] = reports | {"port": free_port()}
        async with daemon(site) as process:
            polled = await process.logs("polled", every=0.2)
            reading = Cost(bills, polled["seconds"], process.megabytes)
            assert await site.counts() == {"pending": bills}

        site.connections["reports"] = reports
        async with daemon(site) as process:
            began = time.perf_counter()
            await transfers.until_delivered(site, delivered)
            seconds, megabytes = time.perf_counter() - began, process.megabytes
        await transfers.assert_copied(site, (await site.counts())["delivered"])
    return reading, Cost(delivered, seconds, megabytes)
