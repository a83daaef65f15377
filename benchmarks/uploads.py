"""Uploads to a Jushuitan that allows 5 calls a second."""

from collections.abc import AsyncIterator

from benchmarks.support.bench import Bench, Figure
from benchmarks.support.runs import qsyncd
from tests.support.truth import assert_exact

PLACE = 3
QUOTA, LEAST_SHARE = 5, 0.85


async def run(bench: Bench) -> AsyncIterator[Figure]:
    async with bench.site() as site:
        for _ in range(bench.scaled(200)):
            site.retailer.sales_return(at=site.ago(days=1))
        site.jushuitan.limits.per_second = site.jushuitan.limits.concurrency = QUOTA
        site.jushuitan.latency = 0.020
        site.connections["jushuitan"] |= {"requests_per_second": QUOTA, "requests_per_minute": 60 * QUOTA}
        await site.use("sales_returns")
        await qsyncd(site, "sync")
        assert_exact(site)
        calls = site.jushuitan.calls
    uploads, throttled = sum(call.operation == "upload" for call in calls), sum(call.throttled for call in calls)
    share = uploads / ((calls[-1].time - calls[0].time) * QUOTA + 1)
    yield Figure(
        f"{uploads:,} uploads to a Jushuitan that allows {QUOTA} calls a second",
        f"{share:.0%} of the quota spent on uploads, {len(calls) - uploads} other calls, {throttled} throttled",
        f"at least {LEAST_SHARE:.0%}, none throttled",
        share >= LEAST_SHARE and not throttled,
    )
