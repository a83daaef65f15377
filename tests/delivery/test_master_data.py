"""Strategies that fill the mapping tables, and `depends_on`."""

import asyncio

import pytest

from qsyncd.config.loader import load_config
from qsyncd.sandbox import Line, faults
from qsyncd.service import open_service
from tests.support.scripts import named
from tests.support.truth import INBOUND, OUTBOUND, PURCHASE_RETURN, SALES_RETURN
from tests.support.virtual import virtual

MATERIALS = {"recipe": "kingdee-materials-to-items", "source": "kingdee"}
UNITS = {"recipe": "kingdee-conversions-to-units", "source": "kingdee"}


async def with_items(site, strategy, system, **keys):
    site.strategies["items"] = MATERIALS | {"target": system} | keys
    await site.use(strategy, mapped=False, depends_on=["items"])
    await site.map("warehouses", *site.retailer.mappings()["warehouses"])


async def rows(site, table="items"):
    async with open_service(load_config(site.path)) as service:
        return {row.get("code") or (row["item"], row["unit"]): row for row in await service.store.mappings.rows(table)}


def materials_on(site, form):
    return [line["material"] for bill in site.kingdee.bills(form) for line in bill["lines"]]


def stocked(site, number, name="", **more):
    site.kingdee.add_material(number, name, **more)
    site.kingdee.add_stock(number, "CK001", 100)


@virtual
async def test_20000_equal_codes_need_no_typing(site):
    for index in range(20_000):
        site.kingdee.add_material(f"S{index:05}", orgs=["100"])
    site.wangdiantong.add_stockin([Line("S00000", 1), Line("S19999", 1)], warehouse="WH01")
    await with_items(site, "other_inbound", "wangdiantong")
    assert await site.sync() == {"delivered": 1}
    assert materials_on(site, INBOUND) == ["S00000", "S19999"]
    assert len(site.kingdee.calls) < 30
    assert "waiting" not in [entry["event"] for entry in site.log]


@virtual
async def test_only_equal_codes_and_barcodes_match_and_nothing_is_guessed(site):
    stocked(site, "A", "陶瓷杯", barcode="690001")
    stocked(site, "B", barcode="A")
    stocked(site, "C", barcode="690002")
    stocked(site, "D", barcode="690002")
    stocked(site, "OFF")
    site.kingdee.disable("BD_MATERIAL", "OFF")
    site.jushuitan.add_sku("CUP", "陶瓷杯")
    for code in ("A", "690001", "690002", "OFF", "CUP", "a"):
        site.jushuitan.add_document([Line(code, 1)])
    await with_items(site, "other_outbound", "jushuitan")
    assert await site.sync() == {"delivered": 2, "waiting": 4}
    assert materials_on(site, OUTBOUND) == ["A", "A"]


@virtual
async def test_a_persons_row_is_never_overwritten_and_a_strategys_follows_kingdee(site):
    stocked(site, "A", barcode="690001", unit="Set")
    stocked(site, "B")
    await with_items(site, "other_outbound", "jushuitan")
    mine = {"system": "jushuitan", "code": "A", "kingdee": "01.0001", "unit": "Box"}
    await site.map("items", mine, {"system": "jushuitan", "code": "OLD-A", "kingdee": "A"})
    await site.sync()
    table = await rows(site)
    assert (table["A"], table["690001"]["kingdee"], table["OLD-A"]["unit"]) == (mine, "A", "Set")

    await site.map("items", table["690001"])
    await site.perform("mappings.set", table="items", cells=table["B"], actor="t")
    for number in ("A", "B"):
        site.kingdee.disable("BD_MATERIAL", number)
    await site.sync()
    assert {"A", "B", "690001"} & (await rows(site)).keys() == {"A", "B"}


@pytest.mark.parametrize("route", ["qimen", "direct"])
@virtual
async def test_a_code_first_seen_on_a_document_is_matched_at_once(site, route):
    site.connections["wangdiantong"] = site.box.connections(route)["wangdiantong"]
    await with_items(site, "other_inbound", "wangdiantong", poll="0 3 * * *")
    await site.daemon()
    await asyncio.sleep(600)
    site.kingdee.add_material("NEW")
    site.kingdee.add_material("M-7", barcode="690007")
    site.wangdiantong.add_goods("shop-7", "新品", barcode="690007")
    site.wangdiantong.add_stockin([Line("NEW", 1), Line("shop-7", 1)], warehouse="WH01")
    site.wangdiantong.add_stockin([Line("nobody's", 1)], warehouse="WH01")
    await asyncio.sleep(400)
    assert materials_on(site, INBOUND) == ["NEW", "M-7"]
    asked = len(named(site.wangdiantong, "goods_query"))
    await asyncio.sleep(3600)
    assert len(named(site.wangdiantong, "goods_query")) == asked


@virtual
async def test_suppliers_match_by_their_code_and_never_by_their_id(site):
    site.kingdee.add_supplier("305")
    site.jushuitan.add_supplier(304, "新厂", code="VEN00002")
    site.jushuitan.add_supplier(305, "南通锦纶家纺有限公司")
    for supplier in (304, 305):
        site.jushuitan.add_purchase_return([Line("CUP-RED", 1)], supplier=supplier)
    site.strategies["suppliers"] = {
        "recipe": "kingdee-suppliers-to-suppliers",
        "source": "kingdee",
        "target": "jushuitan",
    }
    await site.use("purchase_returns")
    for _ in range(2):
        assert await site.sync() == {"delivered": 1, "waiting": 1}
    assert [bill["supplier"] for bill in site.kingdee.bills(PURCHASE_RETURN)] == ["VEN00002"]
    assert (await rows(site, "suppliers"))["304"]["matched"] == "VEN00002"


@virtual
async def test_warehouses_take_their_organization_from_kingdee(site):
    site.wangdiantong.add_stockin([Line("CUP-RED", 1)], warehouse="CK004")
    site.strategies["warehouses"] = {"recipe": "kingdee-warehouses-to-warehouses", "source": "kingdee"}
    site.strategies["warehouses"] |= {"target": "wangdiantong", "options": {"department": "BM000002"}}
    await site.use("other_inbound", depends_on=["warehouses"])
    assert await site.sync() == {"delivered": 1}
    assert [(bill["org"], bill["department"]) for bill in site.kingdee.bills(INBOUND)] == [("200", "BM000002")]


@virtual
async def test_the_way_back_uses_a_persons_code_first_and_kingdees_own_factors(site):
    site.kingdee.add_material("A", barcode="690001", units={"Box": 6})
    site.kingdee.add_material("B", units={"Box": 6, "Pallet": 600})
    site.jushuitan.add_sku("A")
    returned = [[Line("A", 2, unit="Box"), Line("01.0001", 1)], [Line("B", 1, unit="Pallet")]]
    numbers = [site.kingdee.add_bill(SALES_RETURN, lines, warehouse="CK001", customer="CUST0001") for lines in returned]
    site.strategies["units"] = UNITS
    await with_items(site, "sales_returns", "jushuitan")
    people = [("CUP-RED", "01.0001", "Pcs"), ("B-BOX", "B", "Box")]
    await site.map("items", *({"system": "jushuitan", "code": c, "kingdee": m, "unit": u} for c, m, u in people))
    assert await site.sync() == {"delivered": 1, "waiting": 1}
    assert [(item["sku_id"], item["qty"]) for item in site.jushuitan.uploads()[0]["items"]] == [
        ("A", 12),
        ("CUP-RED", 1),
    ]
    assert "counts Pallet of B in Pcs, but a piece is one Box" in (await site.document(numbers[1]))["reason"]


@pytest.mark.parametrize("first", ["items", "other_inbound"])
@virtual
async def test_delivery_is_held_until_what_it_depends_on_has_completed_a_run(site, first):
    site.retailer.other_outbound()
    site.retailer.other_inbound()
    site.strategies["items"] = MATERIALS | {"target": "jushuitan"}
    await site.use("other_inbound")
    await site.use("other_outbound", depends_on=[first])
    if first == "other_inbound":
        error = (await site.perform("sync", names=["other_outbound"]))["strategies"]["other_outbound"]["error"]
        assert f"until {first} has completed a run" in error

    def broken(call):
        return faults.HttpStatus(503) if first == "other_inbound" or "BD_MATERIAL" in str(call.args) else None

    (site.kingdee if first == "items" else site.wangdiantong).intercept = broken
    await site.daemon()
    await asyncio.sleep(1800)
    held = (await site.perform("status"))["strategies"]["other_outbound"]
    assert (held["waits_for"], held["counts"]["pending"], site.kingdee.bills(OUTBOUND)) == ([first], 1, [])
    site.kingdee.intercept = site.wangdiantong.intercept = None
    await asyncio.sleep(900)
    assert await site.counts() == {"delivered": 2}


@virtual
async def test_a_corrected_material_does_not_keep_the_old_ones_unit(site):
    stocked(site, "BX", unit="Box")
    await with_items(site, "other_outbound", "jushuitan")
    await site.map("items", {"system": "jushuitan", "code": "MINE", "kingdee": "BX"})
    await site.sync()
    await site.map("items", *({"system": "jushuitan", "code": code, "kingdee": "01.0001"} for code in ("BX", "MINE")))
    site.jushuitan.add_document([Line("BX", 2), Line("MINE", 2)])
    assert await site.sync() == {"delivered": 1}
    assert [line["unit"] for line in site.kingdee.bills(OUTBOUND)[0]["lines"]] == ["Pcs", "Pcs"]


@virtual
async def test_master_data_that_goes_blank_removes_no_row(site):
    await with_items(site, "other_outbound", "jushuitan")
    await site.sync()
    before = await rows(site)
    site.kingdee.behaviour.no_data_permission = True
    assert "gone blank" in (await site.perform("sync", names=["items"]))["strategies"]["items"]["error"]
    assert await rows(site) == before != {}


@virtual
async def test_preview_and_a_named_sync_match_a_code_behind_hundreds_that_have_no_match(site):
    site.jushuitan.add_supplier(999, "新厂", code="VEN00003")
    for supplier in [*range(400, 650), 999]:
        site.jushuitan.add_purchase_return([Line("CUP-RED", 1)], supplier=supplier, at=site.ago(minutes=supplier))
    site.strategies["sup"] = {"recipe": "kingdee-suppliers-to-suppliers", "source": "kingdee", "target": "jushuitan"}
    await site.use("purchase_returns", depends_on=["sup"])
    chosen = {"strategy": "purchase_returns", "limit": 1000, "numbers": [], "since": None, "workbook": None}
    assert [(await site.perform("preview", **chosen))["held"], "999" in await rows(site, "suppliers")] == [250, False]
    counts = (await site.perform("sync", names=["purchase_returns"]))["strategies"]["purchase_returns"]["counts"]
    assert (counts["delivered"], counts["waiting"]) == (1, 250)
