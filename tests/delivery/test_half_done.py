"""Bills that stop between Save and Audit."""

import asyncio

import pytest

from qsyncd.sandbox import Line, faults
from tests.support.scripts import named, on
from tests.support.truth import OUTBOUND, assert_exact
from tests.support.virtual import virtual


def statuses(site):
    return [bill["status"] for bill in site.kingdee.bills(OUTBOUND)]


async def stopped_before(site, step):
    """A document whose bill is left just before this step, by an outage."""
    number = site.jushuitan.add_document([Line("CUP-RED", 2), Line("0017", 3)])
    site.kingdee.intercept = on(step, faults.HttpStatus(503), times=None)
    await site.use("other_outbound")
    assert (await site.perform("sync", names=[]))["strategies"]["other_outbound"]["error"]
    site.kingdee.intercept = None
    assert statuses(site) == [{"Submit": "A", "Audit": "B"}[step]]
    return number


before_each_step = pytest.mark.parametrize("step", ["Submit", "Audit"])


@before_each_step
@virtual
async def test_it_resumes(site, step):
    await stopped_before(site, step)
    assert await site.sync() == {"delivered": 1}
    assert_exact(site)
    assert len(named(site.kingdee, "Save")) == 1


@before_each_step
@virtual
async def test_a_void_takes_the_bill_back(site, step):
    site.jushuitan.void(await stopped_before(site, step))
    assert await site.sync() == {"skipped": 1}
    assert statuses(site) == []


@before_each_step
@virtual
async def test_a_change_rewrites_the_bill(site, step):
    site.jushuitan.edit(await stopped_before(site, step), remove_line=0)
    assert await site.sync() == {"delivered": 1}
    assert_exact(site)


@virtual
async def test_a_bill_that_a_person_has_edited_is_left_alone(site):
    number = await stopped_before(site, "Submit")
    site.kingdee.edit(OUTBOUND, f"JST-{number}", remark="checked by Li")
    site.jushuitan.void(number)
    assert await site.sync() == {"conflict": 1}
    assert statuses(site) == ["A"]


@virtual
async def test_a_bill_that_cannot_be_withdrawn_is_a_conflict_and_is_not_approved(site):
    site.kingdee.behaviour.cancel_assign = "absent"
    number = await stopped_before(site, "Audit")
    site.jushuitan.void(number)
    assert await site.sync() == {"conflict": 1}
    assert statuses(site) == ["B"]
    site.kingdee.delete(OUTBOUND, f"JST-{number}")
    assert await site.sync() == {"skipped": 1}


@virtual
async def test_a_void_that_is_read_between_save_and_audit_stops_the_approval(site):
    number = site.retailer.other_outbound()
    site.kingdee.intercept = on("Save", lambda: site.jushuitan.void(number) or faults.Hang(100))
    await site.use("other_outbound", poll="* * * * *")
    await site.daemon()
    await asyncio.sleep(900)
    assert (await site.counts(), statuses(site), named(site.kingdee, "Audit")) == ({"skipped": 1}, [], [])


@pytest.mark.parametrize("old_replies", [False, True])
@pytest.mark.parametrize("whole_batch", [False, True])
@virtual
async def test_part_of_a_batch_fails(site, old_replies, whole_batch):
    behaviour = site.kingdee.behaviour
    behaviour.old_replies, behaviour.repeated_number = old_replies, "accept"
    behaviour.exception_fails_batch = behaviour.audit_rolls_back_batch = whole_batch
    numbers = [site.jushuitan.add_document([Line("CUP-RED", 10**9 if index == 2 else 1)]) for index in range(9)]
    behaviour.exception_on_numbers = {f"JST-{numbers[5]}"}
    await site.use("other_outbound", options={"check_stock": False})
    assert await site.sync() == {"delivered": 7, "waiting": 1, "dead": 1}
    assert sorted(statuses(site)) == ["B", *"C" * 7]


@virtual
async def test_a_dropped_line_is_never_approved(site):
    site.kingdee.behaviour.drop_line_in_next_saves = 2
    site.jushuitan.add_document([Line("CUP-RED", 2), Line("0017", 3)])
    await site.use("other_outbound")
    assert await site.sync() == {"delivered": 1}
    assert_exact(site)
    assert [len(named(site.kingdee, step)) for step in ("Save", "Submit")] == [3, 1]


@virtual
async def test_a_line_that_is_always_dropped_is_named(site):
    site.kingdee.behaviour.drop_line_in_next_saves = 99
    number = site.jushuitan.add_document([Line("CUP-RED", 2), Line("0017", 3)])
    await site.use("other_outbound")
    assert await site.sync() == {"dead": 1}
    assert "01.0004 / Pcs / CK001: the source has 3, the target no line" in (await site.document(number))["reason"]
    assert (statuses(site), len(named(site.kingdee, "Save"))) == ([], 8)


@pytest.mark.parametrize(("seconds", "state"), [(600, "delivered"), (86400, "dead")])
@virtual
async def test_a_locked_bill_is_tried_again_with_a_cap(site, seconds, state):
    number = await stopped_before(site, "Submit")
    site.kingdee.lock(OUTBOUND, f"JST-{number}")
    asyncio.get_running_loop().call_later(seconds, site.kingdee.unlock, OUTBOUND, f"JST-{number}")
    assert await site.sync() == {state: 1}
    assert ("Someone has the bill open" in (await site.document(number))["reason"]) == (state == "dead")


@pytest.mark.parametrize(("final_status", "status"), [("saved", "A"), ("submitted", "B")])
@virtual
async def test_it_stops_at_the_final_status(site, final_status, status):
    site.kingdee.behaviour.workflow = "refuses_audit"
    site.retailer.other_outbound()
    await site.use("other_outbound", options={"final_status": final_status})
    assert (await site.sync(), statuses(site)) == ({"delivered": 1}, [status])


@virtual
async def test_a_workflow_is_named_as_the_cause(site):
    site.kingdee.behaviour.workflow = "refuses_audit"
    number = site.retailer.other_outbound()
    await site.use("other_outbound")
    assert await site.sync() == {"dead": 1}
    assert 'final_status = "submitted"' in (await site.document(number))["reason"]


@pytest.mark.parametrize("change", [{"qty": {0: 99}}, {"remove_line": 1}, {"remark": "mine now"}], ids=str)
@virtual
async def test_a_persons_edit_before_the_first_read_back_is_respected(site, change):
    number = site.jushuitan.add_document([Line("CUP-RED", 2), Line("0017", 3)])
    site.kingdee.intercept = on("Save", lambda: setattr(site.kingdee, "down", True))
    await site.use("other_outbound")
    await site.daemon()
    await asyncio.sleep(400)
    site.kingdee.edit(OUTBOUND, f"JST-{number}", **change)
    site.jushuitan.edit(number, qty={0: 5})
    await asyncio.sleep(400)
    site.kingdee.down = False
    await asyncio.sleep(900)
    assert (await site.counts(), statuses(site), named(site.kingdee, "Delete")) == ({"conflict": 1}, ["A"], [])


@virtual
async def test_a_bill_that_was_never_read_back_is_still_ours_to_rewrite(site):
    number = site.retailer.other_outbound()
    site.kingdee.intercept = on("Save", lambda: setattr(site.kingdee, "down", True))
    await site.use("other_outbound")
    await site.perform("sync", names=[])
    site.kingdee.down = False
    site.jushuitan.edit(number, qty={0: 55})
    assert await site.sync() == {"delivered": 1}
    assert_exact(site)


@virtual
async def test_a_line_is_dropped_and_the_reply_is_lost(site):
    site.kingdee.behaviour.drop_line_in_next_saves = 1
    site.kingdee.intercept = on("Save", faults.ReplyLost())
    site.jushuitan.add_document([Line("CUP-RED", 2), Line("0017", 3)])
    await site.use("other_outbound")
    assert await site.sync() == {"delivered": 1}
    assert_exact(site)
