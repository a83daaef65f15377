"""What happens to a document after it was posted, and to one from before `start`."""

import asyncio
import random

import pytest

from qsyncd.sandbox import Line
from tests.simulation.people import Clerk
from tests.support.site import STRATEGIES
from tests.support.targets import both_targets
from tests.support.truth import OUTBOUND, SALES_RETURN, TRANSFER, actual, assert_exact
from tests.support.virtual import virtual

POSTING = [name for name in STRATEGIES if name != "transfers"]


async def posted(site, strategy):
    clerk = Clerk(site, strategy, random.Random(1))
    clerk.add(site.ago(days=20))
    # Without it, a deletion would leave the form looking as it does when permission is lost.
    Clerk(site, strategy, random.Random(1)).add(site.ago(days=200))
    await site.use(strategy)
    assert await site.sync() == {"delivered": 1}
    await asyncio.sleep(86400)
    return clerk


@pytest.mark.parametrize("strategy", POSTING)
@pytest.mark.parametrize("change", ["void", "withdraw", "quantity", "line", "delete", "remark"])
@virtual
async def test_the_books_are_never_touched(site, strategy, change):
    clerk = await posted(site, strategy)
    writes = len(site.writes())
    clerk.change(change)
    assert await site.sync() == {"delivered" if change == "remark" else "conflict": 1}
    assert len(site.writes()) == writes


@pytest.mark.parametrize("change", ["void", "withdraw", "quantity", "line", "delete", "remark"])
@virtual
async def test_sql_follows(site, change):
    (await posted(site, "transfers")).change(change)
    assert await site.sync() == {"skipped" if change == "delete" else "delivered": 1}
    site.kingdee.delete(TRANSFER, site.kingdee.bills(TRANSFER)[-1]["id"])
    assert_exact(site)


@both_targets
@virtual
async def test_a_conflict_shows_the_difference_and_clears_when_they_agree(site, target):
    flow = await target(site)
    number = flow.add("CUP-RED")
    await site.sync()
    flow.edit(number, qty={0: 5})
    await site.sync()
    assert "the source has 5, the target 2" in (await site.document(number))["reason"]
    flow.edit(number, qty={0: 2})
    assert await site.sync() == {"delivered": 1}


@virtual
async def test_a_conflict_clears_when_a_person_mends_the_bill(site):
    number = site.jushuitan.add_document([Line("CUP-RED", 2)])
    await site.use("other_outbound")
    await site.sync()
    site.jushuitan.edit(number, qty={0: 5})
    await site.sync()
    site.kingdee.edit(OUTBOUND, f"JST-{number}", qty={0: 5})
    assert await site.sync() == {"delivered": 1}
    site.jushuitan.edit(number, remark="harmless")
    assert await site.sync() == {"delivered": 1}


@both_targets
@virtual
async def test_an_accepted_conflict_stays_accepted_until_the_content_changes_again(site, target):
    flow = await target(site)
    number = flow.add()
    await site.sync()
    flow.edit(number, qty={0: 5})
    await site.sync()
    await site.decide("accept", number, note="corrected next month")
    flow.edit(number, remark="harmless")
    assert await site.sync() == {"delivered": 1}
    assert "corrected next month" in (await site.document(number))["reason"]
    flow.edit(number, qty={0: 6})
    assert await site.sync() == {"conflict": 1}


@both_targets
@virtual
async def test_a_bill_that_a_person_removed_is_sent_again_only_when_told(site, target):
    flow = await target(site)
    number = flow.add()
    await site.sync()
    flow.remove_from_target()
    flow.edit(number, qty={0: 5})
    assert await site.sync() == {"conflict": 1}
    await site.decide("retry", number)
    assert (await site.sync(), actual(site, flow.strategy)) == ({"conflict": 1}, [])
    for _ in range(2):
        await site.decide("repost", number)
        assert await site.sync() == {"delivered": 1}
        assert_exact(site)


@both_targets
@virtual
async def test_a_void_on_both_sides_is_no_conflict(site, target):
    flow = await target(site)
    number = flow.add()
    await site.sync()
    flow.void(number)
    assert await site.sync() == {"conflict": 1}
    flow.remove_from_target()
    assert await site.sync() == {"skipped": 1}


@virtual
async def test_a_document_voided_before_delivery_goes_when_it_takes_effect_again(site):
    number = site.retailer.other_outbound()
    await site.use("other_outbound", mapped=False)
    assert await site.sync() == {"waiting": 1}
    site.jushuitan.void(number)
    await site.map_all(site.retailer.mappings())
    assert await site.sync() == {"skipped": 1}
    site.jushuitan.confirm(number)
    assert await site.sync() == {"delivered": 1}


@both_targets
@virtual
async def test_a_persons_skip_outlasts_a_change(site, target):
    flow = await target(site, mapped=False)
    number = flow.add()
    await site.sync()
    await site.decide("skip", number)
    await site.map_all(site.retailer.mappings())
    flow.edit(number, qty={0: 5})
    assert (await site.sync(), site.writes()) == ({"skipped": 1}, [])


@both_targets
@virtual
async def test_a_changed_mapping_does_not_make_a_harmless_edit_a_conflict(site, target):
    flow = await target(site)
    number = flow.add("CUP-RED")
    await site.sync()
    await site.map("items", {"system": "jushuitan", "code": "CUP-RED", "kingdee": "01.0009"})
    flow.edit(number, remark="harmless")
    assert await site.sync() == {"delivered": 1}


@pytest.mark.parametrize("strategy", STRATEGIES)
@virtual
async def test_an_edit_does_not_bring_in_a_document_from_before_start(site, strategy):
    clerk = Clerk(site, strategy, random.Random(1))
    clerk.add(site.ago(days=42))
    clerk.change("quantity")
    await site.use(strategy)
    assert await site.sync() == {}
    assert (await site.document(clerk.live[0]))["reason"] == "It took effect before `start`."


@virtual
async def test_nor_does_approving_it_again(site):
    number = site.retailer.sales_return(at=site.ago(days=50))
    await site.use("sales_returns")
    await site.sync()
    site.kingdee.unaudit(SALES_RETURN, number)
    site.kingdee.edit(SALES_RETURN, number, qty={0: 4})
    await site.sync()
    site.kingdee.audit(SALES_RETURN, number)
    assert (await site.sync(), site.writes()) == ({}, [])


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("minutes_before", [5, 5000])
@virtual
async def test_a_draft_from_before_start_goes_when_it_is_confirmed(site, strategy, minutes_before):
    site.jushuitan.behaviour.io_date_moves_at_confirmation = False
    clerk = Clerk(site, strategy, random.Random(1))
    clerk.add(site.ago(days=41, minutes=minutes_before), draft=True)
    await site.use(strategy)
    await site.sync()
    clerk.confirm()
    assert await site.sync() == {"delivered": 1}
    assert_exact(site)


@pytest.mark.parametrize("bills", [1, 3, 30])
@virtual
async def test_lost_permission_empties_no_table_and_passes_nothing_over(site, bills):
    for _ in range(bills):
        site.retailer.transfer_out()
    await site.use("transfers")
    await site.sync()
    site.kingdee.behaviour.no_data_permission = True
    site.retailer.transfer_out()
    for _ in range(3):
        await asyncio.sleep(3600)
        assert await site.sync() == {"conflict": bills}
    assert len(site.table("stock_transfer_out")) == bills
    site.kingdee.behaviour.no_data_permission = False
    assert await site.sync() == {"delivered": bills + 1}


@virtual
async def test_a_mass_deletion_is_followed_once_a_person_confirms_it(site):
    numbers = [site.retailer.transfer_out() for _ in range(20)]
    await site.use("transfers")
    await site.sync()
    for number in numbers[:15]:
        site.kingdee.delete(TRANSFER, number)
    assert await site.sync() == {"delivered": 5, "conflict": 15}
    for number in numbers[:15]:
        await site.decide("retry", number)
    assert await site.sync() == {"delivered": 5, "skipped": 15}
    assert_exact(site)


@virtual
async def test_what_qsyncd_wrote_does_not_echo(site):
    site.retailer.sales_return(shape="plain")
    site.retailer.other_outbound()
    await site.use("sales_returns")
    await site.use("other_outbound", eligible={"when": True})
    site.strategies["back_again"] = site.strategies["sales_returns"] | {
        "read": {"form": OUTBOUND, "header": {"customer": "FCustId"}, "line": {"qty": "FQty", "note": "FEntryNote"}}
    }
    for _ in range(3):
        assert await site.sync() == {"delivered": 2}


@virtual
async def test_a_void_while_the_target_hides_its_bills_is_a_conflict_once_they_show(site):
    clerk = await posted(site, "other_outbound")
    site.kingdee.behaviour.no_data_permission = True
    clerk.change("void")
    await site.sync()
    site.kingdee.behaviour.no_data_permission = False
    assert await site.sync() == {"conflict": 1}


@virtual
async def test_a_forms_only_bill_counts_as_deleted_once_the_form_shows_another(site):
    number = site.retailer.transfer_out()
    await site.use("transfers")
    await site.sync()
    site.kingdee.delete(TRANSFER, number)
    assert await site.sync() == {"conflict": 1}
    site.retailer.transfer_out()
    assert await site.sync() == {"skipped": 1, "delivered": 1}
    assert_exact(site)


@virtual
async def test_a_number_that_jushuitan_will_not_use_again_is_named_as_the_cause(site):
    site.jushuitan.behaviour.repeated_external_id = "return_first"
    number = site.retailer.sales_return(shape="plain")
    await site.use("sales_returns")
    await site.sync()
    site.jushuitan.void(site.jushuitan.uploads()[0]["io_id"])
    await site.decide("repost", number)
    assert await site.sync() == {"conflict": 1}
    assert "key the document in by hand" in (await site.document(number))["reason"]
