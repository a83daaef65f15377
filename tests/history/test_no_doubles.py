"""Sequences of decisions and edits after which a bill could double, come back, or drop out of sight."""

import asyncio

import pytest

from qsyncd.errors import QsyncError
from qsyncd.sandbox import Line, faults
from tests.history.test_backfill import key_by_hand
from tests.history.test_repairs import map_cup_to
from tests.support.targets import jushuitan, kingdee
from tests.support.truth import MATERIAL, OUTBOUND, SALES_RETURN, TRANSFER, assert_exact
from tests.support.virtual import virtual

DAY = 86400
HOURLY = "7 * * * *"


def numbers(site):
    return [bill["number"] for bill in site.kingdee.bills(OUTBOUND)]


async def codes(site, number):
    await site.sync()
    return [reason["code"] for reason in (await site.document(number))["reasons"]]


async def held_lookalike(site, **keys):
    flow, then = await kingdee(site, **keys), site.ago(days=60)
    number, bill = flow.add(at=then), key_by_hand(site, kingdee, then)
    await site.backfill(flow.strategy, 60, 60)
    return flow, number, bill


def map_new_sku(site):
    return site.map("items", {"system": "jushuitan", "code": "NEW-1", "kingdee": MATERIAL["0017"], "unit": "Pcs"})


@virtual
async def test_history_is_not_split_before_it_has_been_compared_whole(site):
    flow, then = await kingdee(site, on_bad_line="split"), site.ago(days=60)
    number, bill = flow.add("CUP-RED", "NEW-1", at=then), key_by_hand(site, kingdee, then)
    await site.backfill(flow.strategy, 60, 60)
    await map_new_sku(site)
    assert (await codes(site, number), numbers(site)) == (["lookalike"], [bill])


@virtual
async def test_to_accept_a_look_alike_is_to_link_it(site):
    flow, number, bill = await held_lookalike(site)
    await site.decide("accept", number, "keyed in January")
    assert await codes(site, number) == []
    flow.edit(number, qty={0: 5})
    assert (await codes(site, number), numbers(site)) == (["changed"], [bill])


@pytest.mark.parametrize("decision", ["retry", "repost", "redate"])
@virtual
async def test_a_look_alike_outlasts_a_correction_and_a_decision_in_bulk(site, decision):
    _, number, bill = await held_lookalike(site)
    site.kingdee.edit(OUTBOUND, bill, qty={0: 3})
    await site.decide(decision, None, states=["conflict"], day=str(site.ago(days=0).date()))
    assert (await codes(site, number), numbers(site)) == (["lookalike"], [bill])
    site.kingdee.edit(OUTBOUND, bill, qty={0: 2})
    await site.decide("link", number)
    assert (await codes(site, number), numbers(site)) == ([], [bill])


@virtual
async def test_a_look_alike_goes_by_itself_once_the_bill_is_deleted(site):
    _, number, bill = await held_lookalike(site)
    site.kingdee.delete(OUTBOUND, bill)
    assert (await codes(site, number), numbers(site)) == ([], [f"JST-{number}"])


@virtual
async def test_an_accepted_stranger_with_our_number_is_not_replaced_when_it_is_deleted(site):
    flow = await kingdee(site)
    number = flow.add()
    lines = [Line(MATERIAL["0017"], 9)]
    site.kingdee.add_bill(OUTBOUND, lines, warehouse="CK001", department="BM000001", number=f"JST-{number}")
    assert await codes(site, number) == ["taken"]
    await site.decide("accept", number, "that one is right")
    flow.remove_from_target()
    assert await site.differences(2) == [("missing", str(number))]
    flow.edit(number, remark="later")
    assert (await codes(site, number), numbers(site)) == (["gone"], [])


@pytest.mark.parametrize("decision", ["accept", "repost"])
@virtual
async def test_a_linked_bill_that_differs_is_still_followed(site, decision):
    flow, number, _ = await held_lookalike(site)
    await site.decide("link", number, bills=[key_by_hand(site, kingdee, site.ago(days=59))])
    assert await codes(site, number) == ["changed"]
    await site.decide(decision, number, "keyed a day late")
    flow.void(number)
    assert await codes(site, number) == ["withdrawn"]
    assert await site.differences(61) == [("voided_at_source", str(number))]


@virtual
async def test_one_bill_for_all_the_parts_is_a_duplicate_whatever_else_is_accepted(site):
    flow = await kingdee(site, on_bad_line="split")
    number = flow.add("CUP-RED", "NEW-1")
    await site.sync()
    await map_new_sku(site)
    await site.sync()
    key_by_hand(site, kingdee, None)
    await map_cup_to(site, "CUP-BLU")
    await site.decide("accept", None, "the old row was right then", remapped=True)
    assert await site.differences(2) == [("duplicate", str(number))]
    await site.decide("accept", number, "that bill is another document's")
    assert await site.differences(2) == []


@virtual
async def test_a_bill_keyed_for_each_part_counts_as_keyed_by_hand(site):
    await jushuitan(site)
    in_two_warehouses(site, then := site.ago(days=60))
    site.jushuitan.add_document([Line("CUP-RED", 2)], type="其它退货", at=then)
    assert len(await site.differences(61)) == 2
    site.jushuitan.add_document([Line("0017", 2)], type="其它退货", at=then, category=2)
    assert await site.differences(61) == []


@virtual
async def test_a_rehearsals_backfill_is_not_taken_up_in_other_accounts(site):
    flow = await kingdee(site, reconcile="")
    live, _ = flow.add(), flow.add("CUP-BLU", at=site.ago(days=60))
    await site.sync()
    site.jushuitan.intercept = lambda _: faults.HttpStatus()
    with pytest.raises(QsyncError, match="HTTP"):
        await site.backfill(flow.strategy, 61, 59)
    site.jushuitan.intercept = None
    site.strategies[flow.strategy]["number"] = "PROD-{{ doc.io_id }}"
    site.save()
    await site.perform("ledger.decide", strategy=flow.strategy, keep=False)
    await site.daemon()
    await asyncio.sleep(3600)
    assert numbers(site) == [f"JST-{live}", f"PROD-{live}"]


@virtual
async def test_a_repost_is_not_undone_by_a_check_that_was_under_way(site):
    flow = await kingdee(site, poll=HOURLY)
    number = flow.add()
    await site.daemon()
    await asyncio.sleep(3600)
    flow.remove_from_target()
    await asyncio.sleep(DAY)
    asked = asyncio.Event()
    site.kingdee.intercept = lambda _: asked.set() or faults.Hang(3)
    await asked.wait()
    site.kingdee.intercept = None
    await site.decide("repost", number)
    await asyncio.sleep(3600)
    assert_exact(site)


@virtual
async def test_a_mirrors_accepted_conflict_ends_with_its_next_write(site):
    number = site.retailer.transfer_out()
    await site.use("transfers")
    await site.sync()
    site.kingdee.delay_visibility(TRANSFER, number, 3600)
    assert await codes(site, number) == ["hidden"]
    await site.decide("accept", number, "a permission")
    await asyncio.sleep(3600)
    await site.sync()
    site.execute("UPDATE stock_transfer_out_line SET qty = '999'")
    assert await site.differences(2) == [("different_content", number)]


@virtual
async def test_a_new_option_makes_no_conflict_of_what_is_posted(site):
    flow = await kingdee(site, poll=HOURLY)
    number = flow.add()
    await site.sync()
    site.strategies[flow.strategy]["options"] = {"org": "200"}
    await site.daemon()
    await asyncio.sleep(DAY)
    assert (await site.counts(), await site.differences(3)) == ({"delivered": 1}, [])
    site.kingdee.edit(OUTBOUND, f"JST-{number}", qty={0: 3})
    assert await site.differences(3) == [("different_content", str(number))]


@virtual
async def test_look_alikes_are_no_failures_and_are_not_on_their_way(site):
    limits = {"pause_failure_rate": 0.5, "min_documents": 1}
    flow, *_ = await held_lookalike(site, alerts=limits)
    assert not (await site.perform("status"))["strategies"][flow.strategy]["paused"]
    assert not any(row["to_books"] for row in (await site.perform("stock", actor="t"))["stock"])


@virtual
async def test_a_redated_bill_shows_in_both_periods_and_a_slip_of_the_year_is_refused(site):
    flow = await kingdee(site)
    number = flow.add(at=site.ago(days=10))
    site.kingdee.close_period("100", site.ago(days=5).date())
    await site.sync()
    with pytest.raises(QsyncError, match="check the year"):
        await site.decide("redate", number, day="2062-03-01")
    await site.decide("redate", number, day=str(site.ago(days=0).date()))
    await site.sync()
    result = await site.reconcile(1)
    assert (result["differences"], [one["number"] for one in result["other_bills"]]) == ([], [f"JST-{number}"])


@pytest.mark.parametrize("meanwhile", ["skipped", "waiting"])
@virtual
async def test_a_look_alike_outlasts_other_reasons(site, meanwhile):
    flow, number, bill = await held_lookalike(site)
    if meanwhile == "skipped":
        site.kingdee.edit(OUTBOUND, bill, qty={0: 3})
        await site.decide("skip", number)
        await site.decide("retry", number)
    else:
        flow.edit(number, add_line=Line("NEW-1", 1))
        assert await codes(site, number) == ["no_mapping"]
        await map_new_sku(site)
    assert (await codes(site, number), numbers(site)) == (["lookalike"], [bill])


def in_two_warehouses(site, at=None):
    lines = [Line(MATERIAL["CUP-RED"], 2), Line(MATERIAL["0017"], 2, warehouse="CK002")]
    return site.kingdee.add_bill(SALES_RETURN, lines, warehouse="CK001", customer="CUST0001", at=at)


@virtual
async def test_a_repost_keeps_the_link_whose_bill_is_still_there(site):
    flow, then = await jushuitan(site), site.ago(days=60)
    number = in_two_warehouses(site, then)
    site.jushuitan.add_document([Line("CUP-RED", 2)], type="其它退货", at=then)
    second = site.jushuitan.add_document([Line("0017", 2)], type="其它退货", at=then, category=2)
    await site.backfill(flow.strategy, 60, 60)
    await site.decide("link", number)
    await site.sync()
    site.jushuitan.void(second)
    for expected in (["no_such_bill"], []):
        await site.decide("repost", number)
        assert await codes(site, number) == expected
    assert [one["so_id"] for one in site.jushuitan.uploads()] == [f"{number}-2"]


@virtual
async def test_to_accept_one_parts_conflict_sends_the_other_parts(site):
    await jushuitan(site)
    number = in_two_warehouses(site)
    site.jushuitan.add_document([Line("0017", 3)], type="其它退货", category=2, so_id=f"{number}-2")
    assert (await codes(site, number), site.jushuitan.uploads()) == (["taken"], [])
    await site.decide("accept", number, "3 is right")
    assert (await codes(site, number), await site.counts()) == (["accept"], {"delivered": 1})
    assert ([one["so_id"] for one in site.jushuitan.uploads()], await site.differences(2)) == ([number], [])
