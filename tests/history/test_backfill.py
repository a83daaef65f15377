"""History from before `start`, some of which was keyed by hand."""

import asyncio

import pytest

from qsyncd.errors import QsyncError
from qsyncd.sandbox import Line
from tests.support.processes import until
from tests.support.site import STRATEGIES
from tests.support.targets import both_targets, jushuitan, kingdee
from tests.support.truth import MATERIAL, OUTBOUND, assert_exact
from tests.support.virtual import virtual


def key_by_hand(site, target, at, quantity=2):
    """What `Flow.add` adds, with its lines in another order and split. Returns the number that people know."""
    lines = [("0017", quantity), ("CUP-RED", 1), ("CUP-RED", 1)]
    if target is jushuitan:
        return str(site.jushuitan.add_document([Line(*line) for line in lines], type="其它退货", at=at))
    lines = [Line(MATERIAL[sku], quantity) for sku, quantity in lines]
    return site.kingdee.add_bill(OUTBOUND, lines, warehouse="CK001", department="BM000001", at=at)


@pytest.mark.parametrize("strategy", STRATEGIES)
@virtual
async def test_history_is_delivered_once_and_the_watermark_stays(site, strategy):
    site.retailer.history(days=40, per_day=1)
    await site.use(strategy, start=site.ago(days=3).replace(tzinfo=None))
    live = (await site.sync()).get("delivered", 0)
    before = (await site.perform("status"))["strategies"][strategy]["read_up_to"]
    writes = len(site.writes())

    counted = await site.backfill(strategy, 45, dry_run=True)
    assert (await site.counts()).get("delivered", 0) == live
    assert len(site.writes()) == writes

    result = await site.backfill(strategy, 45)
    assert result["counts"]["delivered"] == counted["documents"] == live + counted["new"] > live
    assert_exact(site)
    writes = len(site.writes())
    await site.backfill(strategy, 45)
    assert len(site.writes()) == writes
    assert (await site.perform("status"))["strategies"][strategy]["read_up_to"] == before
    assert await site.differences() == []


@pytest.mark.parametrize("strategy", ["other_outbound", "other_inbound", "sales_returns"])
@virtual
async def test_only_the_days_asked_for_come_in_even_if_edited_since(site, strategy):
    add = getattr(site.retailer, strategy.removesuffix("s"))
    numbers = {days: add(at=site.ago(days=days)) for days in (99, 100, 101, 102)}
    if strategy == "other_inbound":
        site.wangdiantong.edit(numbers[100], remark="late")
    await site.use(strategy)
    await site.backfill(strategy, 101, 100)
    listed = (await site.perform("documents.list"))["documents"]
    assert {one["number"] for one in listed} == {str(numbers[100]), str(numbers[101])}


@virtual
async def test_sites_and_statuses_that_a_plain_query_hides_are_walked_too(site):
    site.jushuitan.behaviour.site_omitted, site.jushuitan.behaviour.status_omitted = "main", "confirmed"
    flow = await kingdee(site)
    flow.add(at=site.ago(days=60), site=20002)
    flow.add(at=site.ago(days=61), status="Archive")
    await site.backfill(flow.strategy, 62, 59)
    assert_exact(site)


@both_targets
@virtual
async def test_a_bill_keyed_by_hand_holds_its_document_until_it_is_linked(site, target):
    flow, then = await target(site), site.ago(days=60)
    number, other = flow.add(at=then), flow.add("CUP-BLU", at=then)
    bill = key_by_hand(site, target, then)
    key_by_hand(site, target, then, quantity=3)
    key_by_hand(site, target, site.ago(days=59))

    assert (await site.backfill(flow.strategy, 61, 58))["needs_a_person"] == 1
    held = await site.document(number)
    assert (held["state"], held["reasons"][0]["bills"]) == ("conflict", ((1, bill),))
    assert (await site.document(other))["state"] == "delivered"

    writes = len(site.writes())
    await site.decide("link", number)
    assert await site.sync() == {"delivered": 2}
    assert len(site.writes()) == writes
    assert (await site.document(bill))["number"] == str(number)
    result = await site.reconcile(61, 58)
    assert (result["differences"], [one["what"] for one in result["noted"]]) == ([], ["linked"])
    assert len(result["other_bills"]) == 2


@virtual
async def test_one_bill_stands_for_one_of_two_equal_documents(site):
    flow, then = await kingdee(site), site.ago(days=60)
    flow.add(at=then), flow.add(at=then)
    key_by_hand(site, kingdee, then)
    assert (await site.backfill(flow.strategy, 60, 60))["needs_a_person"] == 2
    await site.decide("link", None, reason="lookalike")
    await site.sync()
    assert await site.sync() == {"delivered": 2}
    assert len(site.kingdee.bills(OUTBOUND)) == 2
    assert await site.differences(60) == []


@virtual
async def test_a_look_alike_that_is_another_document_is_overruled_by_repost(site):
    flow, then = await kingdee(site), site.ago(days=60)
    number = flow.add(at=then)
    key_by_hand(site, kingdee, then)
    await site.backfill(flow.strategy, 60, 60)
    await site.decide("retry", number)
    assert await site.sync() == {"conflict": 1}
    await site.decide("repost", number)
    assert await site.sync() == {"delivered": 1}
    assert len(site.kingdee.bills(OUTBOUND)) == 2
    assert await site.differences(60) == []


@virtual
async def test_a_backfill_goes_on_after_a_crash_and_today_is_not_starved(site):
    flow = await kingdee(site, poll="* * * * *", reconcile="")
    for days in range(50, 650, 5):
        flow.add(at=site.ago(days=days))
    daemon = await site.daemon()
    await asyncio.sleep(400)
    run = (await site.backfill(flow.strategy, 650, 45, wait=False))["run"]

    async def days_done():
        return (await site.perform("runs.show", id=run))["done"]

    await asyncio.sleep(30)
    today = flow.add()
    await asyncio.sleep(100)
    assert (await site.document(today))["state"] == "delivered"
    assert 0 < (done := await days_done()) < 600

    await daemon.kill()
    await site.daemon()
    await asyncio.sleep(5)
    assert await days_done() >= done

    async def finished():
        return (await site.perform("runs.show", id=run))["finished_at"]

    await until(finished, seconds=7200, every=60)
    assert_exact(site)
    assert not [entry for entry in site.log if entry["event"] == "connection paused"]


@virtual
async def test_a_backfill_rewrites_the_rows_of_a_sql_target(site):
    site.retailer.transfer_out(at=site.ago(days=5))
    await site.use("transfers")
    await site.sync()
    site.execute("UPDATE stock_transfer_out_line SET qty = '999'")
    await site.backfill("transfers", 6)
    assert_exact(site)


@pytest.mark.parametrize(
    ("first", "last", "says"),
    [
        ("2026-02-02", "2026-02-01", "swap them"),
        ("2026-02-30", "2026-03-01", "not a day"),
        ("2062-01-01", "2062-01-02", "not come"),
    ],
)
@virtual
async def test_bad_days_are_refused(site, first, last, says):
    await site.use("transfers")
    with pytest.raises(QsyncError, match=says):
        await site.perform("backfill", strategy="transfers", first=first, last=last, actor="t")
