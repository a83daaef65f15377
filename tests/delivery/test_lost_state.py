"""A state that does not know all that the target holds, or is about another account."""

import asyncio
import shutil

import pytest

from qsyncd.errors import ConfigError
from qsyncd.sandbox import Line, Sandbox, faults
from qsyncd.sandbox.retailer import Retailer
from tests.support.scripts import on
from tests.support.targets import both_targets
from tests.support.truth import OUTBOUND, SALES_RETURN, actual, assert_exact
from tests.support.virtual import virtual


async def lose_state(site):
    shutil.rmtree(site.folder / "state")
    await site.map_all(site.retailer.mappings())


def restore(site):
    shutil.copytree(site.folder / "backup", site.folder / "state", dirs_exist_ok=True)


@pytest.mark.parametrize("week_old", [False, True])
@virtual
async def test_a_rerun_adopts_what_is_there(site, week_old):
    site.kingdee.behaviour.repeated_number = "accept"
    site.retailer.history(days=3)
    await site.use()
    await site.sync()
    shutil.copytree(site.folder / "state", site.folder / "backup")
    await asyncio.sleep(7 * 86400)
    site.retailer.history(days=6)
    counts, writes = await site.sync(), len(site.writes())
    restore(site) if week_old else await lose_state(site)
    assert (await site.sync(), len(site.writes())) == (counts, writes)
    assert_exact(site)


@both_targets
@pytest.mark.parametrize("restored", [False, True])
@virtual
async def test_a_write_that_the_state_never_heard_of_lands_late(site, target, restored):
    flow = await target(site)
    await asyncio.sleep(3600)
    shutil.copytree(site.folder / "state", site.folder / "backup")
    flow.add()
    flow.simulator.intercept = on(flow.creates, faults.Hang(110))
    daemon = await site.daemon()
    await flow.first_write()
    await daemon.kill()
    restore(site) if restored else await lose_state(site)
    assert await site.sync() == {"delivered": 1}
    await asyncio.sleep(600)
    assert_exact(site)
    assert "waiting to settle" in [entry["event"] for entry in site.log]


@virtual
async def test_a_state_that_was_closed_cleanly_does_not_wait_again(site):
    await site.use("other_outbound")
    await asyncio.sleep(180)
    site.retailer.other_outbound()
    async with asyncio.timeout(60):
        assert await site.sync() == {"delivered": 1}


@virtual
async def test_a_drain_that_fires_while_the_state_is_new_is_not_wasted(site):
    site.retailer.other_outbound()
    await site.use("other_outbound", drain="1 10 * * *")
    await site.daemon()
    await asyncio.sleep(600)
    assert await site.counts() == {"delivered": 1}


@both_targets
@virtual
async def test_a_document_voided_while_the_state_was_lost_is_a_conflict(site, target):
    flow = await target(site)
    site.kingdee.behaviour.unaudit_empties_approve_date = True
    number = flow.add()
    await site.sync()
    flow.void(number)
    await lose_state(site)
    assert await site.sync() == {"conflict": 1}


@virtual
async def test_a_part_that_the_source_no_longer_has_is_a_conflict(site):
    lines = [Line("01.0001", 1), Line("01.0002", 1, warehouse="CK003")]
    number = site.kingdee.add_bill(SALES_RETURN, lines, warehouse="CK001", customer="CUST0001")
    await site.use("sales_returns")
    await site.sync()
    site.kingdee.edit(SALES_RETURN, number, remove_line=1)
    await lose_state(site)
    assert await site.sync() == {"conflict": 1}
    assert f"{number}-2 is Confirmed" in (await site.document(number))["reason"]


@pytest.mark.parametrize("status", ["A", "C"])
@virtual
async def test_someone_elses_bill_with_our_number_is_a_conflict_and_is_untouched(site, status):
    number = site.jushuitan.add_document([Line("CUP-RED", 2)])
    theirs = {"number": f"JST-{number}", "department": "BM000001", "status": status}
    site.kingdee.add_bill(OUTBOUND, [Line("01.0001", 3)], warehouse="CK001", **theirs)
    await site.use("other_outbound")
    assert (await site.sync(), site.writes()) == ({"conflict": 1}, [])


@virtual
async def test_if_one_part_conflicts_no_other_is_sent(site):
    number = site.retailer.sales_return(shape="two_warehouses")
    site.jushuitan.add_document([Line("CUP-RED", 1)], type="其它退货", so_id=f"{number}-2")
    await site.use("sales_returns")
    assert (await site.sync(), site.writes()) == ({"conflict": 1}, [])


@virtual
async def test_a_target_number_belongs_to_one_source_document(site):
    for _ in range(3):
        site.jushuitan.add_document([Line("CUP-RED", 2)])
    site.connections["kingdee"]["batch_size"] = 2
    await site.use("other_outbound", number="JST-{{ doc.io_date | date }}")
    assert await site.sync() == {"delivered": 1, "conflict": 2}
    assert len(site.kingdee.bills(OUTBOUND)) == 1


@pytest.mark.parametrize(("keep", "bills"), [(False, 2), (True, 1)])
@virtual
async def test_a_rehearsal_does_not_count_in_production_unless_a_person_says_so(site, keep, bills):
    site.retailer.other_outbound()
    await site.use("other_outbound")
    await site.sync()
    site.retailer.other_outbound()
    async with Sandbox(clock=site.box.clock) as production:
        Retailer(production)
        site.connections["kingdee"] = production.connections()["kingdee"]
        with pytest.raises(ConfigError, match="qsyncd ledger afresh other_outbound"):
            await site.sync()
        assert production.kingdee.calls == []
        await site.perform("ledger.decide", strategy="other_outbound", keep=keep)
        assert await site.sync() == {"delivered": 2}
        assert len(production.kingdee.bills(OUTBOUND)) == bills


@virtual
async def test_a_new_number_pattern_is_refused_on_a_reload_until_a_person_decides(site):
    old = site.retailer.other_outbound()
    await site.use("other_outbound")
    daemon = await site.daemon()
    await asyncio.sleep(300)
    site.strategies["other_outbound"]["number"] = "CK-{{ doc.io_id }}"
    site.save()
    daemon.signals.reload.set()
    await asyncio.sleep(1)
    assert "its number pattern was" in (await site.perform("status"))["reload_error"]

    await site.perform("ledger.decide", strategy="other_outbound", keep=True)
    daemon.signals.reload.set()
    new = site.retailer.other_outbound()
    site.jushuitan.edit(old, remark="harmless")
    await asyncio.sleep(600)
    assert [bill[0] for bill in actual(site, "other_outbound")] == [f"JST-{old}", f"CK-{new}"]
    assert await site.counts() == {"delivered": 2}


@virtual
async def test_a_renamed_strategy_keeps_its_ledger(site):
    site.retailer.other_outbound()
    await site.use("other_outbound")
    await site.sync()
    site.strategies["samples"] = site.strategies.pop("other_outbound")
    calls = len(site.kingdee.calls)
    assert (await site.sync(), len(site.kingdee.calls)) == ({"delivered": 1}, calls)


@virtual
async def test_start_can_move_either_way(site):
    for days in (30, 10):
        site.retailer.other_outbound(at=site.ago(days=days))
    await site.use("other_outbound", mapped=False)
    assert await site.sync() == {"waiting": 2}
    await site.use("other_outbound", start=site.ago(days=20))
    assert await site.sync() == {"delivered": 1}
    await site.use("other_outbound", mapped=False)
    assert await site.sync() == {"delivered": 2}
