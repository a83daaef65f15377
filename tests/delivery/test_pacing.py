"""Schedules, quotas and worker pools, with every default in place."""

import asyncio
import tracemalloc
from datetime import datetime
from itertools import pairwise

from qsyncd.sandbox import CHINA, Line, faults
from tests.support.scripts import named, on
from tests.support.truth import OUTBOUND, TRANSFER, assert_exact
from tests.support.virtual import virtual

HOUR = 3600


def minutes(calls):
    return sorted({f"{datetime.fromtimestamp(call.time, CHINA):%d %H:%M}" for call in calls})


@virtual
async def test_poll_and_drain_keep_their_own_crontabs(site):
    await site.use("purchase_returns", poll="*/10 1-2 * * *", drain="3-59/10 8-22 * * *", reconcile="")
    await site.daemon()
    await asyncio.sleep(HOUR)
    site.retailer.purchase_return()
    await asyncio.sleep(23 * HOUR)
    nightly = [f"03 0{hour}:{minute}0" for hour in (1, 2) for minute in range(6)]
    assert minutes(site.jushuitan.calls) == ["02 10:00", *nightly]
    assert minutes(site.kingdee.calls) == ["03 08:03"]
    assert_exact(site)


@virtual
async def test_a_poll_runs_at_start_only_if_it_missed_its_time(site):
    await site.use("other_inbound", poll="0 12 * * *")
    for _ in range(4):
        daemon = await site.daemon()
        await asyncio.sleep(30)
        await daemon.stop()
        await asyncio.sleep(1.5 * HOUR - 30)
    assert minutes(site.wangdiantong.calls) == ["02 10:00", "02 13:00"]


@virtual
async def test_a_slow_poll_does_not_overlap_itself(site):
    site.kingdee.latency = 100
    await site.use("transfers", poll="* * * * *", reconcile="")
    await site.daemon()
    await asyncio.sleep(HOUR)
    times = [call.time for call in site.kingdee.calls]
    assert len(times) > 30
    assert min(later - earlier for earlier, later in pairwise(times)) >= 99.9


@virtual
async def test_the_vendors_quotas_are_never_exceeded(site):
    site.retailer.history(days=40, per_day=8)
    site.connections["wangdiantong"]["batch_size"] = 3
    await site.use()
    for _ in range(3):
        await site.sync()
    assert_exact(site)
    assert (len(site.jushuitan.calls) > 300, len(site.wangdiantong.calls) > 100) == (True, True)
    assert [call for simulator in site.box.simulators for call in simulator.calls if call.throttled] == []


@virtual
async def test_kingdee_is_written_in_batches_by_a_bounded_pool(site):
    for _ in range(400):
        site.retailer.other_outbound()
    site.kingdee.latency, site.kingdee.limits.concurrency = 0.5, 4
    await site.use("other_outbound")
    assert await site.sync() == {"delivered": 400}
    assert len(site.kingdee.calls) <= 200
    assert not any(call.throttled for call in site.kingdee.calls)
    assert max(call.documents for call in site.kingdee.calls) == 20


@virtual
async def test_a_hanging_target_delays_no_other(site):
    site.retailer.history(days=5)
    site.jushuitan.intercept = on("upload", faults.Hang(10 * HOUR), times=None)
    site.connections["jushuitan"]["timeout"] = 10 * HOUR
    await site.use("sales_returns", "other_inbound", "transfers")
    await site.daemon()
    await asyncio.sleep(200)
    assert named(site.jushuitan, "upload")
    assert_exact(site, "other_inbound", "transfers")


@virtual
async def test_a_reload_applies_a_new_limit(site):
    for _ in range(200):
        site.retailer.sales_return(shape="plain")
    site.connections["jushuitan"]["requests_per_second"] = 0.1
    await site.use("sales_returns")
    daemon = await site.daemon()
    await asyncio.sleep(600)
    assert 0 < len(site.jushuitan.uploads()) < 60
    site.connections["jushuitan"]["requests_per_second"] = 4
    site.save()
    daemon.signals.reload.set()
    await asyncio.sleep(300)
    assert_exact(site)


@virtual
async def test_batches_shrink_while_the_vendor_struggles_and_grow_back(site):
    for _ in range(600):
        site.retailer.other_outbound()
    site.connections["kingdee"]["concurrency"] = 1
    site.kingdee.intercept = on("BatchSave", faults.HttpStatus(504), times=2)
    await site.use("other_outbound")
    assert await site.sync() == {"delivered": 600}
    sizes = [call.documents for call in named(site.kingdee, "BatchSave")]
    assert sizes[:3] == [20, 10, 5]
    assert 20 in sizes[3:]
    assert len(site.kingdee.bills(OUTBOUND)) == 600


@virtual
async def test_memory_does_not_grow_with_the_backlog(site):
    site.kingdee.log_calls = False
    site.connections["reports"] |= {"path": "absent/reports.db", "batch_size": 50}
    site.retry["max_attempts"] = 1
    await site.use("transfers", mapped=False)
    peaks = []
    for bills in (2100, 4200):
        for _ in range(bills):
            site.kingdee.add_bill(TRANSFER, [Line("01.0001", 1, to_warehouse="CK002")], warehouse="CK001")
        tracemalloc.start()
        report = await site.perform("sync", names=[])
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert report["strategies"]["transfers"]["counts"]["pending"] == 6300
    assert peaks[1] < peaks[0] * 1.5
