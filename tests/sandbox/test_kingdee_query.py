import json
from datetime import timedelta
from decimal import Decimal

import pytest

from qsyncd.sandbox import Line
from tests.sandbox.clients import NOW

FORM = "SAL_RETURNSTOCK"


@pytest.fixture(autouse=True)
def bills(box, retailer):
    def add(number, lines, hours_ago, **more):
        at = NOW - timedelta(hours=hours_ago)
        box.kingdee.add_bill(FORM, lines, warehouse="CK002", number=number, at=at, **more)

    add("A", [Line("01.0001", "0.5", unit="Box"), Line("01.0025", 3, lot="L1")], 3, remark="it's")
    add("B", [Line("01.0002", 7)], 2, status="B", customer="CUST0001")
    add("C", [Line("01.0001", 9)], 1)


def msg_code(reply):
    return reply[0][0]["Result"]["ResponseStatus"]["MsgCode"]


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("", "ABC"),
        ("1=1 AND fbillno <> 'B'", "AC"),
        ("FBillNo in ('C','A','nope')", "AC"),
        ("FBillNo not in ('A')", "BC"),
        ("FID in (1) or FBillNo in ('B')", "B"),
        ("FBillNo='A' or FDocumentStatus='B'", "AB"),
        ("FBillNo='A' or FBillNo='B' and FDocumentStatus='C'", "A"),
        ("not (FBillNo='A' or FBillNo='B')", "C"),
        ("FModifyDate >= '2026-03-02 07:30:00' and FModifyDate < '2026-03-02 08:30:00'", "B"),
        ("FApproveDate < '2027-01-01'", "AC"),
        ("FApproveDate is null", "B"),
        ("FHeadNote = 'it''s'", "A"),
        ("FHeadNote like 'i_''%'", "A"),
        ("FHeadNote = ' '", "BC"),
        ("FRetcustId.FNumber = 'CUST0001'", "B"),
        ("FRealQty > 2.5 and FMaterialId.FNumber <> '01.0002'", "AC"),
        ([{"FieldName": "FBillNo", "Compare": "67", "Value": n, "Logic": "1"} for n in "BC"], "BC"),
    ],
)
async def test_filters(kingdee, where, expected):
    assert await kingdee.query(FORM, "FBillNo", where) == [[number] for number in expected]


@pytest.mark.parametrize(
    "where", ["FBillNo = A", "FBillNo = 'A", "(FID > 1", "FID in ()", "FID > 1 FID", "FDate > 'x'"]
)
async def test_a_malformed_filter_fails(kingdee, where):
    assert msg_code(await kingdee.query(FORM, "FID", where)) == 6


async def test_paging_by_id(kingdee):
    [[first]] = await kingdee.query(FORM, "FID", OrderString="FID ASC", Limit=1)
    assert await kingdee.query(FORM, "FBillNo", f"FID > {first}", OrderString="FID ASC") == [["B"], ["C"]]


async def test_offsets_count_rows_and_top_row_count_comes_first(kingdee):
    page = {"OrderString": "FID DESC,FEntity_FEntryID DESC", "StartRow": 2, "Limit": "2"}
    assert await kingdee.query(FORM, "FBillNo,FEntity_FSeq", **page) == [["A", 2], ["A", 1]]
    assert await kingdee.query(FORM, "FBillNo", **page, TopRowCount=2) == []


async def test_values_on_the_wire(kingdee):
    keys = "FDate,FRealQty,FBaseunitQty,FNote,FRetcustId,FLot.FNumber,FStockLocId.FF100001.FNumber"
    row, _ = await kingdee.query("sal_returnstock", keys, "FBillNo='A'")
    assert row == ["2026-03-02T00:00:00", Decimal("0.5"), 6, " ", 0, None, "A-01"]
    assert str(row[1]) == "0.5000000000"


async def test_unknown_and_missing_keys_fail_the_query(kingdee):
    kingdee.sim.behaviour.missing_keys = {FORM: {"FBaseUnitQty"}}
    for key in ("FQty", "FBaseunitQty", "FMaterialId.FNope", "FBillNo.FNumber"):
        assert msg_code(await kingdee.query(FORM, key)) == 9
    assert msg_code(await kingdee.query("NOPE", "FID")) == 4
    info = await kingdee.send("QueryBusinessInfo", json={"data": {"FormId": FORM}})
    keys = [field["Key"] for field in info["Result"]["NeedReturnData"]["Entrys"][1]["Fields"]]
    assert "FRealQty" in keys
    assert "FBaseunitQty" not in keys


async def test_a_limit_over_the_maximum(kingdee):
    kingdee.sim.limits.query_rows = 2
    assert len(await kingdee.query(FORM, "FID", Limit=3)) == 2
    kingdee.sim.behaviour.over_limit = "refuse"
    assert msg_code(await kingdee.query(FORM, "FID", Limit=3)) == 8


async def test_a_header_without_lines(kingdee):
    kingdee.sim.behaviour.accepts_bill_without_lines = True
    kingdee.sim.edit(FORM, "B", remove_line=0)
    assert await kingdee.query(FORM, "FBillNo,FEntity_FEntryID", "FBillNo='B'") == [["B", 0]]
    kingdee.sim.behaviour.header_without_lines = "hidden"
    assert await kingdee.query(FORM, "FBillNo,FEntity_FEntryID", "FBillNo='B'") == []


async def test_bills_that_cannot_be_seen(kingdee, clock):
    kingdee.sim.delay_visibility(FORM, "C", 3605)
    assert await kingdee.query(FORM, "FBillNo") == [["A"], ["B"]]
    clock.now += 5
    assert len(await kingdee.query(FORM, "FBillNo")) == 3
    kingdee.sim.behaviour.no_data_permission = True
    assert await kingdee.query(FORM, "FBillNo") == []


async def test_master_data_repeats_per_organization(kingdee):
    rows = await kingdee.query("BD_MATERIAL", "FUseOrgId.FNumber,FBaseUnitId.FName", "FNumber='01.0001'")
    assert rows == [["100", "个"], ["200", "个"]]
    where = "FMaterialId.FNumber='01.0001' and FStockId.FNumber='CK002'"
    assert await kingdee.query("STK_Inventory", "FBaseQty", where) == [[1_000_015]]


async def test_every_body_form(kingdee):
    data = json.dumps({"FormId": FORM, "FieldKeys": "FBillNo", "Limit": 1})
    for request in ({"json": {"Data": data}}, {"json": {"parameters": [data]}}, {"data": {"data": data}}):
        assert await kingdee.send("ExecuteBillQuery", **request) == [["A"]]


async def test_a_session_lapses_when_idle(kingdee, clock):
    for _ in range(2):
        clock.now += 1199
        assert await kingdee.query(FORM, "FBillNo", Limit=1) == [["A"]]
    clock.now += 1201
    assert msg_code(await kingdee.query(FORM, "FBillNo")) == 1
