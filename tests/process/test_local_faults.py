"""Trouble on qsyncd's own machine."""

import asyncio
import resource
import sqlite3
from contextlib import closing

import pytest

from qsyncd.sandbox import Line, faults
from tests.support.processes import until
from tests.support.scripts import named, on
from tests.support.site import EVERY_SECOND
from tests.support.truth import assert_exact


async def test_the_disk_fills_just_after_a_write_and_is_cleared(site):
    site.kingdee.behaviour.repeated_number = "accept"
    await site.use("other_outbound", poll=EVERY_SECOND)
    daemon = await site.daemon()

    def limit_files(size):
        resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    async def down():
        status, body = await daemon.health()
        return status == 503 and body["state_error"]

    site.kingdee.intercept = on("Save", lambda: limit_files(1))
    site.retailer.other_outbound()
    assert "check that the disk has room" in await until(down)
    site.retailer.other_outbound()
    await asyncio.sleep(1.5)
    assert len(named(site.kingdee, "Save BatchSave")) == 1

    limit_files(resource.RLIM_INFINITY)
    await until(lambda: len(daemon.logged("delivered")) >= 2)
    assert_exact(site)
    assert (await daemon.stop()).status == 0


@pytest.mark.parametrize("damage", ["header", "pages", "cut short"])
async def test_a_damaged_state_is_named_left_alone_and_can_be_replaced(site, damage):
    site.retailer.history(days=10)
    await site.use("other_outbound")
    counts, writes = await site.sync(), len(site.writes())
    state = site.folder / "state" / "state.db"
    whole = state.read_bytes()
    keep = {"header": 0, "pages": 8192, "cut short": len(whole) // 2}[damage]
    state.write_bytes(damaged := whole[:keep] + b"\xa5" * (len(whole) - keep) * (damage != "cut short"))
    for command in ("sync", "status", "run"):
        result = await site.cli(command)
        assert (result.status, "it is damaged; restore a backup" in result.said) == (2, True)
    assert state.read_bytes() == damaged

    state.parent.rename(site.folder / "damaged")
    await site.use("other_outbound")
    assert (await site.sync(), len(site.writes())) == (counts, writes)


async def test_a_state_from_a_newer_version_is_refused(site):
    await site.use("other_outbound")
    with closing(sqlite3.connect(site.folder / "state" / "state.db")) as link:
        link.execute("PRAGMA user_version = 99")
    result = await site.cli("sync")
    assert (result.status, "written by a newer qsyncd" in result.err) == (2, True)


async def test_commands_run_while_the_daemon_writes(site):
    site.kingdee.behaviour.repeated_number, site.kingdee.latency = "accept", 0.05
    for _ in range(300):
        site.retailer.other_outbound()
    sheet = site.folder / "suppliers.csv"
    sheet.write_text("system,code,kingdee\n" + "".join(f"jushuitan,S{index},V{index}\n" for index in range(5000)))
    await site.use("other_outbound")
    await site.daemon()
    commands = ["sync", "sync", "status", "documents list", f"mappings import suppliers {sheet}"]
    results = await asyncio.gather(*(site.cli(*command.split()) for command in commands))
    assert [result.status for result in results] == [0] * len(commands)
    assert_exact(site)


async def test_commands_reach_the_daemon_while_its_file_is_broken(site):
    await site.use("other_outbound")
    await site.daemon()
    site.path.write_text(site.path.read_text() + "[[[")
    assert (await site.cli("status", "--json")).json["daemon"]


async def test_unreadable_replies_leak_nothing_and_lose_nothing(site):
    site.jushuitan.add_document([Line("CUP-RED", 1)], remark="张三 13800138000")
    replies = iter([faults.ReplyGarbled(), faults.HugeReply(), faults.HttpStatus(200)])
    site.jushuitan.intercept = on(
        "other_query", lambda: next(replies), times=3, when=lambda call: "status" not in call.args
    )
    await site.use("other_outbound")
    result = await site.cli("--verbose", "sync")
    assert (result.status, "a reply of over 64 MB" in result.err, "not JSON" in result.err) == (0, True, True)
    secrets = [site.connections[name]["app_secret"] for name in ("kingdee", "jushuitan")]
    token = site.jushuitan.calls[-1].envelope["access_token"]
    assert [text for text in ("13800138000", token, *secrets) if text in result.said] == []
    assert_exact(site)
