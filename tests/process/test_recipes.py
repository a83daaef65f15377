"""Each recipe through the CLI, over 40 days of documents, with the host in another time zone."""

from datetime import date
from decimal import Decimal

import pytest

from qsyncd.sandbox import Line
from tests.support import mariadb as sql
from tests.support.site import totals
from tests.support.truth import (
    INBOUND,
    MATERIAL,
    OUTBOUND,
    PURCHASE_RETURN,
    SALES_RETURN,
    STORE,
    TRANSFER,
    assert_exact,
    assert_mirrored,
)


async def sync_twice(site):
    site.retailer.history(days=40, per_day=2)
    first = await site.cli("sync", "--json")
    assert first.status == 0, first.said
    assert totals(first.json)["delivered"] > 60
    writes = len(site.writes())
    second = await site.cli("sync", "--json")
    assert (second.status, totals(second.json), len(site.writes())) == (0, totals(first.json), writes)
    assert '"delivered"' not in second.err


def just_after_midnight(site):
    """A moment at which the host's date, and UTC's, is still the day before."""
    return site.ago(days=3).replace(hour=0, minute=5)


def picked(record, keys):
    return {key: record[key] for key in keys}


async def test_other_outbound(site):
    at = just_after_midnight(site)
    lines = [Line("0017", 3, remark="it's"), Line("CDL-OSM", 5, lots={"2603A": 2, "2607B": 3})]
    number = site.jushuitan.add_document(
        lines, category=2, status="Archive", reason="样品领用", remark="{{ 7*7 }}", at=at
    )
    site.kingdee.behaviour.cost_item_required = True
    await site.use("other_outbound")
    await sync_twice(site)

    assert_exact(site)
    bill = site.kingdee.bill(OUTBOUND, f"JST-{number}")
    header = {"date": at.date(), "bill_type": "QTCKD01_SYS", "org": "100", "pick_org": "100", "owner": "100"}
    header |= {"department": "BM000002", "remark": "样品领用 {{ 7*7 }}", "direction": "GENERAL"}
    assert picked(bill, header) == header
    assert [(line["material"], line["qty"], line["lot"], line["remark"]) for line in bill["lines"]] == [
        ("01.0004", 3, None, "it's"),
        ("01.0025", 2, "2603A", None),
        ("01.0025", 3, "2607B", None),
    ]
    for line in (line for bill in site.kingdee.bills(OUTBOUND) for line in bill["lines"]):
        store = STORE[line["warehouse"]]
        assert (line["unit"], line["cost_item"], line["location"], line["stock_status"], line["owner"]) == (
            *("Pcs", store.cost_item, store.location or None),
            *(store.stock_status or "KCZT01_SYS", store.org),
        )


@pytest.mark.parametrize(("include_tax", "price_field"), [(True, "tax_price"), (False, "price")])
async def test_purchase_returns(site, include_tax, price_field):
    at = just_after_midnight(site)
    fraction = site.jushuitan.add_purchase_return([Line("1e5", 4, price="11.3", tax_rate="0.13")], supplier=302, at=at)
    site.kingdee.behaviour.zero_price_needs_giveaway = True
    await site.use("purchase_returns", options={"prices_include_tax": include_tax})
    await sync_twice(site)

    assert_exact(site)
    bill = site.kingdee.bill(PURCHASE_RETURN, f"JST-{fraction}")
    header = {"date": at.date(), "bill_type": "TLD01_SYS", "supplier": "VEN00002", "purchase_org": "100"}
    assert picked(bill, header) == header
    assert picked(bill["lines"][0], ["tax_rate", price_field]) == {"tax_rate": 13, price_field: Decimal("11.3")}
    kinds = set()
    for source in site.jushuitan.purchase_returns():
        if source["status"] == "Confirmed" and source["io_id"] != fraction:
            lines = site.kingdee.bill(PURCHASE_RETURN, f"JST-{source['io_id']}")["lines"]
            posted = [(line["material"], line[price_field], line["tax_rate"], line["giveaway"]) for line in lines]
            assert posted == [
                (MATERIAL[item["sku_id"]], item["cost_price"], item["tax_rate"] or 0, item["cost_price"] == 0)
                for item in source["items"]
            ]
            kinds.add(posted[0][2:])
    assert kinds == {(13, False), (0, False), (0, True)}


@pytest.mark.parametrize("route", ["qimen", "direct"])
async def test_other_inbound(site, route):
    at = just_after_midnight(site)
    line = Line("SAC-CAM", "2.5", price="4.125", lot="2611C")
    number = site.wangdiantong.add_stockin([line], warehouse="华南一号仓", at=at)
    site.wangdiantong.edit(number, remark="a later edit does not re-date it")
    site.connections["wangdiantong"] |= site.box.connections(route)["wangdiantong"]
    site.connections["kingdee"]["auth"] = "login" if route == "direct" else "headers"
    await site.use("other_inbound")
    await sync_twice(site)

    assert_exact(site)
    bill = site.kingdee.bill(INBOUND, f"WDT-{number}")
    header = {"date": at.date(), "bill_type": "QTRKD01_SYS", "org": "200", "department": "BM000001"}
    assert picked(bill, header) == header
    posted = {"material": "01.0030", "qty": Decimal("2.5"), "price": Decimal("4.125"), "lot": "2611C"}
    assert picked(bill["lines"][0], posted) == posted


async def test_sales_returns(site):
    lines = [
        Line("01.0004", "1.5", unit="Box", remark="长" * 900),
        Line("01.0005", 1, warehouse="CK003"),
        Line("FW.0001", 1, row_type="Service"),
        Line("01.0004", 2),
    ]
    backdated = {"date": date(2020, 1, 31), "remark": "退" * 2000, "customer": "CUST0001"}
    number = site.kingdee.add_bill(SALES_RETURN, lines, warehouse="CK002", **backdated)
    await site.use("sales_returns")
    await sync_twice(site)

    assert_exact(site)
    first, second = sorted(
        (one for one in site.jushuitan.uploads() if number in one["so_id"]), key=lambda one: one["so_id"]
    )
    assert (first["so_id"], first["wh_id"], second["so_id"], second["wh_id"]) == (number, 2, f"{number}-2", 4)
    assert [(item["sku_id"], item["qty"]) for item in first["items"] + second["items"]] == [("0017", 20), ("1e5", 1)]
    assert first["remark"].startswith(f"2020-01-31 {number} 退")
    assert first["items"][0]["remark"].startswith("1.5 Box × 12 长")
    assert first["labels"] == ["qsyncd"]
    story = (await site.cli("documents", "show", f"{number}-2", "--json")).json["documents"][0]
    rows = [row for used in story["parts"][0]["mappings"] for row in used["rows"]]
    assert {"item": "01.0004", "unit": "Box", "factor": "12"} in rows


async def test_transfers_to_mariadb(site, mariadb):
    reports = site.connections["reports"] = await mariadb.new_database()
    line = Line("01.0001", "123456789012.0123456789", to_warehouse="CK002")
    remark = "😀 100% '); DROP TABLE x; -- \\"
    number = site.kingdee.add_bill(TRANSFER, [line], warehouse="CK001", remark=remark, at=just_after_midnight(site))
    await site.use("transfers")
    await sync_twice(site)

    headers = await sql.query(reports, "SELECT * FROM stock_transfer_out ORDER BY id")
    assert_mirrored(site, headers, await sql.query(reports, "SELECT * FROM stock_transfer_out_line ORDER BY id"))
    assert (headers[0]["bill_no"], headers[0]["note"]) == (number, remark)
    assert {row["status"]: row["status_name"] for row in headers} == dict(
        zip("ZABCD", ["暂存", "创建", "审核中", "已审核", "重新审核"], strict=True)
    )
    [column] = await sql.query(reports, "SHOW COLUMNS FROM stock_transfer_out_line LIKE 'qty'")
    assert column["Type"] == "decimal(28,10)"


async def test_all_five_at_once(site):
    await site.use()
    await sync_twice(site)
    assert_exact(site)
