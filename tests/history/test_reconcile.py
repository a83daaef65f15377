"""The live source beside the live target."""

import asyncio
import shutil
from decimal import Decimal

import pytest

from qsyncd.sandbox import Line
from tests.history.test_backfill import key_by_hand
from tests.support.targets import both_targets, kingdee
from tests.support.truth import INBOUND, MATERIAL, OUTBOUND, PURCHASE_RETURN, TRANSFER
from tests.support.virtual import virtual

with_and_without_a_ledger = pytest.mark.parametrize("ledger", [True, False])


async def lose_the_ledger(site):
    shutil.rmtree(site.folder / "state")
    await site.map_all(site.retailer.mappings())


@with_and_without_a_ledger
@virtual
async def test_what_was_synced_agrees_and_adds_up_alike(site, ledger):
    site.retailer.history(days=12, per_day=1)
    await site.use()
    delivered = (await site.sync())["delivered"]
    if not ledger:
        await lose_the_ledger(site)
    writes, result = len(site.writes()), await site.reconcile(14)
    assert (result["differences"], len(site.writes())) == ([], writes)
    assert sum(one["agree"] for one in result["summary"].values()) == delivered
    assert {row["strategy"] for row in result["totals"]} == set(site.strategies)
    for row in result["totals"]:
        assert row["source_quantity"] == row["target_quantity"]
        assert row["source_quantity"] or row["other_quantity"]
        assert row.get("source_amount") == row.get("target_amount")


@with_and_without_a_ledger
@virtual
async def test_each_kind_of_difference_in_kingdee(site, ledger):
    flow, books = await kingdee(site), site.kingdee
    skus = ["CUP-RED", "CUP-BLU", "CUP-GLS", "0017", "1e5", "BOWL-45", "BOWL-80", "PLT-10", "POT-TEA"]
    _, deleted, twin, unaudited, edited, voided, changed, erased, rekeyed = (flow.add(sku) for sku in skus)
    await site.sync()

    def key(sku, **header):
        return books.add_bill(OUTBOUND, [Line(MATERIAL[sku], 2)], warehouse="CK001", department="BM000001", **header)

    books.delete(OUTBOUND, f"JST-{deleted}")
    key("CUP-GLS", number=f"JST-{twin}")
    books.unaudit(OUTBOUND, f"JST-{unaudited}")
    books.edit(OUTBOUND, f"JST-{edited}", qty={0: 5})
    flow.void(voided)
    flow.edit(changed, qty={0: 7})
    site.jushuitan.delete(erased)
    key("POT-TEA")
    key("CUP-RED", number="JST-1")
    unrelated, unread = key("PAN-28"), flow.add("BRD-BAM")
    if not ledger:
        await lose_the_ledger(site)

    result = await site.reconcile(2)
    assert {one["number"]: one["kind"] for one in result["differences"]} == {
        str(deleted): "missing",
        str(unread): "missing",
        str(twin): "duplicate",
        str(rekeyed): "duplicate",
        str(unaudited): "not_approved",
        str(edited): "different_content",
        str(changed): "different_content",
        str(voided): "voided_at_source",
        str(erased) if ledger else f"JST-{erased}": "target_only",
        "JST-1": "target_only",
    }
    assert [one["number"] for one in result["other_bills"]] == [unrelated]
    [detail] = [one["detail"] for one in result["differences"] if one["number"] == str(edited)]
    assert "the source has 2, the target 5" in detail
    assert "源系统为 2，目标系统为 5" in detail.zh


@both_targets
@virtual
async def test_removed_voided_and_changed_in_either_target(site, target):
    flow = await target(site)
    voided, changed, removed = (flow.add(sku) for sku in ("CUP-RED", "CUP-BLU", "0017"))
    await site.sync()
    flow.remove_from_target()
    flow.void(voided)
    flow.edit(changed, qty={0: 9})
    assert await site.differences(2) == [
        ("different_content", str(changed)),
        ("missing", str(removed)),
        ("voided_at_source", str(voided)),
    ]


@virtual
async def test_an_empty_supplier_and_inbound_lines_with_no_cost(site):
    number = site.retailer.purchase_return()
    free = site.wangdiantong.add_stockin([Line("CUP-RED", 3, price=0), Line("0017", 2, price="6.25")], warehouse="WH01")
    await site.use("purchase_returns", "other_inbound", options={})
    site.strategies["purchase_returns"]["options"] = {"prices_include_tax": True}
    await site.sync()
    _, bill = site.kingdee._open(PURCHASE_RETURN, f"JST-{number}")
    bill.values["supplier"] = None

    result = await site.reconcile(2)
    assert [(one["kind"], one["number"]) for one in result["differences"]] == [("empty_supplier", str(number))]
    assert [(one["number"], one["item"]) for one in result["no_cost"]] == [(free, MATERIAL["CUP-RED"])]
    inbound = {row["item"]: row["target_amount"] for row in result["totals"] if row["strategy"] == "other_inbound"}
    assert inbound == {MATERIAL["CUP-RED"]: 0, MATERIAL["0017"]: Decimal("12.5")}
    assert len(site.kingdee.bills(INBOUND)) == 1


@virtual
async def test_a_mirror_is_compared_cell_by_cell(site):
    _, emptied, edited, lost, deleted = (site.retailer.transfer_out() for _ in range(5))
    await site.use("transfers")
    await site.sync()
    ids = {bill["number"]: bill["id"] for bill in site.kingdee.bills(TRANSFER)}
    site.execute(f"DELETE FROM stock_transfer_out_line WHERE bill_id = {ids[emptied]}")
    site.execute(f"UPDATE stock_transfer_out_line SET qty = 'many' WHERE bill_id = {ids[edited]}")
    site.execute(f"UPDATE stock_transfer_out SET id = 1, bill_no = 'STRAY' WHERE id = {ids[lost]}")
    site.kingdee.delete(TRANSFER, deleted)
    assert await site.differences(2) == sorted(
        [
            ("different_content", emptied),
            ("different_content", edited),
            ("missing", lost),
            ("target_only", deleted),
            ("target_only", "STRAY"),
        ]
    )


@virtual
async def test_it_goes_by_the_mappings_that_were_posted_with(site):
    flow = await kingdee(site)
    flow.add("CUP-RED")
    await site.sync()
    await site.map("items", {"system": "jushuitan", "code": "CUP-RED", "kingdee": MATERIAL["CUP-BLU"]})
    assert await site.differences(2) == []


@virtual
async def test_what_people_decided_is_listed_and_is_no_difference(site):
    flow = await kingdee(site)
    skipped, waiting, accepted = flow.add("NEW-1"), flow.add("NEW-2"), flow.add()
    await site.sync()
    flow.edit(accepted, qty={0: 3})
    await site.sync()
    await site.decide("skip", skipped, "a test document")
    await site.decide("accept", accepted, "adjusted by a count")

    result = await site.reconcile(2)
    [difference] = result["differences"]
    assert (difference["kind"], difference["number"]) == ("missing", str(waiting))
    assert "NEW-2" in difference["detail"]
    noted = {one["what"]: one["number"] for one in result["noted"]}
    assert noted == {"skipped": str(skipped), "undelivered": str(waiting), "accepted": str(accepted)}

    site.kingdee.unaudit(OUTBOUND, f"JST-{accepted}")
    site.kingdee.edit(OUTBOUND, f"JST-{accepted}", qty={0: 8})
    assert ("different_content", str(accepted)) in await site.differences(2)


@virtual
async def test_before_going_live_it_shows_where_keying_by_hand_ends(site):
    flow = await kingdee(site, start=site.ago(days=-10).replace(tzinfo=None))
    numbers = {days: flow.add(at=site.ago(days=days)) for days in (4, 3, 2, 1)}
    for days in (4, 3):
        key_by_hand(site, kingdee, site.ago(days=days))
    result = await site.reconcile(5)
    assert [(day["keyed_by_hand"], day["differ"]) for day in result["days"]] == [(1, 0), (1, 0), (0, 1), (0, 1)]
    assert [one["number"] for one in result["differences"]] == [str(numbers[2]), str(numbers[1])]
    assert (site.writes(), await site.counts()) == ([], {})


@virtual
async def test_stock_is_compared_in_pieces_allowing_for_documents_on_their_way(site):
    await site.use("other_outbound", "sales_returns", drain="0 0 29 2 *", reconcile="")
    level = await site.perform("stock", actor="t")
    assert level["summary"] == {"compared": 120, "differences": 0}

    site.jushuitan.add_document([Line("CUP-RED", 5), Line("UNKNOWN", 1)])
    site.kingdee.add_bill(
        "SAL_RETURNSTOCK", [Line(MATERIAL["CUP-BLU"], 2, unit="Box")], warehouse="CK001", customer="CUST0001"
    )
    site.jushuitan.add_stock("0017", 4, category=2)
    await site.daemon()
    await asyncio.sleep(600)

    result = await site.perform("stock", actor="t")
    rows = {(row["item"], row["warehouse"]): row for row in result["stock"]}
    assert rows[MATERIAL["CUP-RED"], "CK001"]["to_books"] == -5
    assert rows[MATERIAL["CUP-BLU"], "CK001"]["to_shop"] == 24
    moved = {place: row["difference"] for place, row in rows.items() if row["difference"]}
    assert moved == {(MATERIAL["0017"], "CK002"): 4}
    assert "allowed for: 1." in result["notes"][0]["detail"]
