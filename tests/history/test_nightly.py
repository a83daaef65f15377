"""What the daemon finds and mends by itself, where no timestamp has moved."""

import asyncio

import pytest

from qsyncd.sandbox import Line
from tests.support.site import NEVER_SOON
from tests.support.targets import both_targets, kingdee
from tests.support.truth import FORMS, MATERIAL, OUTBOUND, assert_exact
from tests.support.virtual import virtual

DAY = 86400
HOURLY = "7 * * * *"


def nights(site):
    return [entry for entry in site.log if entry["event"] == "reconciled"]


@both_targets
@virtual
async def test_a_bill_that_a_person_removed_is_a_conflict_and_is_never_sent_again(site, target):
    flow = await target(site, poll=HOURLY)
    flow.add(at=site.ago(days=26))
    number = flow.add("CUP-BLU", at=site.ago(days=25))
    await site.daemon()
    await asyncio.sleep(3600)
    assert (await site.counts(), len(nights(site))) == ({"delivered": 2}, 1)
    flow.remove_from_target()
    writes = len(site.writes())
    await asyncio.sleep(2 * DAY)
    assert (await site.document(number))["reasons"][0]["code"] == "gone"
    assert (len(site.writes()), len(nights(site))) == (writes, 3)


@pytest.mark.parametrize("strategy", ["other_outbound", "purchase_returns", "other_inbound"])
@virtual
async def test_un_audits_in_the_books_and_erasures_at_the_source_become_conflicts(site, strategy):
    add = getattr(site.retailer, strategy.removesuffix("s"))
    fine, erased, unaudited = (add(at=site.ago(days=days)) for days in (22, 21, 20))
    await site.use(strategy, poll=HOURLY)
    await site.daemon()
    await asyncio.sleep(3600)
    (site.wangdiantong if strategy == "other_inbound" else site.jushuitan).delete(erased)
    [part] = (await site.document(unaudited))["parts"]
    site.kingdee.unaudit(FORMS[strategy], part["number"])
    await asyncio.sleep(DAY)
    codes = [[one["code"] for one in (await site.document(number))["reasons"]] for number in (erased, unaudited)]
    assert codes == [["hidden"], ["unapproved"]]
    assert (await site.document(fine))["state"] == "delivered"


@pytest.mark.parametrize("strategy", ["other_outbound", "other_inbound", "sales_returns", "transfers"])
@virtual
async def test_what_polling_missed_is_delivered_also_after_nights_off(site, strategy):
    add = getattr(site.retailer, strategy.removesuffix("s").replace("transfer", "transfer_out"))
    add()
    await site.use(strategy, poll=NEVER_SOON)
    daemon = await site.daemon()
    await asyncio.sleep(3600)
    await daemon.stop()
    await asyncio.sleep(70 * DAY)
    # On a day that neither this month nor the last one has.
    add(at=site.ago(days=68))
    await site.daemon()
    await asyncio.sleep(3600)
    assert (await site.counts(), len(nights(site))) == ({"delivered": 2}, 2)
    assert_exact(site)


@virtual
async def test_a_sql_target_is_repaired(site):
    for days in (30, 20, 10):
        site.retailer.transfer_out(at=site.ago(days=days - 5))
    await site.use("transfers", poll=HOURLY)
    await site.daemon()
    await asyncio.sleep(3600)
    site.execute("UPDATE stock_transfer_out_line SET qty = '1' WHERE id % 2")
    site.execute("UPDATE stock_transfer_out SET id = 1 WHERE id = (SELECT max(id) FROM stock_transfer_out)")
    await asyncio.sleep(DAY)
    assert_exact(site)
    assert nights(site)[-1]["mended"] > 0


@virtual
async def test_it_reports_what_no_document_holds_and_leaves_what_came_before_start(site):
    flow = await kingdee(site, poll=HOURLY, start=site.ago(days=5).replace(tzinfo=None))
    flow.add(at=site.ago(days=5, minutes=1))
    flow.add("NEW-1")
    site.kingdee.add_bill(
        OUTBOUND, [Line(MATERIAL["0017"], 1)], warehouse="CK001", department="BM000001", number="JST-1"
    )
    await site.daemon()
    await asyncio.sleep(3600)
    [run] = (await site.perform("runs.list"))["runs"]
    differences = (await site.perform("runs.show", id=run["id"]))["differences"]
    assert [(one["kind"], one["followed"]) for one in differences] == [("missing", True), ("target_only", False)]
    assert (await site.counts(), site.writes()) == ({"waiting": 1}, [])


@virtual
async def test_a_source_that_goes_blank_is_an_error_and_no_heap_of_conflicts(site):
    flow = await kingdee(site, poll=HOURLY)
    numbers = [flow.add() for _ in range(12)]
    await site.daemon()
    await asyncio.sleep(3600)
    for number in numbers:
        site.jushuitan.delay_visibility(number, 1.5 * DAY)
    await asyncio.sleep(DAY)
    assert "no longer shows 12 documents" in (await site.perform("runs.list"))["runs"][0]["error"]
    assert await site.counts() == {"delivered": 12}
    await asyncio.sleep(DAY)
    assert (await site.perform("runs.list"))["runs"][0]["error"] is None
