"""Outbound lines beside the stock on hand."""

import asyncio

import pytest

from qsyncd.sandbox import Line
from tests.support.scripts import named
from tests.support.truth import OUTBOUND
from tests.support.virtual import virtual


async def scarce(site, stock, *, unit="Pcs", **keys):
    """The SKU "RARE", with this many pieces in the main warehouse."""
    site.kingdee.add_material("RARE", "孤品", units={"Box": 12})
    if stock:
        site.kingdee.add_stock("RARE", "CK001", stock)
    await site.use("other_outbound", **keys)
    await site.map("items", {"system": "jushuitan", "code": "RARE", "kingdee": "RARE", "unit": unit})


def take(site, quantity, **when):
    return site.jushuitan.add_document(
        [Line("CUP-RED", 1), Line("RARE", quantity)], at=site.ago(**when or {"hours": 1})
    )


def posted(site):
    return sorted(int(bill["number"][4:10]) for bill in site.kingdee.bills(OUTBOUND) if bill["status"] == "C")


@pytest.mark.parametrize(
    ("stock", "unit", "words"),
    [
        (3, "Pcs", "needs 5 Pcs, has 3, and is short by 2"),
        (0, "Pcs", "short by 5"),
        (50, "Box", "needs 60 Pcs, has 50, and is short by 10"),
    ],
)
@virtual
async def test_a_short_line_waits_says_by_how_much_and_goes_when_stock_arrives(site, stock, unit, words):
    await scarce(site, stock, unit=unit)
    number = take(site, 5)
    assert (await site.sync(), site.writes()) == ({"waiting": 1}, [])
    reason = (await site.document(number))["reason"]
    assert (reason.startswith("Line 2: There is too little stock of RARE in CK001"), words in reason) == (True, True)
    await site.daemon()
    await asyncio.sleep(3600)
    site.kingdee.add_stock("RARE", "CK001", 10)
    await asyncio.sleep(310)
    assert posted(site) == [number]


@virtual
async def test_stock_is_counted_by_lot(site):
    site.kingdee.add_stock("01.0025", "CK001", 1, lot="NEW")
    number = site.jushuitan.add_document([Line("CDL-OSM", 5, lots={"2603A": 2, "NEW": 3})])
    await site.use("other_outbound")
    assert await site.sync() == {"waiting": 1}
    assert "01.0025, lot NEW, in CK001: it needs 3 Pcs, has 1" in (await site.document(number))["reason"]


@pytest.mark.parametrize("moves_at", ["save", "audit"])
@virtual
async def test_the_earliest_documents_get_the_stock_though_batches_run_side_by_side(site, moves_at):
    site.kingdee.behaviour.stock_moves_at, site.kingdee.latency = moves_at, 1
    site.connections["kingdee"]["batch_size"] = 5
    await scarce(site, 47)
    newest_first = [take(site, 1, minutes=20 + index) for index in range(120)]
    site.save()
    await site.daemon()
    await asyncio.sleep(1100)
    assert posted(site) == sorted(newest_first[-47:])
    assert len(site.kingdee.bills(OUTBOUND)) == 47

    site.kingdee.add_stock("RARE", "CK001", 13)
    take(site, 1, seconds=1)
    await asyncio.sleep(900)
    assert posted(site) == sorted(newest_first[-60:])


@virtual
async def test_a_short_document_takes_nothing_and_holds_up_no_later_one(site):
    await scarce(site, 10)
    numbers = [take(site, quantity, hours=9 - index) for index, quantity in enumerate((4, 50, 6))]
    assert await site.sync() == {"delivered": 2, "waiting": 1}
    assert posted(site) == [numbers[0], numbers[2]]


@virtual
async def test_with_split_only_the_short_line_waits(site):
    await scarce(site, 3, on_bad_line="split")
    number = take(site, 5)
    assert await site.sync() == {"waiting": 1}
    site.kingdee.add_stock("RARE", "CK001", 2)
    assert await site.sync() == {"delivered": 1}
    bills = {bill["number"]: [line["material"] for line in bill["lines"]] for bill in site.kingdee.bills(OUTBOUND)}
    assert bills == {f"JST-{number}": ["01.0001"], f"JST-{number}-2": ["RARE"]}


@pytest.mark.parametrize("check_stock", [True, False])
@virtual
async def test_sync_ends_however_many_documents_wait(site, check_stock):
    site.connections["kingdee"]["requests_per_minute"] = 3
    await scarce(site, 0, options={"check_stock": check_stock})
    for _ in range(250):
        take(site, 1)
    async with asyncio.timeout(4 * 3600):
        assert await site.sync() == {"waiting": 250}
    assert bool(named(site.kingdee, "Audit")) is not check_stock
