"""The vendor's own client against the simulator."""

import asyncio
import json

import pytest
from k3cloud_webapi_sdk.main import K3CloudApiSdk

from qsyncd.sandbox import Sandbox, faults
from qsyncd.sandbox.retailer import Retailer
from tests.sandbox.clients import outbound

FORM = "STK_MisDelivery"


@pytest.fixture
async def sim():
    async with Sandbox() as box:  # on the real clock, which the SDK signs with
        Retailer(box)
        yield box.kingdee


@pytest.fixture
def call(sim, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    account, sdk = sim.account, K3CloudApiSdk(sim.url, timeout=10)
    sdk.InitConfig(account.acct_id, account.username, account.app_id, account.app_secret, sim.url)

    async def call(operation, *arguments):
        return json.loads(await asyncio.to_thread(getattr(sdk, operation), *arguments))

    return call


async def test_a_bill_from_save_to_delete(sim, call):
    async def statuses():
        data = {"FormId": FORM, "FieldKeys": "FBillNo,FDocumentStatus", "OrderString": "FID ASC"}
        return dict(await call("ExecuteBillQuery", data))

    saved = (await call("Save", FORM, {"Model": outbound("A")}))["Result"]
    await call("BatchSave", FORM, {"Model": [outbound("B"), outbound("C")]})
    assert await statuses() == {"A": "A", "B": "A", "C": "A"}

    await call("Submit", FORM, {"Numbers": ["A", "B"]})
    await call("Audit", FORM, {"Ids": str(saved["Id"])})
    assert await statuses() == {"A": "C", "B": "B", "C": "A"}
    assert sim.on_hand("01.0001", "CK001") == 999_998

    viewed = (await call("View", FORM, {"Number": "A"}))["Result"]["Result"]
    assert (viewed["BillNo"], viewed["BillEntry"][0]["Qty"]) == ("A", 2)

    await call("UnAudit", FORM, {"Numbers": ["A"]})
    await call("CancelAssign", FORM, {"Numbers": ["B"]})
    assert await statuses() == {"A": "D", "B": "A", "C": "A"}

    await call("Delete", FORM, {"Numbers": ["A", "C"]})
    assert await statuses() == {"B": "A"}
    assert sim.on_hand("01.0001", "CK001") == 1_000_000


async def test_a_rotated_secret_is_refused(sim, call):
    sim.rotate_secret()
    [[error]] = await call("ExecuteBillQuery", {"FormId": FORM, "FieldKeys": "FID"})
    assert error["Result"]["ResponseStatus"]["MsgCode"] == 1


async def test_the_sdk_recognises_an_internal_error(sim, call):
    sim.intercept = lambda _: faults.InternalError()
    with pytest.raises(RuntimeError, match="response_error"):
        await call("Save", FORM, {"Model": outbound()})
