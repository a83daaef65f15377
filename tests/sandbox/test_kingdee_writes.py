from datetime import date
from decimal import Decimal

import pytest

from tests.sandbox.clients import outbound, outbound_line, ref

FORM = "STK_MisDelivery"


@pytest.fixture
def sim(kingdee):
    return kingdee.sim


def column(sim, name):
    return [bill[name] for bill in sim.bills(FORM)]


async def submitted(kingdee, *models):
    assert not await kingdee.errors("BatchSave", Model=models)
    numbers = [model["FBillNo"] for model in models]
    assert not await kingdee.errors("Submit", Numbers=numbers)
    return numbers


def purchase_return(**prices):
    line = {"FMATERIALID": ref("01.0025"), "FRMREALQTY": 4, "FSTOCKID": ref("CK001"), "FLot": ref("2603A")}
    header = {"FDate": "2026-03-02", "FStockOrgId": ref("100"), "FSupplierID": ref("VEN00001")}
    return header | {"FPURMRBFIN": {"FSettleCurrId": ref("PRE001")}, "FPURMRBENTRY": [line | prices]}


@pytest.mark.parametrize(("policy", "numbers"), [("refuse", ["X"]), ("accept", ["X", "X"])])
async def test_a_repeated_number(kingdee, sim, policy, numbers):
    sim.behaviour.repeated_number = policy
    await kingdee.call("BatchSave", Model=[outbound("X"), outbound("X")])
    assert column(sim, "number") == numbers


async def test_a_numbering_rule(kingdee, sim):
    sim.behaviour.numbering_rule_overrides = True
    assert (await kingdee.call("Save", Model=outbound("X")))["Number"] == "QTCK000001"


async def test_a_batch_is_not_atomic(kingdee, sim):
    status = await kingdee.status("BatchSave", Model=[outbound("A"), outbound("B", outbound_line(warehouse="?"))])
    assert status["Errors"] == [
        {"FieldName": "FStockId", "Message": "单据体“明细信息”第1行字段“仓库”是必填项", "DIndex": 1}
    ]
    assert (status["IsSuccess"], status["MsgCode"], column(sim, "number")) == (False, 11, ["A"])


@pytest.mark.parametrize(("fails_batch", "saved"), [(False, ["A"]), (True, [])])
async def test_an_exception_in_a_batch_on_an_old_server(kingdee, sim, fails_batch, saved):
    sim.behaviour.exception_fails_batch, sim.behaviour.old_replies = fails_batch, True
    status = await kingdee.status("BatchSave", Model=[outbound("A"), outbound("B", FDate="never")])
    assert column(sim, "number") == saved
    assert "MsgCode" not in status
    assert "DIndex" not in status["Errors"][0]


async def test_a_bad_material_costs_its_line_unless_references_are_verified(kingdee, sim):
    sim.disable("BD_MATERIAL", "01.0002")
    model = outbound("A", outbound_line(), outbound_line("01.0002"), FNoSuchKey=1)
    assert "【01.0002】不存在" in await kingdee.errors("Save", Model=model, IsVerifyBaseDataField="true")
    assert not await kingdee.errors("Save", Model=model)
    assert len(sim.bill(FORM, "A")["lines"]) == 1


async def test_a_line_dropped_for_no_reason(kingdee, sim):
    sim.behaviour.drop_line_in_next_saves = 1
    await kingdee.call("BatchSave", Model=[outbound(n, outbound_line(), outbound_line()) for n in "AB"])
    assert [len(lines) for lines in column(sim, "lines")] == [1, 2]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        (outbound_line("01.0025"), "“批号”是必填项"),
        (outbound_line(warehouse="CK002"), "仓位维度"),
        (outbound_line(warehouse="CK004"), "“仓库”是必填项"),  # another organization's
        (outbound_line("01.0005", FUnitID=ref("Box")), "换算关系"),
        (outbound_line(qty=0), "“数量”是必填项"),
        (outbound_line(FStockId="CK001"), "ResolveFiled"),
    ],
)
async def test_invalid_lines(kingdee, line, complaint):
    assert complaint in await kingdee.errors("Save", Model=outbound("A", line))


async def test_a_site_can_require_more(kingdee, sim):
    sim.behaviour.cost_item_required = True
    sim.add_field(FORM, "F_ABC_Origin", required=True)
    assert (await kingdee.errors("Save", Model=outbound())).count("必填项") == 2
    place = {"FSTOCKLOCID__FF100001": ref("A-01")}
    line = outbound_line(warehouse="CK002", FStockLocId=place, FCostItem=ref("CI001"))
    assert not await kingdee.errors("Save", Model=outbound("A", line, F_ABC_Origin="x"))
    assert await kingdee.query(FORM, "F_ABC_Origin,FStockLocId.FF100001.FNumber") == [["x", "A-01"]]


async def test_key_order(kingdee, sim):
    owner_first = outbound("A", {"FOwnerId": None} | outbound_line())
    status_first = outbound("B", {"FStockStatusId": ref("BLP")} | outbound_line())
    assert "多类别基础资料" in await kingdee.errors("BatchSave", Model=[owner_first, status_first])
    assert sim.bill(FORM, "B")["lines"][0]["stock_status"] == "KCZT01_SYS"
    sim.delete(FORM, "B")
    sim.behaviour.key_order_matters = False
    assert not await kingdee.errors("BatchSave", Model=[owner_first, status_first])
    assert sim.bill(FORM, "B")["lines"][0]["stock_status"] == "BLP"


@pytest.mark.parametrize(("delete", "quantities"), [(True, [5]), (False, [2, 5])])
async def test_an_update_and_the_lines_it_omits(kingdee, sim, delete, quantities):
    saved = await kingdee.call("Save", Model=outbound(), NeedReturnFields=["FEntity.FQty"])
    assert saved["NeedReturnData"] == [{"FEntity": [{"FQty": 2}]}]
    await kingdee.call("Save", Model={"FID": saved["Id"], "FEntity": [outbound_line(qty=5)]}, IsDeleteEntry=delete)
    assert [line["qty"] for line in sim.bill(FORM, saved["Id"])["lines"]] == quantities


async def test_purchase_return_prices(kingdee, sim):
    sim.behaviour.zero_price_needs_giveaway = True
    models = [
        purchase_return(FENTRYTAXRATE=13, FTAXPRICE=11.3),
        purchase_return(FENTRYTAXRATE=13, FPrice="20"),
        purchase_return(FGiveAway=True),
        purchase_return(FPrice=0),
    ]
    assert [e["DIndex"] for e in (await kingdee.status("BatchSave", "PUR_MRB", Model=models))["Errors"]] == [3]
    assert await kingdee.query("PUR_MRB", "FPrice,FTAXPRICE") == [
        [10, Decimal("11.3")],
        [20, Decimal("22.6")],
        [0, 0],
    ]


@pytest.mark.parametrize(("rolls_back", "statuses", "left"), [(False, ["C", "B"], 999_998), (True, ["B", "B"], 10**6)])
async def test_an_audit_with_one_bill_short_of_stock(kingdee, sim, rolls_back, statuses, left):
    sim.behaviour.audit_rolls_back_batch = rolls_back
    numbers = await submitted(kingdee, outbound("A"), outbound("B", outbound_line(qty=10**7)))
    assert "更新库存不成功" in await kingdee.errors("Audit", Numbers=numbers, InterationFlags="STK_InvCheckResult")
    assert (column(sim, "status"), sim.on_hand("01.0001", "CK001")) == (statuses, left)


async def test_the_negative_stock_warning_at_save(kingdee, sim):
    sim.behaviour.stock_moves_at = "save"
    sim.add_warehouse("CK9", org="100", allow_negative=True)
    first, second = (outbound(number, outbound_line(warehouse="CK9")) for number in "AB")
    assert "是否继续" in await kingdee.errors("Save", Model=first)
    assert not await kingdee.errors("Save", Model=first, InterationFlags="STK_InvCheckResult")
    sim.behaviour.ignore_flag_passes_stock_warning = True
    assert "是否继续" in await kingdee.errors("Save", Model=second, IgnoreInterationFlag=False)
    assert not await kingdee.errors("Save", Model=second)
    await kingdee.call("Delete", Numbers=["A"])
    assert sim.on_hand("01.0001", "CK9") == -2


async def test_a_closed_period_and_a_lock(kingdee, sim):
    numbers = await submitted(kingdee, outbound("A"))
    sim.lock(FORM, "A")
    assert "冲突" in await kingdee.errors("Audit", Numbers=numbers)
    sim.unlock(FORM, "A")
    sim.close_period("100", date(2026, 3, 2))
    assert "已关账" in await kingdee.errors("Audit", Numbers=numbers)
    assert "已关账" in await kingdee.errors("Save", Model=outbound("B"))


@pytest.mark.parametrize(
    ("workflow", "complaint", "status"),
    [("none", "", "C"), ("approves_at_submit", "已经审核", "C"), ("refuses_audit", "工作流", "B")],
)
async def test_workflows(kingdee, sim, workflow, complaint, status):
    sim.behaviour.workflow = workflow
    assert complaint in await kingdee.errors("Audit", Numbers=await submitted(kingdee, outbound()))
    assert column(sim, "status") == [status]


@pytest.mark.parametrize(("policy", "status"), [("A", "A"), ("D", "D"), ("absent", "B")])
async def test_cancel_assign(kingdee, sim, policy, status):
    sim.behaviour.cancel_assign = policy
    await kingdee.call("CancelAssign", Numbers=await submitted(kingdee, outbound()))
    assert column(sim, "status") == [status]


@pytest.mark.parametrize("flag", [False, True])
async def test_which_dates_move(kingdee, sim, clock, flag):
    sim.behaviour.submit_moves_modify_date = sim.behaviour.unaudit_empties_approve_date = flag
    bill_id = (await kingdee.call("Save", Model=outbound()))["Id"]
    clock.now += 60
    for operation in ("Submit", "Audit", "UnAudit"):
        assert not await kingdee.errors(operation, Ids=str(bill_id))
    bill = sim.bill(FORM, bill_id)
    assert (bill["modified"] > bill["created"], bill["approved"] is None) == (flag, flag)
