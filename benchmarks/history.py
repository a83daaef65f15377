"""Backfilling history, and reconciling it with the target."""

from collections.abc import AsyncIterator
from datetime import timedelta

from benchmarks.support.bench import Bench, Figure
from benchmarks.support.runs import Usage, qsyncd
from benchmarks.support.trade import DAYS, raise_documents
from tests.support.truth import assert_exact

PLACE = 13
FEW = 10
BACKLOGS = {"other_outbound": 2000, "sales_returns": 1000, "transfers": 10_000}


async def run(bench: Bench) -> AsyncIterator[Figure]:
    for strategy, backlog in BACKLOGS.items():
        sizes = FEW, bench.scaled(backlog)
        runs = [await _both(bench, strategy, size) for size in sizes]
        for command, pair in zip(("backfill", "reconcile"), zip(*runs, strict=True), strict=True):
            measured = "; ".join(f"{size:,} documents: {usage}" for size, usage in zip(sizes, pair, strict=True))
            yield Figure(f"`{command} {strategy}` over {DAYS} days", measured)


async def _both(bench: Bench, strategy: str, documents: int) -> tuple[Usage, Usage]:
    async with bench.site() as site:
        raise_documents(site, strategy, documents)
        today = site.ago(days=0).replace(tzinfo=None, microsecond=0)
        await site.use(strategy, start=today)
        days = "--from", today.date() - timedelta(DAYS), "--to", today.date()
        backfill = await qsyncd(site, "backfill", strategy, *days)
        assert_exact(site)
        # Its status is 0 only if it finds no difference.
        return backfill, await qsyncd(site, "reconcile", strategy, *days)
