"""A Kingdee poll that finds nothing makes one call, and is as safe as with three."""

import asyncio
from functools import partial

from tests.support.scripts import on
from tests.support.truth import TRANSFER, assert_exact
from tests.support.virtual import virtual

DAY = 86400


async def settled(site):
    """Two bills that were delivered so long ago that no poll reads them again."""
    numbers = [site.retailer.transfer_out() for _ in range(2)]
    await site.use("transfers")
    for _ in range(2):
        await site.sync()
        await asyncio.sleep(50 * DAY)
    site.kingdee.calls.clear()
    return numbers


async def lag(site):
    return (await site.perform("status"))["strategies"]["transfers"]["lag_seconds"]


@virtual
async def test_one_call_moves_the_watermark(site):
    await settled(site)
    await site.sync()
    assert len(site.kingdee.calls) == 1
    assert await lag(site) < 60


@virtual
async def test_an_edit_to_any_bill_is_read_also_to_the_one_that_proves_permission(site):
    for number in await settled(site):
        site.kingdee.edit(TRANSFER, number, qty={0: 77})
    await site.sync()
    assert_exact(site)


@virtual
async def test_another_bill_proves_permission_once_that_one_is_deleted(site):
    site.kingdee.delete(TRANSFER, (await settled(site))[-1])
    await site.sync()
    assert await lag(site) < 60


@virtual
async def test_a_bill_from_before_start_proves_permission_and_is_not_copied(site):
    site.retailer.transfer_out(status="A", at=site.ago(days=100))
    await site.use("transfers")
    for _ in range(2):
        assert await site.sync() == {}
    assert await lag(site) < 60


@virtual
async def test_permission_that_is_lost_for_just_the_query_passes_nothing_over(site):
    await settled(site)
    site.retailer.transfer_out(at=site.ago(days=1))
    site.kingdee.behaviour.no_data_permission = True
    regain = partial(setattr, site.kingdee.behaviour, "no_data_permission", False)
    site.kingdee.intercept = on("ExecuteBillQuery", regain, when=lambda _: len(site.kingdee.calls) > 1)
    assert await site.sync() == {"delivered": 3}
