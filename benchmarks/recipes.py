"""Each recipe that moves documents, on a day's work and on a large backlog."""

from collections.abc import AsyncIterator

from benchmarks.support.bench import Bench, Figure
from benchmarks.support.runs import Usage, qsyncd
from benchmarks.support.trade import raise_documents
from qsyncd.demo import STRATEGIES
from tests.support.truth import assert_exact

PLACE = 10
FEW = 10
BACKLOGS = {
    "other_outbound": 2000,
    "purchase_returns": 2000,
    "other_inbound": 2000,
    "sales_returns": 1000,
    "transfers": 5000,
}


async def run(bench: Bench) -> AsyncIterator[Figure]:
    for strategy, backlog in BACKLOGS.items():
        many = bench.scaled(backlog)
        small, large = await _sync(bench, strategy, FEW), await _sync(bench, strategy, many)
        yield Figure(
            f"`sync` of `{STRATEGIES[strategy]['recipe']}`",
            f"{FEW} documents: {small}; {many:,}: {large}, {large.cpu_seconds / many * 1000:.1f} ms of CPU each",
        )


async def _sync(bench: Bench, strategy: str, documents: int) -> Usage:
    async with bench.site() as site:
        raise_documents(site, strategy, documents)
        await site.use(strategy)
        usage = await qsyncd(site, "sync")
        assert_exact(site)
    return usage
