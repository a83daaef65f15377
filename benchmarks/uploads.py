"""Uploads to a Jushuitan that allows 5 calls a second."""

import asyncio
from collections.abc import AsyncIterator

from benchmarks.support.bench import Bench, Figure
from benchmarks.support.runs import qsyncd
from tests.support.truth import assert_exact

PLACE = 3
QUOTA, LEAST_SHARE = 5, 0.85


async def run(bench: Bench) -> AsyncIterator[Figure]:
    # Side by side, because both mostly wait.
    for figure in await asyncio.gather(_upload(bench, in_use=True), _upload(bench, in_use=False)):
        yield figure


async def _upload(bench: Bench, *, in_use: bool) -> Figure:
    """An account that is in use has drafts or voided documents, which show what a plain query leaves out."""
    async with bench.site() as site:
        for _ in range(bench.scaled(200)):
            site.retailer.sales_return(at=site.ago(days=1))
        if in_use:
            site.jushuitan.void(site.retailer.other_outbound(at=site.ago(days=2)), at=site.ago(days=1))
        site.jushuitan.limits.per_second = site.jushuitan.limits.concurrency = QUOTA
        site.jushuitan.latency = 0.020
        site.connections["jushuitan"] |= {"requests_per_second": QUOTA, "requests_per_minute": 60 * QUOTA}
        await site.use("sales_returns")
        await qsyncd(site, "sync")
        assert_exact(site)
        calls = site.jushuitan.calls
    uploads, throttled = sum(call.operation == "upload" for call in calls), sum(call.throttled for call in calls)
    share = uploads / ((calls[-1].time - calls[0].time) * QUOTA + 1)
    account = "with a document voided this week" if in_use else "with no draft or voided document"
    return Figure(
        f"{uploads:,} uploads to a Jushuitan that allows {QUOTA} calls a second, {account}",
        f"{share:.1%} of the quota spent on uploads, {len(calls) - uploads} other calls, {throttled} throttled",
        f"at least {LEAST_SHARE:.0%}, none throttled",
        share >= LEAST_SHARE and not throttled,
    )
