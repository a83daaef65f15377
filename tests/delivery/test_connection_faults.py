"""Faults of a whole connection, for which no document pays."""

import asyncio
from itertools import pairwise
from statistics import median

import pytest

from qsyncd.sandbox import faults
from tests.support.scripts import named, on
from tests.support.targets import both_targets
from tests.support.truth import assert_exact
from tests.support.virtual import virtual


@pytest.mark.parametrize(
    ("strategy", "vendor", "renewals"),
    [("other_outbound", "kingdee", "LoginBySign"), ("sales_returns", "jushuitan", "refreshToken getInitToken")],
)
@virtual
async def test_many_workers_renew_an_expired_login_once(site, strategy, vendor, renewals):
    site.connections["kingdee"]["auth"] = "login"
    site.connections[vendor] |= {"batch_size": 2, "concurrency": 4}
    site.retailer.history(days=10)
    simulator = getattr(site, vendor)
    simulator.latency = 2
    simulator.intercept = on("Submit upload", faults.LoginExpired())
    await site.use(strategy)
    await site.sync()
    assert_exact(site)
    # Jushuitan cannot refresh an expired token, so its one renewal is two calls.
    assert [call.operation for call in named(simulator, renewals)][1:] == renewals.split()
    assert "connection paused" not in [entry["event"] for entry in site.log]


@pytest.mark.parametrize("refresh", ["after_15_days", "same_values", "last_12_hours", "refused"])
@virtual
async def test_jushuitans_token_is_kept_over_restarts_and_renewed(site, refresh):
    site.jushuitan.behaviour.refresh = refresh
    await site.use("purchase_returns")
    for hours in (0, 24 * 29 + 6, 10, 10, 24 * 10):
        await asyncio.sleep(hours * 3600)
        site.retailer.purchase_return()
        await site.sync()
    assert_exact(site)
    assert len(named(site.jushuitan, "getInitToken")) == (2 if refresh == "refused" else 1)


@both_targets
@pytest.mark.parametrize("writes_only", [False, True])
@pytest.mark.parametrize("fault", [faults.HttpStatus(503), faults.Throttled(), faults.InternalError()], ids=repr)
@virtual
async def test_hours_of_outage_cost_no_attempts(site, target, fault, writes_only):
    flow = await target(site)
    numbers = [flow.add() for _ in range(5)]
    flow.simulator.intercept = lambda call: fault if call.is_write or not writes_only else None
    await site.daemon()
    await asyncio.sleep(6 * 3600)
    assert [(await site.document(number))["attempts"] for number in numbers] == [0] * 5
    assert (await site.perform("status"))["connections"][flow.connection["kind"]]["condition"] != "ok"
    # It backs off rather than hammering.
    assert len([call for call in flow.simulator.calls if call.fault]) < 300

    flow.simulator.intercept = None
    await asyncio.sleep(1200)
    assert await site.counts() == {"delivered": 5}
    assert_exact(site)


@both_targets
@virtual
async def test_sync_gives_up_after_max_attempts_probes(site, target):
    flow = await target(site)
    flow.add()
    flow.simulator.intercept = lambda _: faults.HttpStatus(503)
    report = await site.perform("sync", names=[])
    assert "HTTP 503" in report["strategies"][flow.strategy]["error"]
    assert (len(flow.simulator.calls), await site.counts()) == (8, {"pending": 1})


@virtual
async def test_the_pace_eases_when_the_quota_is_lower_than_configured_and_recovers(site):
    site.jushuitan.limits.per_second, site.jushuitan.limits.per_minute = 2, None
    site.connections["jushuitan"]["requests_per_minute"] = 6000
    for _ in range(400):
        site.retailer.sales_return(shape="plain")
    site.jushuitan.intercept = on(
        "upload", lambda: setattr(site.jushuitan.limits, "per_second", 5), when=lambda _: len(site.writes()) > 200
    )
    await site.use("sales_returns")
    assert await site.sync() == {"delivered": 400}
    calls = site.jushuitan.calls
    assert 0 < sum(call.throttled for call in calls) < len(calls) / 10
    assert calls[-1].time - calls[-41].time < 12
    # A limit for each second costs about a second, not the back-off of a connection that is down.
    pauses = [after.time - call.time for call, after in pairwise(calls) if call.throttled]
    assert median(pauses) < 3


@virtual
async def test_a_missing_permission_stops_only_its_strategy(site):
    site.jushuitan.forbidden = {"purchase_return_query", "site_query"}
    site.retailer.other_outbound()
    await site.use("other_outbound", "purchase_returns")
    strategies = (await site.perform("sync", names=[]))["strategies"]
    assert "无API权限" in strategies["purchase_returns"]["error"]
    assert (strategies["other_outbound"]["error"], strategies["other_outbound"]["counts"]["delivered"]) == (None, 1)


@pytest.mark.parametrize("status", [429, 502])
@virtual
async def test_a_documents_own_progress_is_no_evidence_against_it(site, status):
    number = site.retailer.other_outbound()
    script = {"Save": faults.ReplyLost(), "Audit": faults.HttpStatus(status)}
    site.kingdee.intercept = lambda call: script.get(call.operation)
    await site.use("other_outbound")
    report = await site.perform("sync", names=[])
    assert f"HTTP {status}" in report["strategies"]["other_outbound"]["error"]
    assert (await site.document(number))["attempts"] == 0


@both_targets
@virtual
async def test_sync_goes_on_while_writes_land_though_every_reply_is_lost(site, target):
    flow = await target(site)
    site.retry["max_attempts"] = 2
    for _ in range(10):
        flow.add()
    flow.simulator.intercept = lambda call: faults.ReplyLost() if call.is_write else None
    assert await site.sync() == {"delivered": 10}


@virtual
async def test_a_connection_is_well_again_once_the_failing_write_is_no_longer_wanted(site):
    number = site.retailer.sales_return(shape="plain")
    site.jushuitan.intercept = on("upload", faults.HttpStatus(503), times=None)
    await site.use("sales_returns", "other_outbound")
    await site.daemon()
    await asyncio.sleep(1800)
    site.kingdee.void("SAL_RETURNSTOCK", number)
    await asyncio.sleep(2400)
    assert (await site.perform("status"))["connections"]["jushuitan"]["condition"] == "ok"
