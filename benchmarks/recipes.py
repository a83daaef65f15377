"""Each recipe that moves documents, on a day's work and on a large backlog."""

from collections.abc import AsyncIterator
from datetime import timedelta

from benchmarks.support.bench import Bench, Figure
from benchmarks.support.runs import Usage, qsyncd
from qsyncd.demo import STRATEGIES
from tests.support.truth import assert_exact

PLACE = 10
FEW = 10
# By strategy: the retailer's way to raise its document, and how many make a large backlog.
DOCUMENTS = {
    "other_outbound": ("other_outbound", 2000),
    "purchase_returns": ("purchase_return", 2000),
    "other_inbound": ("other_inbound", 2000),
    "sales_returns": ("sales_return", 1000),
    "transfers": ("transfer_out", 5000),
}


async def run(bench: Bench) -> AsyncIterator[Figure]:
    for strategy, (_, backlog) in DOCUMENTS.items():
        many = bench.scaled(backlog)
        small, large = await _sync(bench, strategy, FEW), await _sync(bench, strategy, many)
        yield Figure(
            f"`sync` of `{STRATEGIES[strategy]['recipe']}`",
            f"{FEW} documents: {small}; {many:,}: {large}, {large.cpu_seconds / many * 1000:.1f} ms of CPU each",
        )


async def _sync(bench: Bench, strategy: str, documents: int) -> Usage:
    async with bench.site() as site:
        add, first = getattr(site.retailer, DOCUMENTS[strategy][0]), site.ago(days=30)
        for turn in range(documents):
            add(at=first + timedelta(days=29) * turn / documents)
        await site.use(strategy)
        usage = await qsyncd(site, "sync")
        assert_exact(site)
    return usage
