"""Each holds only itself, with a reason in plain words."""

import asyncio
import shutil

import pytest

from qsyncd.sandbox import Line, faults
from tests.support.scripts import on
from tests.support.targets import IntoJushuitan, IntoKingdee, both_targets
from tests.support.truth import PURCHASE_RETURN, SALES_RETURN, actual, assert_exact
from tests.support.virtual import virtual


async def held(site, number, state, *phrases):
    """Sync with three good documents beside it."""
    for _ in range(3):
        (IntoJushuitan if "sales_returns" in site.strategies else IntoKingdee)(site, "kingdee").add()
    assert await site.sync() == {"delivered": 3, state: 1}
    reason = (await site.document(number))["reason"]
    assert [phrase for phrase in phrases if phrase not in reason] == [], reason


async def unmap(site, sku):
    await site.map("items", {"system": "jushuitan", "code": sku, "kingdee": ""})


@both_targets
@virtual
async def test_an_unmapped_item_goes_by_itself_when_the_mapping_arrives(site, target):
    flow = await target(site)
    await unmap(site, "1e5")
    number = flow.add("CUP-RED", "1e5")
    await held(site, number, "waiting", "Line 2: The items table has no")
    await site.daemon()
    await site.map_all(site.retailer.mappings())
    await asyncio.sleep(30)
    assert_exact(site)


@virtual
async def test_kingdee_refuses_an_item_and_the_corrected_mapping_applies_on_retry(site):
    number = site.jushuitan.add_document([Line("CUP-RED", 1), Line("NEW", 1)])
    await site.use("other_outbound")
    await site.map("items", {"system": "jushuitan", "code": "NEW", "kingdee": "O'NEIL", "unit": "Pcs"})
    await held(site, number, "dead", "Kingdee does not know a code", "【O'NEIL】不存在")
    await site.map("items", {"system": "jushuitan", "code": "NEW", "kingdee": "01.0002"})
    await site.decide("retry", number)
    assert await site.sync() == {"delivered": 4}


@virtual
async def test_jushuitan_refuses_an_item_and_is_not_asked_again(site):
    site.kingdee.add_material("NEW", "新品")
    number = site.kingdee.add_bill(SALES_RETURN, [Line("NEW", 1)], warehouse="CK001", customer="CUST0001")
    await site.use("sales_returns")
    await site.map("items", {"system": "jushuitan", "code": "SKU-404", "kingdee": "NEW", "unit": "Pcs"})
    await held(site, number, "dead", "Jushuitan does not know a SKU", "[SKU-404]")
    writes = len(site.writes())
    async with asyncio.timeout(60):
        assert (await site.sync(), len(site.writes())) == ({"delivered": 3, "dead": 1}, writes)


@pytest.mark.parametrize("stops", ["save", "audit"])
@virtual
async def test_a_closed_period_is_never_dodged(site, stops):
    site.kingdee.behaviour.closed_period_stops = stops
    site.kingdee.close_period("100", site.ago(days=5).date())
    number = site.jushuitan.add_document([Line("CUP-RED", 1)], at=site.ago(days=9))
    await site.use("other_outbound")
    await held(site, number, "dead", "closed period", "已关账")


@pytest.mark.parametrize("moves_at", ["save", "audit"])
@virtual
async def test_too_little_stock_waits_without_attempts_and_goes_when_it_arrives(site, moves_at):
    site.kingdee.behaviour.stock_moves_at = moves_at
    number = site.jushuitan.add_document([Line("CUP-RED", 10**9)])
    await site.use("other_outbound", options={"check_stock": False})
    await held(site, number, "waiting", "too little stock", "更新库存")
    await site.daemon()
    await asyncio.sleep(86400)
    site.kingdee.add_stock("01.0001", "CK001", 10**9)
    await asyncio.sleep(1000)
    assert await site.counts() == {"delivered": 4}
    assert_exact(site)


@virtual
async def test_one_sync_posts_the_outbound_that_another_strategys_inbound_supplies(site):
    site.jushuitan.add_document([Line("CUP-RED", 10**9)])
    site.wangdiantong.add_stockin([Line("CUP-RED", 10**9)], warehouse="WH01")
    site.wangdiantong.latency = 50
    await site.use("other_outbound", "other_inbound")
    assert await site.sync() == {"delivered": 2}


@pytest.mark.parametrize(("allowed", "state"), [(False, "waiting"), (True, "delivered")])
@virtual
async def test_negative_stock_is_opt_in(site, allowed, state):
    site.kingdee.behaviour.ignore_flag_passes_stock_warning = True
    site.kingdee.add_warehouse("CK009", "负库存仓", org="100", allow_negative=True)
    site.jushuitan.add_document([Line("CUP-RED", 1)])
    await site.use("other_outbound", options={"allow_negative_stock": allowed})
    await site.map("warehouses", {"system": "jushuitan", "code": "20001/1", "kingdee": "CK009"})
    assert await site.sync() == {state: 1}


@virtual
async def test_half_a_piece(site):
    number = site.kingdee.add_bill(SALES_RETURN, [Line("01.0001", "2.5")], warehouse="CK001", customer="CUST0001")
    await site.use("sales_returns")
    await held(site, number, "dead", "is 2.5 pieces, and Jushuitan takes only whole pieces")
    site.kingdee.edit(SALES_RETURN, number, qty={0: 3})
    assert await site.sync() == {"delivered": 4}


@virtual
async def test_no_organization_is_assumed(site):
    number = site.jushuitan.add_document([Line("CUP-RED", 1), Line("0017", 1)], category=6)
    await site.use("other_outbound")
    await site.map("warehouses", {"system": "jushuitan", "code": "20001/6", "kingdee": "CK001"})
    await held(site, number, "waiting", "has no org", "has no department")
    assert len((await site.document(number))["reasons"]) == 2


@virtual
async def test_a_return_with_a_tax_rate_waits_for_the_option(site):
    taxed = site.jushuitan.add_purchase_return(
        [Line("CUP-RED", 1, tax_rate=13), Line("0017", 1, tax_rate=0), Line("1e5", 1, tax_rate="0.5")], supplier=301
    )
    site.retailer.purchase_return(pricing="untaxed")
    await site.use("purchase_returns", options={})
    assert await site.sync() == {"delivered": 1, "waiting": 1}
    assert "prices_include_tax" in (await site.document(taxed))["reason"]
    site.strategies["purchase_returns"]["options"] = {"prices_include_tax": False}
    assert await site.sync() == {"delivered": 2}
    assert [line["tax_rate"] for line in site.kingdee.bill(PURCHASE_RETURN, f"JST-{taxed}")["lines"]] == [13, 0, 0.5]


@both_targets
@pytest.mark.parametrize("fault", [faults.InternalError(), faults.HttpStatus(500), faults.Hang(10**6)], ids=repr)
@virtual
async def test_a_document_that_breaks_every_call_runs_out_of_attempts_alone(site, target, fault):
    flow = await target(site)
    site.box.unthrottle()
    number = flow.add("1e5", "POT-TEA", "PAN-28", remark="poison")
    flow.simulator.intercept = on(flow.creates, fault, times=None, when=lambda call: "poison" in str(call.args))
    await held(site, number, "dead", "It failed 8 times", "unanswered")


@both_targets
@virtual
async def test_split_posts_the_good_lines_now_and_the_rest_as_a_further_part(site, target):
    flow = await target(site, on_bad_line="split")
    await unmap(site, "0017")
    number = flow.add("0017", "CUP-RED", "1e5")

    def parts():
        return [
            (name.removeprefix("JST-"), approved, len(content[3]))
            for name, approved, content in actual(site, flow.strategy)
        ]

    assert (await site.sync(), parts()) == ({"waiting": 1}, [(f"{number}", True, 2)])
    await site.map_all(site.retailer.mappings())
    whole = [(f"{number}", True, 2), (f"{number}-2", True, 1)]
    assert (await site.sync(), parts()) == ({"delivered": 1}, whole)

    shutil.rmtree(site.folder / "state")
    await site.map_all(site.retailer.mappings())
    assert (await site.sync(), parts()) == ({"delivered": 1}, whole)
    flow.edit(number, add_line=Line("01.0009" if flow.strategy == "sales_returns" else "POT-TEA", 1))
    assert (await site.sync(), parts()) == ({"conflict": 1}, whole)


@virtual
async def test_a_number_with_a_quote_stays_text_in_a_filter(site):
    site.wangdiantong.add_stockin([Line("CUP-RED", 1)], warehouse="WH01", number="RK') or ('1'='1")
    site.retailer.other_inbound()
    await site.use("other_inbound")
    assert await site.sync() == {"delivered": 2}
    assert_exact(site)
