"""From an empty folder to a right first posting: check, preview, and the sheet of missing codes."""

import re
import time
import tomllib
from pathlib import Path

import openpyxl
import pytest

from qsyncd.engine.recipe import built_in_names
from qsyncd.sandbox import Line
from tests.support import mariadb as sql
from tests.support.mariadb import free_port
from tests.support.truth import OUTBOUND, PURCHASE_RETURN, SALES_RETURN

DOCS = Path(__file__).parents[2] / "docs"


async def findings(site, level="problem"):
    site.save()
    return [one["text"] for one in (await site.perform("check", names=[]))["findings"] if one["level"] == level]


def assert_each_found(phrases, texts):
    assert [phrase for phrase in phrases if not any(phrase in text for text in texts)] == [], texts


async def test_every_built_in_recipe_passes_check_which_writes_nothing(site, mariadb):
    site.retailer.history(days=2)
    reports = site.connections["reports"] = await mariadb.new_database()
    for name in built_in_names():
        source, target = name.partition("-")[0], name.rpartition("-")[2]
        target = "reports" if target == "sql" else target if target in site.connections else "jushuitan"
        site.strategies[name] = {"recipe": name, "source": source, "target": target, "start": site.start}
    site.strategies["kingdee-materials-to-items"]["target"] = "wangdiantong"
    await site.use()
    result = await site.cli("check")
    assert (result.status, "No problems." in result.out) == (0, True), result.said
    assert_each_found(["clock is", "The next polls are at", "mapped codes that were checked"], [result.out])
    assert (site.writes(), await sql.query(reports, "SHOW TABLES")) == ([], [])


async def test_check_compares_field_keys_with_kingdees_metadata(site):
    site.kingdee.add_field(OUTBOUND, "F_ABC_Project", required=True)
    site.kingdee.add_field(OUTBOUND, "F_ABC_Reason", on_line=True, required=True)
    site.kingdee.add_field(OUTBOUND, "F_ABC_Origin")
    await site.use("other_outbound", header={"F_ABC_Orign": "x", "FQty": 1}, line={"FStockId": ""})
    await site.use("purchase_returns", header={"FPURMRBFIN": {"FSettleCurr": "x"}})
    await site.use("sales_returns", read={"line": {"qty": "FQty"}})
    await site.use("transfers", read={"header": {"note": "FStockOrgID.FNumbr"}})
    problems = await findings(site)
    phrases = [
        "header.F_ABC_Orign: STK_MisDelivery has no field F_ABC_Orign there. "
        'Correct the key in the strategy; did you mean "F_ABC_Origin"?',
        "header.FQty: STK_MisDelivery has no field",
        "Add header.F_ABC_Project to the strategy",
        "Add line.F_ABC_Reason to the strategy",
        "requires FStockId",
        "header.FPURMRBFIN.FSettleCurr: PUR_MRB has no field",
        "read.line.qty: SAL_RETURNSTOCK has no field FQty",
        "FNumbr",
    ]
    assert_each_found(phrases, problems)
    assert len(problems) == len(phrases)


async def test_check_compares_mapped_codes_with_the_master_data_of_their_organization(site):
    site.kingdee.add_org("300")
    site.kingdee.add_material("ELSEWHERE", orgs=["300"])
    site.kingdee.add_material("SOUTH", orgs=["200"])
    site.kingdee.disable("BD_Supplier", "VEN00002")
    await site.use("purchase_returns")
    items = {"A": "NONE", "B": "ELSEWHERE", "C": "SOUTH"}
    await site.map(
        "items", *({"system": "jushuitan", "code": c, "kingdee": m, "unit": "Pcs"} for c, m in items.items())
    )
    await site.map("items", {"system": "jushuitan", "code": "0017", "unit": "件"})
    await site.map("warehouses", {"system": "jushuitan", "code": "20002/1", "org": "100", "department": "BM9"})
    await site.map("warehouses", {"system": "jushuitan", "code": "20001/2", "location": ""})
    await site.map("warehouses", {"system": "jushuitan", "code": "20002/2", "kingdee": "CK004", "org": "200"})
    phrases = [
        "items, row jushuitan / A: the material NONE is not in Kingdee",
        "the material ELSEWHERE cannot be used in organization 100, 200",
        "the unit 件 is not in Kingdee",
        "the supplier VEN00002 is disabled",
        "row jushuitan / 20002/1: the warehouse CK004 cannot be used in organization 100",
        "the department BM9 is not",
        "CK002 keeps stock by location",
    ]
    problems = await findings(site)
    assert_each_found(phrases, problems)
    assert len(problems) == len(phrases)
    assert_each_found(["SOUTH cannot be used in organization 100"], await findings(site, "note"))


async def test_check_names_credentials_permissions_clocks_and_misleading_steps(site):
    site.retry["first_delay"] = 0.01
    site.jushuitan.forbidden = {"purchase_return_query"}
    site.connections["wangdiantong"]["app_secret"] = "wrong"
    site.connections["reports"] = {
        "kind": "mysql",
        "host": "127.0.0.1",
        "port": free_port(),
        "user": "u",
        "database": "d",
    }
    site.kingdee.clock = lambda: time.time() + 280
    await site.use(poll="*/33 * * * *")
    result = await site.cli("check")
    assert result.status == 1
    phrases = ["/open/purchaseout/query: 验证失败！无API权限", "check sid, app_key and app_secret", "check host, port"]
    phrases += ['"*/33" is not "every 33 minutes": it fires at minutes 0, 33', "Problems to mend: 4."]
    assert_each_found(phrases, [result.out])
    assert re.search(r"clock is (279|280) s behind the server's. Set both by NTP", result.out)


async def test_preview_shows_what_sync_then_does_and_writes_nothing(site):
    outbound = site.jushuitan.add_document
    good, keyed, clash = (outbound([Line("CUP-RED", 2)]) for _ in range(3))
    held = [outbound([Line("NEW", 1)]), outbound([Line("CUP-RED", 10**9)]), outbound([Line("CUP-RED", 0)])]
    outbound([Line("CUP-RED", 1)], status="WaitConfirm")
    for number, quantity in ((keyed, 2), (clash, 3)):
        site.kingdee.add_bill(
            OUTBOUND, [Line("01.0001", quantity)], warehouse="CK001", number=f"JST-{number}", department="BM000001"
        )
    site.retailer.transfer_out()
    await site.use("other_outbound", "transfers")
    result = await site.cli("preview", "other_outbound", "--json")
    documents = {int(one["number"]): one for one in result.json["documents"]}
    outcomes = dict(
        zip([good, keyed, clash, *held], ["send", "adopt", "conflict", "waiting", "waiting", "dead"], strict=True)
    )
    assert (result.status, {number: one["outcome"] for number, one in documents.items()}) == (1, outcomes)
    assert (await site.cli("preview", "other_outbound", "--number", good)).status == 0
    assert '"bill_no": "FBDC000001"' in (await site.cli("preview", "transfers")).out
    assert (site.writes(), await site.counts(), (site.folder / "reports.db").exists()) == ([], {}, False)

    await site.sync()
    assert [call.args["data"]["Model"] for call in site.writes() if call.operation == "Save"] == documents[good][
        "payloads"
    ]
    for number in (clash, *held):
        assert (await site.document(number))["reason"] == documents[number]["reason"]


async def test_preview_and_check_read_the_file_as_it_is_while_the_daemon_runs(site):
    site.retailer.other_outbound()
    await site.use("transfers")
    await site.daemon()
    await site.use("other_outbound", mapped=False, header={"FNote": "tried first"})
    assert '"FNote": "tried first"' in (await site.cli("preview", "other_outbound")).out
    assert "strategy other_outbound" in (await site.cli("check")).out
    assert site.writes() == []


@pytest.mark.parametrize("command", ["mappings missing", "preview purchase_returns --missing"])
async def test_the_sheet_of_missing_codes_is_filled_in_and_imported(site, command):
    site.jushuitan.add_sku("0099", "=新品, 玻璃杯")
    site.jushuitan.add_supplier(309, "新厂")
    for supplier, codes in ((301, ["0099", "RARE"]), (301, ["0099", "0099"]), (309, ["0099"])):
        site.jushuitan.add_purchase_return([Line(code, 1) for code in codes], supplier=supplier)
    await site.use("purchase_returns")
    if command.startswith("mappings"):
        await site.sync()
    file = site.folder / "codes.xlsx"
    assert (await site.cli(*command.split(), file)).status == 1
    assert "is there already" in (await site.cli(*command.split(), file)).err

    book = openpyxl.load_workbook(file)
    assert list(book["items"].values) == [
        ("table", "documents", "name", "system", "code", "kingdee", "unit"),
        ("items", "3", "=新品, 玻璃杯", "jushuitan", "0099", None, None),
        ("items", "1", None, "jushuitan", "RARE", None, None),
    ]
    assert (book["items"]["C2"].data_type, book["items"]["F2"].number_format) == ("s", "@")
    book["items"]["F2"], book["items"]["G2"], book["suppliers"]["F2"] = "01.0003", "Pcs", "VEN00003"
    assert book["suppliers"]["C2"].value == "新厂"
    book.save(file)
    for table, added in (("items", 1), ("suppliers", 1), ("customers", 0)):
        assert (await site.cli("mappings", "import", table, file, "--json")).json["added"] == added
    assert await site.sync() == {"delivered": 2, "waiting": 1}

    assert (await site.cli("mappings", "set", "items", "system=jushuitan", "code=RARE", "kingdee=01.0002")).status == 0
    await site.sync()
    [gap] = (await site.cli("mappings", "missing", "--json")).json["missing"]
    assert (gap["where"]["code"], gap["lacks"]) == ("RARE", ["unit"])
    await site.cli("mappings", "set", "items", "system=jushuitan", "code=RARE", "unit=Pcs")
    assert (await site.cli("mappings", "missing")).status == 0
    assert await site.sync() == {"delivered": 3}
    assert len(site.kingdee.bills(PURCHASE_RETURN)) == 3


def example(page, containing):
    [block] = [
        block for block in re.findall(r"```toml\n(.*?)```", (DOCS / page).read_text(), re.S) if containing in block
    ]
    return block


async def test_the_old_tools_bills_are_adopted_as_the_guide_says(site):
    old, new = (site.jushuitan.add_document([Line("CUP-RED", 2)]) for _ in range(2))
    theirs = {"number": f"JSTCK{old}", "department": "BM000002", "remark": "by Qeasy"}
    site.kingdee.add_bill(OUTBOUND, [Line("01.0001", 1), Line("01.0001", 1)], warehouse="CK001", **theirs)
    await site.use("other_outbound", **tomllib.loads(example("go-live.md", "number ="))["strategies"]["other_outbound"])
    assert await site.sync() == {"delivered": 2}
    assert [bill["number"] for bill in site.kingdee.bills(OUTBOUND)] == [f"JSTCK{old}", f"JSTCK{new}"]


async def test_the_worked_example_does_what_it_says(site):
    (site.folder / "samples.toml").write_text(example("writing-a-recipe.md", "extends ="))
    site.kingdee.add_field(OUTBOUND, "F_ABC_Purpose", required=True)
    site.jushuitan.add_sku("GIFT-SET")
    lines = [Line("GIFT-SET", 2), Line("CDL-OSM", 1, lot="2603A"), Line("BAG", 1)]
    number = site.jushuitan.add_document(lines, reason="直播赠品", category=2)
    site.jushuitan.add_document([Line("CUP-RED", 1)], reason="破损报废")
    too_many = site.jushuitan.add_document([Line("CUP-RED", 501)], reason="样品领用")
    await site.use("other_outbound", recipe="samples.toml")
    for table, block in zip(
        ("purposes", "bundles"),
        re.findall(r"```csv\n(.*?)```", (DOCS / "writing-a-recipe.md").read_text(), re.S),
        strict=True,
    ):
        (sheet := site.folder / f"{table}.csv").write_text(block)
        key = ["--key", "system", "--key", "code", "--key", "component"] if table == "bundles" else []
        assert (await site.cli("mappings", "import", table, sheet, *key)).status == 0
    assert await findings(site) == []
    assert await site.sync() == {"delivered": 1, "dead": 1}
    bill = site.kingdee.bill(OUTBOUND, f"JST-{number}")
    assert (
        bill["F_ABC_Purpose"],
        [(one["material"], one["qty"], one["lot"], one["cost_item"], one["location"]) for one in bill["lines"]],
    ) == (
        "直播赠品",
        [
            ("01.0004", 2, None, "CI002", "A-01"),
            ("01.0001", 4, None, "CI002", "A-01"),
            ("01.0025", 1, "2603A", "CI002", "A-01"),
        ],
    )
    assert "501 of CUP-RED" in (await site.document(too_many))["reason"]


async def test_both_directions_at_once_with_no_echo(site):
    def strategy(recipe, **keys):
        source, target = recipe.partition("-")[0], recipe.rpartition("-")[2]
        site.strategies[recipe] = {"recipe": recipe, "source": source, "target": target, "start": site.start} | keys

    at = site.ago(days=3).replace(hour=0, minute=5)
    keyed = {"warehouse": "CK004", "org": "200", "department": "BM000001", "at": at}
    bills = [
        site.kingdee.add_bill(form, [Line("01.0001", 2, unit="Box")], direction=direction, **keyed)
        for form in (OUTBOUND, "STK_MISCELLANEOUS")
        for direction in ("GENERAL", "RETURN")
    ]
    site.kingdee.add_bill(OUTBOUND, [Line("01.0001", 1)], status="B", **keyed)
    line = Line("CDL-OSM", 5, price="16.8", lots={"2603A": 2, "2607B": 3})
    inbound = [site.jushuitan.add_document([line], type=kind, category=2, at=at) for kind in ("其它进仓", "其它退货")]
    site.retailer.other_outbound()
    site.retailer.other_inbound()
    site.retailer.sales_return(shape="plain")
    strategy("jushuitan-other-inbound-to-kingdee")
    strategy("kingdee-other-outbound-to-jushuitan")
    strategy("kingdee-other-inbound-to-jushuitan")
    await site.use("other_inbound", "sales_returns")
    # Bills keyed by hand start alike, so only the ledger knows these for our own.
    await site.use("other_outbound", number="QTCK{{ doc.io_id }}")
    for _ in range(3):
        assert (await site.cli("sync")).status == 0
    assert await site.counts() == {"delivered": 9}

    uploads = {
        one["so_id"]: (one["type"], one["status"], one["wms_co_id"], one["items"][0]["qty"])
        for one in site.jushuitan.uploads()
    }
    kinds = ["其它出库", "其它进仓", "其它进仓", "其它出库"]
    assert (len(uploads), [uploads[number] for number in bills]) == (
        5,
        [(kind, "Confirmed", 20002, 24) for kind in kinds],
    )
    for number in inbound:
        bill = site.kingdee.bill("STK_MISCELLANEOUS", f"JST-{number}")
        assert (bill["status"], bill["date"], bill["org"], bill["department"]) == ("C", at.date(), "100", "BM000002")
        assert [(one["qty"], one["lot"], str(one["price"]), one["location"]) for one in bill["lines"]] == [
            (2, "2603A", "16.8", "A-01"),
            (3, "2607B", "16.8", "A-01"),
        ]


async def test_sales_returns_to_mariadb(site, mariadb):
    site.retailer.history(days=40, per_day=1)
    reports = site.connections["reports"] = await mariadb.new_database()
    await site.use("transfers", recipe="kingdee-sales-return-to-sql")
    assert (await site.cli("sync")).status == 0
    joined = "SELECT * FROM sales_return JOIN sales_return_line line ON bill_id = sales_return.id ORDER BY line.id"
    keys = ("status", "customer", "material", "unit", "qty", "lot", "row_type")
    assert [
        (row["bill_no"], row["bill_date"], row["stock"], *map(row.get, keys))
        for row in await sql.query(reports, joined)
    ] == [
        (bill["number"], bill["date"], line["warehouse"], *map((bill | line).get, keys))
        for bill in site.kingdee.bills(SALES_RETURN)
        for line in bill["lines"]
    ]


async def test_check_covers_options_and_preview_a_required_field_that_comes_out_empty(site):
    site.kingdee.add_field(OUTBOUND, "F_ABC_Why", required=True)
    skipped, empty = (site.jushuitan.add_document([Line(code, 1)]) for code in ("NEW", "CUP-RED"))
    await site.use("other_outbound", header={"F_ABC_Why": "{{ doc.remark }}"})
    forecast = (await site.cli("preview", "other_outbound", "--number", empty, "--source")).out
    assert_each_found([f"{empty} would be dead", "The target requires F_ABC_Why", '"sku_id": "CUP-RED"'], [forecast])
    await site.sync()
    await site.decide("skip", skipped)
    assert (await site.cli("preview", "other_outbound", "--number", skipped)).status == 0

    site.strategies["stores"] = {"recipe": "kingdee-warehouses-to-warehouses", "source": "kingdee"}
    site.strategies["stores"] |= {"target": "wangdiantong", "options": {"department": "TYPO"}}
    await site.use("other_inbound", mapped=False, options={"org": "999"})
    await site.sync()
    assert_each_found(["the organization 999 is not", "the department TYPO is not"], await findings(site))
