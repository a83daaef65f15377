"""Sources that change while they are read."""

import asyncio
import random

import pytest

from qsyncd.sandbox import Line
from tests.simulation.people import Clerk
from tests.support.scripts import named, on
from tests.support.site import STRATEGIES
from tests.support.truth import SALES_RETURN, TRANSFER, assert_exact
from tests.support.virtual import virtual

every_recipe = pytest.mark.parametrize("strategy", STRATEGIES)


async def clerk_for(site, strategy, **keys):
    await site.use(strategy, **keys)
    site.connections["jushuitan"] |= {"requests_per_second": 100, "requests_per_minute": 6000}
    site.box.unthrottle()
    return Clerk(site, strategy, random.Random(1))


@every_recipe
@pytest.mark.parametrize("same_second", [False, True])
@virtual
async def test_documents_are_edited_during_paging(site, strategy, same_second):
    clerk = await clerk_for(site, strategy)
    for index in range(463):
        clerk.add(site.ago(days=2, minutes=0 if same_second else index))
    clerk.vendor.intercept = lambda call: None if call.is_write else clerk.change("remark")
    await site.sync()
    clerk.vendor.intercept = None
    assert await site.sync() == {"delivered": 463}
    assert_exact(site)


@every_recipe
@virtual
async def test_a_document_surfaces_90_seconds_after_its_timestamp(site, strategy):
    clerk = await clerk_for(site, strategy, poll="* * * * *")
    clerk.add()
    await site.daemon()
    # Long enough for Jushuitan's cursor to be in use.
    await asyncio.sleep(1500)
    clerk.add(late=True)
    clerk.add()
    await asyncio.sleep(300)
    assert await site.counts() == {"delivered": 3}


@virtual
async def test_jushuitans_cursor_starts_from_a_window_and_then_makes_the_only_query(site):
    site.retailer.other_outbound(at=site.ago(days=400))
    site.retailer.history(days=5)
    await site.use("other_outbound")
    await site.daemon()
    await asyncio.sleep(3600)
    assert min(call.args["start_ts"] for call in site.jushuitan.calls if "start_ts" in call.args) > 1
    site.jushuitan.calls.clear()
    site.jushuitan.void(site.retailer.other_outbound())
    await asyncio.sleep(1800)
    site.jushuitan.calls.clear()
    await asyncio.sleep(1500)
    assert ["start_ts" in call.args for call in named(site.jushuitan, "other_query")] == [True] * 5


@pytest.mark.parametrize("strategy", ["sales_returns", "transfers"])
@virtual
async def test_a_bill_is_approved_hours_after_its_last_edit(site, strategy):
    clerk = await clerk_for(site, strategy)
    clerk.add(draft=True)
    await site.daemon()
    await asyncio.sleep(5 * 3600)
    clerk.confirm()
    await asyncio.sleep(400)
    assert await site.counts() == {"delivered": 1}
    assert_exact(site)


@virtual
async def test_a_bill_of_2100_lines_is_whole_though_it_is_edited_between_its_pages(site):
    lines = [Line("01.0001", index + 1, to_warehouse="CK002") for index in range(2100)]
    site.retailer.transfer_out(at=site.ago(days=1))
    number = site.kingdee.add_bill(TRANSFER, lines, warehouse="CK001", at=site.ago(days=1))
    site.retailer.transfer_out(at=site.ago(days=1))
    site.kingdee.intercept = on(
        "ExecuteBillQuery",
        lambda: site.kingdee.edit(TRANSFER, number, remove_line=5),
        when=lambda call: call.args["data"]["StartRow"] > 0,
    )
    await site.use("transfers")
    assert await site.sync() == {"delivered": 3}
    assert len(site.kingdee.bill(TRANSFER, number)["lines"]) == 2099
    assert_exact(site)


@virtual
async def test_a_return_of_2100_skus_becomes_three_uploads_in_line_order(site):
    codes = [f"N{index}" for index in range(2100)]
    for code in codes:
        site.kingdee.add_material(code, code)
        site.jushuitan.add_sku(code)
    number = site.kingdee.add_bill(
        SALES_RETURN, [Line(code, 1) for code in codes], warehouse="CK001", customer="CUST0001"
    )
    await site.use("sales_returns")
    await site.map("items", *({"system": "jushuitan", "code": code, "kingdee": code, "unit": "Pcs"} for code in codes))
    assert await site.sync() == {"delivered": 1}
    uploads = {one["so_id"]: [item["sku_id"] for item in one["items"]] for one in site.jushuitan.uploads()}
    assert uploads == {number: codes[:1000], f"{number}-2": codes[1000:2000], f"{number}-3": codes[2000:]}


@virtual
async def test_a_restart_after_40_days_down(site):
    site.retailer.history(days=2)
    await site.use()
    daemon = await site.daemon()
    await asyncio.sleep(1800)
    await daemon.stop()
    await asyncio.sleep(41 * 86400)
    site.retailer.history(days=40, per_day=1)
    await site.daemon()
    await asyncio.sleep(900)
    assert_exact(site)


@every_recipe
@pytest.mark.parametrize("step", [-86400, -3600, 3600, 86400])
@virtual
async def test_the_clock_is_wrong_for_a_while(site, strategy, step):
    clerk = await clerk_for(site, strategy, drain="2-59/5 * * * *")
    site.kingdee.limits.clock_skew = None
    await site.daemon()
    for error in (0, step, 0):
        asyncio.get_running_loop().host_clock_error = error
        for _ in range(3):
            clerk.add()
            await asyncio.sleep(1000)
    assert await site.counts() == {"delivered": 9}
    assert_exact(site)


@pytest.mark.parametrize("strategy", ["other_outbound", "purchase_returns"])
@virtual
async def test_a_plain_query_hides_sites_and_statuses(site, strategy):
    site.jushuitan.behaviour.status_omitted = "confirmed"
    site.jushuitan.behaviour.site_omitted = "main"
    clerk = await clerk_for(site, strategy)
    for _ in range(12):
        clerk.add(site.ago(days=3))
    site.jushuitan.set_status(clerk.live[0], "Archive", at=site.ago(days=2))
    assert await site.sync() == {"delivered": 12}
    assert {site.jushuitan.document(number)["wms_co_id"] for number in clerk.live} == {20001, 20002}
    for number in clerk.live:
        site.jushuitan.void(number)
    assert await site.sync() == {"conflict": 12}


@virtual
async def test_a_form_lacks_the_keys_that_no_source_confirms(site):
    absent = {"FModifyDate", "FApproveDate", "FCancelStatus", "FBaseQty", "FNOTE", "FEntryNote"}
    site.kingdee.behaviour.missing_keys = {TRANSFER: absent}
    site.retailer.history(days=4)
    await site.use("transfers")
    assert await site.sync() == {"delivered": 12}
    assert_exact(site)
