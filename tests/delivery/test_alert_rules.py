"""When each rule speaks, and when it is over."""

import asyncio
import json
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from qsyncd.sandbox import Line, faults
from tests.support.chats import chats, told
from tests.support.processes import until
from tests.support.truth import OUTBOUND
from tests.support.virtual import virtual

DAY = 86400


async def begin(site, **keys):
    site.connections["kingdee"]["settle"] = 0
    await site.use("other_outbound", **{"poll": "* * * * *", "reconcile": ""} | keys)
    return await site.daemon()


async def reload(site, seconds=30):
    site.save()
    site.running.signals.reload.set()
    await asyncio.sleep(seconds)


async def off_for(site, seconds):
    """Days pass faster without a daemon."""
    await site.running.stop()
    await asyncio.sleep(seconds)
    await site.daemon()


async def refused(site, how_many):
    """Documents that Kingdee will refuse."""
    await site.map("items", {"system": "jushuitan", "code": "BAD", "kingdee": "ABSENT", "unit": "Pcs"})
    return [site.jushuitan.add_document([Line("BAD", 1)]) for _ in range(how_many)]


@virtual
async def test_a_strategys_thresholds_override_the_defaults_and_change_without_a_restart(site):
    site.config["alert_rules"] = {"dead": 0, "waiting": 3, "waiting_for": 300}
    async with chats(site, "webhook") as [webhook]:
        site.jushuitan.add_document([Line("NEW", 1)])
        await begin(site, alerts={"waiting": 1}, poll="0 0 1 1 *")
        await refused(site, 2)
        await site.perform("sync", names=[])
        await asyncio.sleep(240)
        assert told(webhook) == []
        await asyncio.sleep(90)
        assert told(webhook) == ["waiting firing"]
        calls = len(site.jushuitan.calls) + len(site.kingdee.calls)
        site.strategies["other_outbound"]["alerts"]["dead"] = 2
        await reload(site)
        assert told(webhook) == ["waiting firing", "dead firing"]
        assert len(site.jushuitan.calls) + len(site.kingdee.calls) == calls


@virtual
async def test_a_conflict_is_told_until_it_is_accepted(site):
    async with chats(site, "webhook") as [webhook]:
        number = site.retailer.other_outbound()
        await begin(site)
        await asyncio.sleep(30)
        site.jushuitan.set_status(number, "Cancelled")
        await asyncio.sleep(90)
        await site.decide("accept", number, "reversed by hand")
        await asyncio.sleep(30)
    assert told(webhook) == ["conflict firing", "conflict resolved"]
    assert str(number) in webhook.texts[0]


@virtual
async def test_a_high_failure_rate_is_told_and_pauses_nothing_unless_asked(site):
    async with chats(site, "webhook") as [webhook]:
        await begin(site)
        await refused(site, 12)
        await asyncio.sleep(90)
        assert (told(webhook), len(webhook.bodies)) == (["failure_rate firing", "dead firing"], 1)
        for _ in range(110):
            site.retailer.other_outbound()
        await asyncio.sleep(90)
    assert told(webhook)[2:] == ["failure_rate resolved"]
    assert await site.counts() == {"dead": 12, "delivered": 110}


@virtual
async def test_a_strategy_pauses_itself_promptly_and_stays_paused_until_it_is_resumed(site):
    site.connections["kingdee"] |= {"batch_size": 5, "concurrency": 1}
    async with chats(site, "webhook") as [webhook]:
        daemon = await begin(site, alerts={"pause_failure_rate": 0.5})
        numbers = await refused(site, 60)
        await asyncio.sleep(120)
        counts = await site.counts()
        assert 10 <= counts["dead"] <= 15
        assert "documents failed" in (await site.perform("status"))["strategies"]["other_outbound"]["pause"]["note"]
        await daemon.stop()
        daemon = await site.daemon()
        await asyncio.sleep(1200)
        assert (await site.counts(), told(webhook)) == (counts, ["paused firing", "dead firing"])

        # Resumed while no daemon runs, it is still not judged by what went before.
        await daemon.stop()
        await site.map("items", {"system": "jushuitan", "code": "BAD", "kingdee": "01.0001"})
        await site.perform("resume", names=[], actor="t")
        await site.daemon()
        await asyncio.sleep(120)
    assert await site.counts() == {"dead": counts["dead"], "delivered": len(numbers) - counts["dead"]}
    assert told(webhook)[2:] == ["paused resolved"]


@virtual
async def test_a_pause_outlasts_a_restart_and_sync_leaves_it_alone(site):
    await site.use("other_outbound", "purchase_returns")
    site.retailer.other_outbound()
    site.retailer.purchase_return()
    await site.perform("pause", names=["other_outbound"], actor="t")
    assert await site.sync() == {"delivered": 1}
    await site.daemon()
    await asyncio.sleep(900)
    assert await site.sync() == {"delivered": 1}
    assert not site.kingdee.bills(OUTBOUND)
    await site.perform("resume", names=[], actor="t")
    await asyncio.sleep(60)
    assert await site.counts() == {"delivered": 2}


@virtual
async def test_an_outage_is_told_once_across_a_restart_and_so_is_the_lag_that_it_causes(site):
    async with chats(site, "webhook") as [webhook]:
        daemon = await begin(site, alerts={"lag": 300})
        await asyncio.sleep(30)
        blips = [faults.HttpStatus(503)]
        site.jushuitan.intercept = lambda _: blips.pop() if blips else None
        await asyncio.sleep(120)
        assert (blips, told(webhook)) == ([], [])

        site.jushuitan.intercept = lambda _: faults.HttpStatus(503)
        calls = len(site.jushuitan.calls)
        await until(lambda: site.jushuitan.calls[calls:], seconds=90, every=1)
        await asyncio.sleep(20)
        assert told(webhook) == ["connection firing"]
        await asyncio.sleep(400)
        await daemon.stop()
        await site.daemon()
        await asyncio.sleep(100)
        assert told(webhook) == ["connection firing", "lag firing"]
        assert "jushuitan is down" in webhook.texts[0]
        site.jushuitan.intercept = None
        await asyncio.sleep(300)
    assert sorted(told(webhook)[2:]) == ["connection resolved", "lag resolved"]


@virtual
async def test_refused_credentials_and_a_refused_reload_are_told_at_once(site):
    async with chats(site, "webhook") as [webhook]:
        connection = site.connections["jushuitan"]
        right, connection["app_secret"] = connection["app_secret"], "mistyped-secret"
        await begin(site)
        await asyncio.sleep(10)
        assert "jushuitan has its credentials refused" in webhook.texts[0]
        connection |= {"app_secret": right, "timout": 1}
        await reload(site, 10)
        assert 'did you mean "timeout"' in webhook.texts[1]
        del connection["timout"]
        await reload(site, 90)
    assert sorted(told(webhook)) == ["connection firing", "connection resolved", "reload firing", "reload resolved"]
    assert "mistyped-secret" not in str(webhook.bodies)


@virtual
async def test_a_missing_permission_is_told(site):
    site.jushuitan.forbidden = {"purchase_return_query"}
    async with chats(site, "webhook") as [webhook]:
        await site.use("purchase_returns")
        await site.daemon()
        await asyncio.sleep(30)
        assert "无API权限" in webhook.texts[0]
        site.jushuitan.forbidden = set()
        await asyncio.sleep(120)
    assert told(webhook) == ["stuck firing", "stuck resolved"]


@pytest.mark.parametrize(("refresh", "expected"), [("last_12_hours", []), ("refused", ["firing", "resolved"])])
@virtual
async def test_a_token_is_told_only_when_it_cannot_be_renewed(site, refresh, expected):
    site.jushuitan.behaviour.refresh, site.jushuitan.behaviour.token_days = refresh, 30
    async with chats(site, "webhook") as [webhook]:
        await begin(site)
        for days in (27, 2.2, 0.4, 0.5):
            await asyncio.sleep(30)
            await off_for(site, days * DAY)
        await asyncio.sleep(30)
    assert told(webhook) == [f"token {status}" for status in expected]


@virtual
async def test_a_pasted_token_is_told_a_week_before_its_date(site):
    token, day = site.jushuitan._tokens.issue().access_token, site.ago(days=-8).date()
    site.connections["jushuitan"] |= {"access_token": token, "access_token_expires": day}
    async with chats(site, "webhook") as [webhook]:
        await begin(site)
        await asyncio.sleep(30)
        assert told(webhook) == []
        await off_for(site, DAY)
        await asyncio.sleep(30)
        assert f"expires at {day}" in webhook.texts[0]
        site.connections["jushuitan"]["access_token_expires"] += timedelta(days=300)
        await reload(site, 90)
    assert told(webhook) == ["token firing", "token resolved"]


@virtual
async def test_two_empty_polls_are_told_only_at_an_hour_that_normally_has_documents(site):
    async def work_a_day(polls_with_documents):
        """The shop works from 10:52 to 11:00, and qsyncd polls for eight minutes more."""
        for poll in range(8):
            if poll in polls_with_documents:
                site.retailer.other_outbound()
            await asyncio.sleep(120)
        await off_for(site, DAY - 8 * 120)

    async with chats(site, "webhook") as [webhook]:
        await asyncio.sleep(52 * 60)
        await begin(site, poll=["53-59/2 10 * * *", "1-7/2 11 * * *"])
        await asyncio.sleep(10)
        for polls in ([0, 1, 2, 3], [0, 1, 2, 3], [0, 1, 2, 3], [0, 1, 3]):
            await work_a_day(polls)
        assert told(webhook) == []
        await work_a_day([0, 1])
        assert "found nothing in 2 polls in a row" in webhook.texts[0]
        await work_a_day([0, 1, 2, 3])
    assert told(webhook) == ["empty_runs firing", "empty_runs resolved"]


@virtual
async def test_busy_hours_can_be_stated(site):
    async with chats(site, "webhook") as [webhook]:
        await begin(site, alerts={"busy_hours": "5-59 10 * * *"})
        await asyncio.sleep(280)
        assert told(webhook) == []
        await asyncio.sleep(40)
    assert told(webhook) == ["empty_runs firing"]


@virtual
async def test_the_same_reconciliation_differences_are_told_once(site):
    async def night(run, examples=(), error=None):
        result = {"run": run, "at": 0, "first": "2026-02-01", "last": "2026-03-01", "error": error, "kinds": {}}
        found = [{"kind": "duplicate", "number": one, "detail": "There are two.", "zh": "有两张。"} for one in examples]
        with closing(sqlite3.connect(site.folder / "state/state.db")) as state, state:
            value = json.dumps(result | {"count": len(found), "examples": found})
            state.execute("INSERT OR REPLACE INTO memory VALUES ('reconciled other_outbound', ?)", [value])
        await asyncio.sleep(60)

    site.config["console"] = {"url": "https://console.invalid"}
    async with chats(site, "webhook", language="zh") as [webhook]:
        await begin(site)
        await night(1, ["JST-1"])
        await night(2, ["JST-1"])
        await night(3, error="kingdee: HTTP 503")
        await night(4)
    assert told(webhook) == ["reconcile firing", "reconcile firing", "reconcile resolved"]
    assert all(part in webhook.texts[0] for part in ("- JST-1: 有两张。", "https://console.invalid/runs/1"))
    assert "HTTP 503" in webhook.texts[1]


@virtual
async def test_a_bill_that_the_nightly_run_finds_only_in_the_target_is_told(site):
    async with chats(site, "webhook") as [webhook]:
        number = site.retailer.other_outbound()
        await begin(site, reconcile="3 10 * * *", start=site.ago(hours=1))
        await asyncio.sleep(90)
        site.kingdee.add_bill(
            OUTBOUND, [Line("01.0001", 1)], warehouse="CK001", department="BM000001", number="JST-999"
        )
        await asyncio.sleep(150)
    assert told(webhook) == ["reconcile firing"]
    assert "JST-999" in webhook.texts[0]
    assert str(number) not in webhook.texts[0]


@virtual
async def test_sync_from_cron_tells_what_is_new_and_keeps_what_it_could_not_send(site):
    async with chats(site, "webhook") as [webhook]:
        await site.use("other_outbound")
        [number] = await refused(site, 1)
        webhook.refuse = lambda _: 503
        await site.sync()
        webhook.refuse = None
        for _ in range(2):
            await asyncio.sleep(7200)
            await site.sync()
        assert told(webhook) == ["dead firing"]
        await site.decide("skip", number)
        await site.sync()
    assert told(webhook) == ["dead firing", "dead resolved"]


@virtual
async def test_a_failure_rate_does_not_recover_by_silence_and_a_later_channel_hears_of_it(site):
    async with chats(site, "webhook") as (hook,):
        site.config["alerts"]["webhook"]["rules"] = ["connection"]
        await begin(site)
        await refused(site, 12)
        await asyncio.sleep(600)
        site.config["alerts"]["webhook"]["rules"] = ["failure_rate"]
        await reload(site, 3 * 3600)
        assert told(hook) == ["failure_rate firing"]
