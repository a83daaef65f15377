"""Bills posted and approved in a slow Kingdee, beside a script on the vendor's SDK."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta

from benchmarks.support.bench import Bench, Figure
from benchmarks.support.peers import peer
from benchmarks.support.runs import qsyncd
from qsyncd import codec
from tests.support.site import Site
from tests.support.truth import assert_exact, expected

PLACE = 2
TIMES_THE_SCRIPT, MOST_CALLS = 15, 0.5
# Each bill takes the script the same time, and all of them would take five minutes.
SCRIPT_SHARE = 10


async def run(bench: Bench) -> AsyncIterator[Figure]:
    bills = bench.scaled(3000, least=SCRIPT_SHARE)
    async with _slow_kingdee(bench, bills) as site:
        ours = await qsyncd(site, "sync")
        calls = site.kingdee.calls
    saved = [call.args["data"]["Model"] for call in calls if call.operation.endswith("Save")]
    models = {one["FBillNo"]: one for batch in saved for one in (batch if isinstance(batch, list) else [batch])}

    sample = bills // SCRIPT_SHARE
    async with _slow_kingdee(bench, sample) as site:
        ready_made = [models[number] for parts in expected(site, "other_outbound").values() for number in parts]
        (site.folder / "bills.json").write_bytes(codec.encode(ready_made))
        script = await peer(site, "sdk_script.py")
        script_calls = len(site.kingdee.calls) / sample

    each, script_each = ours.seconds / bills, script.seconds / sample
    yield Figure(
        f"{bills:,} bills posted and approved in a Kingdee that takes 20 ms a call and 2 ms a bill, beside the SDK",
        f"{script_each / each:.1f}x as fast: {each * 1000:.1f} ms and {len(calls) / bills:.2f} calls a bill, "
        f"against {script_each * 1000:.0f} ms and {script_calls:g}",
        f"at least {TIMES_THE_SCRIPT}x, at most {MOST_CALLS} calls",
        script_each >= TIMES_THE_SCRIPT * each and len(calls) <= MOST_CALLS * bills,
    )


@asynccontextmanager
async def _slow_kingdee(bench: Bench, bills: int) -> AsyncIterator[Site]:
    """The same first documents each time. All must be in Kingdee afterwards."""
    async with bench.site() as site:
        noon = site.start.replace(hour=12, minute=0, second=0)
        for turn in range(bills):
            site.retailer.other_outbound(at=noon + timedelta(days=1, minutes=10 * turn % 50_000))
        await site.use("other_outbound")
        site.kingdee.latency, site.kingdee.latency_per_document = 0.020, 0.002
        site.kingdee.limits.concurrency = 4
        yield site
        assert_exact(site)
