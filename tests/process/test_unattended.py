"""Backups, test alerts and metrics, as an operator uses them."""

import shutil
import signal
from pathlib import Path

import aiohttp
from prometheus_client.parser import text_string_to_metric_families

from qsyncd.sandbox import Line, faults
from tests.support.chats import SECRET, TOKEN, chats
from tests.support.processes import until
from tests.support.site import EVERY_SECOND
from tests.support.truth import OUTBOUND


async def reaches(site, **counts):
    async def reached():
        return await site.counts() == counts

    await until(reached)


async def test_a_backup_of_a_running_daemon_brings_back_mappings_and_decisions_and_doubles_nothing(site):
    site.kingdee.behaviour.repeated_number = "accept"
    site.retailer.other_outbound()
    skipped = site.jushuitan.add_document([Line("NEW", 1)])
    await site.use("other_outbound", poll=EVERY_SECOND)
    daemon = await site.daemon()
    await reaches(site, delivered=1, waiting=1)
    await site.decide("skip", skipped, "keyed by hand")
    await site.map("items", {"system": "jushuitan", "code": "NEW", "kingdee": "01.0001", "unit": "Pcs"})
    file = Path((await site.cli("backup", f"{site.folder.name}/备份 #1", "--json")).json["file"])
    assert (list((site.folder / "备份 #1").iterdir()), file.stat().st_mode & 0o777) == ([file], 0o600)
    assert "already running" in (await site.cli("restore", file)).err

    site.jushuitan.add_document([Line("NEW", 2)])
    await reaches(site, delivered=2, skipped=1)
    await daemon.stop(signal.SIGKILL)
    writes = len(site.writes())
    # The killed daemon's log is still there, and must not be replayed into the backup.
    assert (await site.cli("restore", file)).status == 0
    assert await site.counts() == {"delivered": 1, "skipped": 1}
    assert (await site.sync(), len(site.writes())) == ({"delivered": 2, "skipped": 1}, writes)

    shutil.rmtree(site.folder / "state")
    (site.folder / "state").mkdir()
    shutil.copy(file, site.folder / "state/state.db")
    site.jushuitan.add_document([Line("NEW", 3)])
    assert await site.sync() == {"delivered": 3, "skipped": 1}
    assert len(site.kingdee.bills(OUTBOUND)) == 3
    assert "keyed by hand" in (await site.document(skipped))["reason"]


async def test_backup_and_restore_destroy_nothing(site):
    site.config["backup"] = {"folder": "backups"}
    await site.use("other_outbound")
    assert Path((await site.cli("backup", "--json")).json["file"]).parent == site.folder / "backups"
    for arguments, message in [
        (("backup", site.path), "is there already"),
        (("backup", site.folder / "state/state.db", "--overwrite"), "is in the state directory"),
        (("restore", site.path), "not a database"),
    ]:
        result = await site.cli(*arguments)
        assert (result.status, message in result.err) == (2, True), result
    assert sorted(file.name for file in (site.folder / "state").iterdir()) == ["seal", "state.db"]


async def test_a_test_alert_says_which_channel_refused_it_with_or_without_a_daemon(site):
    async with chats(site, "dingtalk", "feishu") as (dingtalk, feishu):
        await site.use("other_outbound")
        site.config["alerts"]["feishu"]["url"] = {"env": "ROBOT"}
        site.save()
        dingtalk.refuse = lambda _: 310000
        result = await site.cli("alerts", "test", env={"ROBOT": feishu.url})
        assert (result.status, "code 310000" in result.out, "feishu (feishu): sent" in result.out) == (2, True, True)
        assert not [secret for secret in (TOKEN, SECRET) if secret in result.said]

        await site.daemon(env={"ROBOT": feishu.url})
        assert (await site.cli("alerts", "test", "feishu", "--json")).json["channels"]["feishu"]["sent"]
        assert 'did you mean "feishu"' in (await site.cli("alerts", "test", "fieshu")).err
        assert (len(feishu.texts), len(dingtalk.tries)) == (2, 1)
        number = site.jushuitan.add_document([Line("NEW", 1)])
        await site.perform("sync", names=[])
        await until(lambda: str(number) in feishu.texts[-1])


async def test_metrics_count_documents_and_calls_and_outlast_a_reload(site):
    async def scrape():
        async with (
            aiohttp.ClientSession() as session,
            session.get(daemon.health_url.replace("healthz", "metrics")) as got,
        ):
            text = await got.text()
        assert str(number) not in text
        samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
        return {" ".join([one.name.removeprefix("qsyncd_"), *one.labels.values()]): one.value for one in samples}

    site.retailer.other_outbound()
    number = site.jushuitan.add_document([Line("NEW", 1)])
    once = [faults.Throttled()]
    site.kingdee.intercept = lambda _: once.pop() if once else None
    await site.use("other_outbound")
    daemon = await site.daemon()
    await reaches(site, delivered=1, waiting=1)
    site.connections["kingdee"]["timeout"] = 99
    site.save()
    await daemon.reload()
    await site.perform("pause", names=[], actor="t")
    seen = await scrape()
    assert [seen[f"documents {state} other_outbound"] for state in ("delivered", "waiting", "dead")] == [1, 1, 0]
    assert (seen["paused other_outbound"], seen["calls_total kingdee throttled"]) == (1, 1)
    assert seen["call_seconds_count kingdee"] == seen["calls_total kingdee ok"] + 1 > 3
    assert seen["oldest_undelivered_age_seconds other_outbound"] > 0
    assert "lag_seconds other_outbound" in seen
    await site.decide("skip", number)
    assert (await scrape())["oldest_undelivered_age_seconds other_outbound"] == 0
