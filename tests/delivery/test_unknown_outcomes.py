"""Writes whose fate is not known, against targets that do not refuse a repeated number."""

import asyncio

import pytest

from qsyncd.sandbox import faults
from tests.support.scripts import named, on
from tests.support.targets import both_targets
from tests.support.truth import OUTBOUND, actual, assert_exact
from tests.support.virtual import virtual


@both_targets
@pytest.mark.parametrize(
    "fault",
    [
        faults.ReplyLost(),
        faults.ReplyGarbled(),
        faults.HugeReply(65 * 2**20),
        faults.LandsLate(110),
        faults.Hang(140),
        faults.HttpStatus(502),
        faults.InternalError(executed=True),
        faults.InternalError(executed=False),
        faults.LoginExpired(executed=True),
    ],
    ids=repr,
)
@virtual
async def test_an_unanswered_write_is_there_once(site, target, fault):
    flow = await target(site)
    numbers = [flow.add() for _ in range(3)]
    flow.simulator.intercept = on(flow.creates, fault)
    assert await site.sync() == {"delivered": 3}
    await asyncio.sleep(600)
    assert_exact(site)
    assert (await site.document(numbers[0]))["attempts"] == 0


@pytest.mark.parametrize("step", ["Submit", "Audit"])
@pytest.mark.parametrize("fault", [faults.ReplyLost(), faults.LandsLate(100), faults.HttpStatus(504)], ids=repr)
@virtual
async def test_an_unanswered_step_resumes_from_the_status(site, step, fault):
    site.retailer.other_outbound()
    site.kingdee.intercept = on(step, fault)
    await site.use("other_outbound")
    assert await site.sync() == {"delivered": 1}
    await asyncio.sleep(600)
    assert_exact(site)
    assert len(named(site.kingdee, "Save")) == 1


@both_targets
@virtual
async def test_a_write_on_the_wire_lands_after_the_restart(site, target):
    flow = await target(site)
    flow.add()
    flow.simulator.intercept = on(flow.creates, faults.Hang(110))
    daemon = await site.daemon()
    await flow.first_write()
    await daemon.kill()
    assert await site.counts() == {"sending": 1}
    assert await site.sync() == {"delivered": 1}
    await asyncio.sleep(600)
    assert_exact(site)


@virtual
async def test_a_write_is_resolved_against_its_own_payload_before_a_newer_version_counts(site):
    number = site.retailer.other_outbound()
    site.kingdee.intercept = on("Save", faults.Hang(20))
    await site.use("other_outbound")
    daemon = await site.daemon()
    await asyncio.sleep(190)
    assert named(site.kingdee, "Save")
    await daemon.kill()
    site.jushuitan.edit(number, qty={0: 77})
    assert await site.sync() == {"delivered": 1}
    assert_exact(site)
    assert len(named(site.kingdee, "Delete")) == 1


@both_targets
@virtual
async def test_time_in_the_rate_limiter_does_not_count_as_settling(site, target):
    flow = await target(site)
    flow.connection |= {"requests_per_minute": 1, "settle": 50, "concurrency": 4}
    flow.add()
    flow.simulator.intercept = on(flow.creates, faults.LandsLate(49))
    assert await site.sync() == {"delivered": 1}
    await asyncio.sleep(600)
    assert_exact(site)


@both_targets
@virtual
async def test_setting_the_clock_forward_does_not_cut_settling_short(site, target):
    flow = await target(site)
    flow.add()
    flow.simulator.intercept = on(flow.creates, faults.LandsLate(110))
    await site.daemon()
    await flow.first_write()
    await asyncio.sleep(1)
    asyncio.get_running_loop().host_clock_error = 280
    await asyncio.sleep(900)
    assert_exact(site)


@both_targets
@virtual
async def test_a_twin_that_appears_all_the_same_is_a_conflict_until_one_is_removed(site, target):
    flow = await target(site)
    number = flow.add()
    flow.simulator.intercept = on(flow.creates, faults.LandsLate(3600))
    await site.daemon()
    await asyncio.sleep(1800)
    assert await site.counts() == {"delivered": 1}
    await asyncio.sleep(7200)
    assert len(actual(site, flow.strategy)) == 2
    assert await site.counts() == {"conflict": 1}
    assert "has 2 documents numbered" in (await site.document(number))["reason"]

    flow.remove_from_target()
    await asyncio.sleep(4 * 3600)
    assert await site.counts() == {"delivered": 1}
    assert_exact(site)


@virtual
async def test_a_refused_upload_that_landed_is_found(site):
    site.jushuitan.behaviour.unconfirmed_next_uploads = 1
    site.jushuitan.behaviour.upload_visible_after = 100
    site.retailer.sales_return(shape="plain")
    await site.use("sales_returns")
    await site.daemon()
    await asyncio.sleep(900)
    assert await site.counts() == {"delivered": 1}
    assert_exact(site)


@virtual
async def test_a_site_that_replaces_our_numbers_gets_nothing_more(site):
    site.kingdee.behaviour.numbering_rule_overrides = True
    first = site.retailer.other_outbound()
    await site.use("other_outbound")
    assert await site.sync() == {"conflict": 1}
    site.retailer.other_outbound()
    assert await site.sync() == {"conflict": 1, "waiting": 1}
    [stray] = site.kingdee.bills(OUTBOUND)
    assert (stray["status"], stray["number"] in (await site.document(first))["reason"]) == ("A", True)

    site.kingdee.behaviour.numbering_rule_overrides = False
    site.kingdee.delete(OUTBOUND, stray["id"])
    await site.decide("repost", first)
    assert await site.sync() == {"delivered": 2}
    assert_exact(site)


@both_targets
@virtual
async def test_one_call_in_five_fails(site, target):
    flow = await target(site)
    for _ in range(450):
        flow.add()
    rng = flow.simulator.rng
    kinds = [faults.ReplyLost(), faults.ReplyGarbled(), faults.LandsLate(60), faults.HttpStatus(502)]
    for simulator in site.box.simulators:
        simulator.intercept = lambda _: rng.choice(kinds) if rng.random() < 0.2 else None
    assert await site.sync() == {"delivered": 450}
    await asyncio.sleep(600)
    assert_exact(site)


@both_targets
@virtual
async def test_eight_kills(site, target):
    flow = await target(site)
    for _ in range(400):
        flow.add()
    flow.simulator.latency, flow.connection["batch_size"] = 5, 10
    for _ in range(8):
        daemon = await site.daemon()
        await flow.first_write()
        await daemon.kill()
    assert await site.sync() == {"delivered": 400}
    await asyncio.sleep(600)
    assert_exact(site)


@virtual
async def test_an_upload_runs_though_its_token_is_refused_and_is_slow_to_show(site):
    site.jushuitan.behaviour.upload_visible_after = 60
    site.jushuitan.intercept = on("upload", faults.LoginExpired(executed=True))
    site.retailer.sales_return(shape="plain")
    await site.use("sales_returns")
    assert await site.sync() == {"delivered": 1}
    assert_exact(site)
