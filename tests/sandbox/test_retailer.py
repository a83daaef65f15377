import asyncio
from random import Random

import pytest

from qsyncd.sandbox import Sandbox
from qsyncd.sandbox.retailer import Retailer
from tests.sandbox.clients import outbound, outbound_line, ref


def test_history_has_every_variety(box, retailer):
    retailer.history(days=5)
    returns = box.kingdee.bills("SAL_RETURNSTOCK")
    lines = [line for bill in returns for line in bill["lines"]]
    assert {line["row_type"] for line in lines} == {"Standard", "Service", "Parent", "Son"}
    assert {line["unit"] for line in lines} == {"Pcs", "Box"}
    assert any(len({line["warehouse"] for line in bill["lines"]}) == 2 for bill in returns)
    assert {bill["status"] for bill in box.kingdee.bills("STK_TRANSFEROUT")} == set("ZABCD")
    assert {d["status"] for d in box.jushuitan.documents()} == {"Confirmed", "WaitConfirm", "Cancelled"}
    items = [item for document in box.jushuitan.purchase_returns() for item in document["items"]]
    assert {(item["tax_rate"], item["cost_price"] > 0) for item in items} == {
        (13, True),
        (None, True),
        (None, False),
    }
    assert {order["status"] for order in box.wangdiantong.stockins()} == {10, 30, 80}


def test_a_seed_fixes_the_history(clock):
    def history(seed):
        box = Sandbox(clock=clock)
        Retailer(box, seed).history(days=2)
        return box.jushuitan.documents(), box.kingdee.bills("SAL_RETURNSTOCK")

    assert history(1) == history(1) != history(2)


@pytest.mark.parametrize("seed", range(8))
async def test_outbound_documents_map_to_bills_that_any_drawn_kingdee_approves(box, retailer, kingdee, seed):
    box.randomize(Random(seed))
    retailer.history(days=5)
    tables = {
        name: {row["code"]: row for row in retailer.mappings()[name] if row["system"] == "jushuitan"}
        for name in ("items", "warehouses")
    }

    def model(document):
        store = tables["warehouses"][f"{document['wms_co_id']}/{document['wh_id']}"]
        place = {"FSTOCKLOCID__FF100001": ref(store["location"])} if store["location"] else None
        lines = [
            outbound_line(tables["items"][item["sku_id"]]["kingdee"], item["qty"], store["kingdee"])
            | {"FStockLocId": place, "FLot": ref("".join(item["lots"]))}
            | {"FStockStatusId": ref(store["stock_status"]), "FCostItem": ref(store["cost_item"])}
            for item in document["items"]
        ]
        return outbound(str(document["io_id"]), *lines, FStockOrgId=ref(store["org"]))

    models = [model(document) for document in box.jushuitan.documents()]
    assert not await kingdee.errors("BatchSave", Model=models, IsVerifyBaseDataField=True)
    for operation in ("Submit", "Audit"):
        await kingdee.call(operation, Numbers=[model["FBillNo"] for model in models])
    assert await kingdee.query("STK_MisDelivery", "FDocumentStatus") == [["C"]] * 15


async def test_trade_goes_on_until_cancelled(box, retailer):
    trading = asyncio.create_task(retailer.trade(every=0))
    for _ in range(11):
        await asyncio.sleep(0)
    trading.cancel()
    assert len(box.kingdee.bills("STK_TRANSFEROUT")) == len(box.wangdiantong.stockins()) == 2
