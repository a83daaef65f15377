"""Repost, redate and link, the filters that pick documents for them, and a document's story."""

import sqlite3
from contextlib import closing
from importlib.resources import files

import pytest

from qsyncd.errors import QsyncError
from qsyncd.sandbox import Line
from tests.history.test_backfill import key_by_hand
from tests.support.targets import both_targets, jushuitan, kingdee
from tests.support.truth import MATERIAL, OUTBOUND, SALES_RETURN, assert_exact
from tests.support.virtual import virtual


async def listed(site, **filters):
    return sorted(one["number"] for one in (await site.perform("documents.list", **filters))["documents"])


def map_cup_to(site, sku, **more):
    return site.map("items", {"system": "jushuitan", "code": "CUP-RED", "kingdee": MATERIAL[sku], **more})


@virtual
async def test_bills_posted_with_a_wrong_row_are_listed_and_sent_again_once_deleted(site):
    flow = await kingdee(site)
    await map_cup_to(site, "CUP-BLU", unit="Pcs")
    wrong, _ = [flow.add("CUP-RED", "0017") for _ in range(2)], flow.add("0017", "CUP-BLU")
    await site.sync()
    assert (await map_cup_to(site, "CUP-BLU", name="only a name"))["posted_with_old_row"]["count"] == 0

    old = (await map_cup_to(site, "CUP-RED", unit="Pcs"))["posted_with_old_row"]
    assert old == {"count": 2, "numbers": [f"JST-{number}" for number in wrong]}
    assert await listed(site, remapped=True) == [*map(str, wrong)]

    site.kingdee.delete(OUTBOUND, f"JST-{wrong[0]}")
    assert len((await site.decide("repost", None, remapped=True))["done"]) == 2
    assert await site.sync() == {"delivered": 2, "conflict": 1}
    site.kingdee.delete(OUTBOUND, f"JST-{wrong[1]}")
    assert await site.sync() == {"delivered": 3}
    assert_exact(site)
    assert (await listed(site, remapped=True), await site.differences(2)) == ([], [])


@virtual
async def test_a_row_that_is_changed_back_lists_nothing(site):
    flow = await kingdee(site)
    flow.add()
    await site.sync()
    await map_cup_to(site, "CUP-BLU")
    assert await listed(site, remapped=True)
    await map_cup_to(site, "CUP-RED")
    assert await listed(site, remapped=True) == []


@pytest.mark.parametrize("refused_at", ["save", "audit"])
@virtual
async def test_redate_takes_documents_past_a_closed_period(site, refused_at):
    site.kingdee.behaviour.closed_period_stops = refused_at
    flow, today = await kingdee(site), site.ago(days=0).date()
    late, _ = flow.add(at=site.ago(days=10)), flow.add("NEW-1", at=site.ago(days=10))
    site.kingdee.close_period("100", site.ago(days=5).date())
    assert await site.sync() == {"dead": 1, "waiting": 1}

    done = await site.decide("redate", None, "February is closed", reason="closed_period", day=str(today))
    assert done["done"] == [str(late)]
    assert await site.sync() == {"delivered": 1, "waiting": 1}
    assert [(bill["date"], bill["status"]) for bill in site.kingdee.bills(OUTBOUND)] == [(today, "C")]
    [event] = [one for one in (await site.document(late))["history"] if one["event"] == "redate"]
    assert (event["actor"], event["detail"][-32:]) == ("t", f"o {today}: February is closed"[-32:])
    result = await site.reconcile(12)
    assert str(late) not in [one["number"] for one in result["differences"]]
    assert ("redated", str(late)) in [(one["what"], one["number"]) for one in result["noted"]]


@virtual
async def test_a_target_without_dates_cannot_be_redated(site):
    flow = await jushuitan(site)
    await site.map("items", {"system": "jushuitan", "code": "0017", "kingdee": "other"})
    number = flow.add()
    await site.sync()
    with pytest.raises(QsyncError, match="no use for redate"):
        await site.decide("redate", number, day="2026-03-01")


@both_targets
@virtual
async def test_a_link_to_a_mistyped_or_different_bill_writes_nothing(site, target):
    flow, then = await target(site), site.ago(days=60)
    number, bill = flow.add(at=then), key_by_hand(site, target, then)
    different = key_by_hand(site, target, then, quantity=9)
    await site.backfill(flow.strategy, 60, 60)
    for named, codes in (("404404", ["no_such_bill"]), (different, ["changed"]), (bill, [])):
        await site.decide("link", number, bills=[named])
        await site.sync()
        assert [reason["code"] for reason in (await site.document(number))["reasons"]] == codes
    assert (await site.counts(), site.writes()) == ({"delivered": 1}, [])


@virtual
async def test_a_link_beside_its_own_bill_is_a_conflict_until_that_is_deleted(site):
    flow = await kingdee(site)
    number = flow.add()
    await site.sync()
    bill = key_by_hand(site, kingdee, None)
    flow.edit(number, qty={0: 3})
    await site.sync()
    flow.edit(number, qty={0: 2})
    await site.decide("link", number, bills=[bill])
    assert await site.sync() == {"conflict": 1}
    site.kingdee.delete(OUTBOUND, f"JST-{number}")
    assert await site.sync() == {"delivered": 1}
    assert [one["number"] for one in site.kingdee.bills(OUTBOUND)] == [bill]


@virtual
async def test_filters(site):
    flow = await kingdee(site)
    old, new, held = (
        str(flow.add(sku, at=site.ago(days=days))) for sku, days in (("0017", 9), ("1e5", 2), ("a'b\"", 1))
    )
    transfer = site.kingdee.add_bill(
        "STK_TRANSFEROUT", [Line(MATERIAL["1e5"], 1, to_warehouse="CK002")], warehouse="CK001", to_org="100"
    )
    await site.use("transfers")
    await site.sync()
    assert await listed(site, item="0017") == await listed(site, item=MATERIAL["0017"]) == [old]
    assert await listed(site, item=MATERIAL["1e5"]) == [new, transfer]
    assert await listed(site, item="A'B\"") == await listed(site, reason="no row for") == [held]
    assert await listed(site, number="jst-") == [old, new]
    assert await listed(site, **site.period(3, 1)) == [new, held]
    assert await listed(site, states=["delivered"], **site.period(3, 1)) == [new]
    assert (
        await listed(site, item="17")
        == await listed(site, number="%")
        == await listed(site, **site.period(99, 98))
        == []
    )
    assert (await site.decide("skip", None, reason="no_mapping"))["done"] == [held]


@virtual
async def test_the_story_has_the_factor_and_only_its_own_share_of_each_call(site):
    lines = [Line(MATERIAL["CUP-RED"], 2, unit="Box")]
    boxed = site.kingdee.add_bill(SALES_RETURN, lines, warehouse="CK001", customer="CUST0001")
    flow = await kingdee(site)
    number, other = flow.add(), flow.add()
    await site.use("sales_returns")
    await site.sync()

    story = await site.document(boxed)
    assert [row["factor"] for used in story["mappings"] if used["table"] == "units" for row in used["rows"]] == ["12"]
    assert [(line["source"]["qty"], line["target"][0]["qty"]) for line in story["lines"]] == [(2, 24)]
    [upload] = story["calls"]
    assert (upload["request"]["external_id"], upload["reply"]["code"]) == (boxed, 0)

    calls = (await site.document(number))["calls"]
    assert [call["operation"] for call in calls] == ["BatchSave", "Submit", "Audit"]
    assert f"JST-{number}" in str(calls[0]["request"])
    assert f"JST-{other}" not in str(calls)


@virtual
async def test_a_pruned_document_is_still_known_and_a_backfill_restores_its_record(site):
    flow = await kingdee(site)
    number = flow.add()
    await site.sync()
    with closing(sqlite3.connect(site.folder / "state/state.db")) as state:
        state.executescript("DELETE FROM records; UPDATE parts SET payload = CAST('{}' AS BLOB)")
    assert (await site.document(number))["record"] is None
    assert await site.differences(2) == []
    flow.remove_from_target()
    with pytest.raises(QsyncError, match="backfill 2026-03-02 first"):
        await site.decide("repost", number)
    await site.backfill(flow.strategy, 0)
    await site.decide("repost", number)
    await site.sync()
    assert_exact(site)


@virtual
async def test_a_state_of_the_first_format_opens_whole(site):
    flow = await kingdee(site)
    posted, held = flow.add(), flow.add("NEW-1")
    await site.sync()
    path = site.folder / "state/state.db"
    newest = path.rename(site.folder / "newest.db")
    with closing(sqlite3.connect(path)) as first:
        first.executescript(files("qsyncd.store").joinpath("migrations/0001_initial.sql").read_text())
        first.execute("ATTACH ? AS newest", [str(newest)])
        for (table,) in first.execute("SELECT name FROM main.sqlite_schema WHERE type = 'table'").fetchall():
            columns = ", ".join(row[1] for row in first.execute(f"PRAGMA main.table_info({table})"))
            first.execute(f"REPLACE INTO main.{table} SELECT {columns} FROM newest.{table}")
        first.executescript("DELETE FROM main.memory; PRAGMA main.user_version = 1")

    assert await site.counts() == {"delivered": 1, "waiting": 1}
    assert await listed(site, item="cup-red", **site.period(0)) == [str(posted)]
    assert "NEW-1" in (await site.document(held))["reason"]
    assert await site.sync() == {"delivered": 1, "waiting": 1}
    assert len(site.kingdee.bills(OUTBOUND)) == 1
