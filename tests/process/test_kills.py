"""SIGKILL for the real process, at each step between two outside calls."""

import asyncio
import itertools
import random
import signal

import pytest

from qsyncd.sandbox import faults
from tests.simulation.people import Clerk
from tests.support.site import STRATEGIES
from tests.support.truth import assert_exact

SETTLE = 0.5
FATES = {
    # Killed after it had dealt with the previous reply, and before this call did anything.
    "not run": faults.HttpStatus(503),
    "run, with the reply unread": None,
    "run after the restart": faults.Hang(SETTLE - 0.1),
}


async def kill_at(site, step, fate):
    """Sync, and kill the process as its call number `step` arrives. Returns that call, if it got so far."""
    process, calls, fatal = await site.spawn("sync"), itertools.count(), []

    async def intercept(call):
        if next(calls) != step:
            return None
        fatal.append(call)
        await process.stop(signal.SIGKILL)
        return FATES[fate]

    for simulator in site.box.simulators:
        simulator.intercept = intercept
    result = await process.finish()
    for simulator in site.box.simulators:
        simulator.intercept = None
    assert result.status == (-signal.SIGKILL if fatal else 0), result.said
    return fatal[0] if fatal else None


@pytest.mark.parametrize("strategy", STRATEGIES)
async def test_killed_at_every_step(site, strategy):
    site.kingdee.behaviour.repeated_number = "accept"
    for vendor in ("kingdee", "jushuitan"):
        site.connections[vendor]["settle"] = SETTLE
    clerk = Clerk(site, strategy, random.Random(0))
    # Once Jushuitan has been seen to hide no site and no status, every run makes the same calls.
    site.retailer.history(days=5)
    await site.use(strategy)
    await site.sync()
    killed_in = []
    for step in itertools.count():
        for fate in FATES:
            clerk.add()
            call = await kill_at(site, step, fate)
            assert (await site.sync()).keys() <= {"delivered", "skipped"}
            assert_exact(site)
            # What a read did makes no difference.
            if call is None or not call.is_write:
                break
        if call is None:
            break
        killed_in.append(call.operation)
    await asyncio.sleep(SETTLE)
    assert_exact(site)
    writes = {"sales_returns": {"upload"}, "transfers": {"ExecuteBillQuery"}}
    assert writes.get(strategy, {"Save", "Submit", "Audit"}) <= set(killed_in)
