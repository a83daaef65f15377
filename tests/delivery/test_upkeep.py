"""Nightly backups, pruning, and the size of the state."""

import asyncio
import sqlite3
from contextlib import closing

from qsyncd.operations.backup import back_up
from qsyncd.sandbox import Line
from qsyncd.store import copies, database, open_store
from tests.support.chats import chats, told
from tests.support.virtual import virtual

DAY = 86400


def ask(file, sql):
    with closing(sqlite3.connect(file)) as state:
        return state.execute(sql).fetchone()[0]


@virtual
async def test_nightly_backups_catch_up_are_thinned_out_and_a_failure_is_told(site):
    folder = site.folder / "backups"
    site.config["backup"] = {"folder": "backups", "schedule": "2 10 * * *", "keep": 2}

    def days():
        return [file.name[-18:-5] for file in sorted(folder.glob("qsyncd-nightly-*"))]

    folder.write_text("in the way")
    async with chats(site, "webhook") as [webhook]:
        await site.use("other_outbound", reconcile="")
        daemon = await site.daemon()
        await asyncio.sleep(20)
        assert told(webhook) == ["backup firing"]
        folder.unlink()
        daemon.signals.reload.set()
        await asyncio.sleep(200)
        assert (days(), told(webhook)[1:]) == (["20260302-1000", "20260302-1002"], ["backup resolved"])
        by_hand = (await back_up(site.folder / "state", site.folder / "backups/by hand.db"))["file"]
        await daemon.stop()
        await asyncio.sleep(3 * DAY)
        for _ in range(2):
            daemon = await site.daemon()
            await asyncio.sleep(60)
            await daemon.stop()
    assert days() == ["20260302-1002", "20260305-1003"]
    assert (len(list(folder.iterdir())), ask(by_hand, "SELECT count(*) > 0 FROM mappings")) == (3, True)


@virtual
async def test_old_payloads_and_history_go_and_nothing_is_posted_again(site):
    site.kingdee.behaviour.repeated_number = "accept"
    state = site.folder / "state/state.db"
    old = [site.retailer.other_outbound() for _ in range(5)]
    held = site.jushuitan.add_document([Line("NEW", 1)])
    await site.use("other_outbound", reconcile="")
    for material in ("01.0001", "01.0002"):
        await site.map("items", {"system": "jushuitan", "code": "SPARE", "kingdee": material})
    await site.sync()
    changes, story = ask(state, "SELECT count(*) FROM mapping_changes"), await site.document(held)
    site.config["keep_days"] = 62

    async def run_after(days):
        await asyncio.sleep(days * DAY)
        site.retailer.other_outbound()
        daemon = await site.daemon()
        await asyncio.sleep(120)
        await daemon.stop()

    await run_after(61)
    assert ask(state, "SELECT count(*) FROM records") == 7
    await run_after(2)
    first = "document_id <= 6 AND document_id NOT IN (SELECT document_id FROM unresolved)"
    assert ask(state, "SELECT count(*) FROM records") == 3
    assert ask(state, f"SELECT count(*) FROM events WHERE {first}") == 0
    assert ask(state, "SELECT count(*) FROM parts WHERE CAST(payload AS TEXT) = '{}' AND length(mappings) > 2") == 5
    assert ask(state, "SELECT count(*) FROM mapping_changes") == changes - 1
    assert ask(state, "SELECT (max(at) - min(at)) / 86400 FROM calls") < 3
    assert await site.document(held) == story
    assert (await site.document(old[0]))["state"] == "delivered"

    site.jushuitan.edit(old[0], remark="touched")
    await site.map("items", {"system": "jushuitan", "code": "NEW", "kingdee": "01.0001", "unit": "Pcs"})
    writes = len(site.writes())
    assert await site.sync() == {"delivered": 8}
    assert [call.operation for call in site.writes()[writes:]].count("Save") <= 1
    assert ask(state, "SELECT count(*) FROM parts") == len(site.kingdee.bills("STK_MisDelivery")) == 8


async def test_readers_that_overlap_do_not_make_the_log_grow_for_ever(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "LARGEST_LOG", 2**20)
    monkeypatch.setattr(database, "LOG_CHECK", 0)

    async def keep_reading(delay):
        await asyncio.sleep(delay)
        with closing(sqlite3.connect(tmp_path / "state.db", isolation_level=None)) as reader:
            while True:
                reader.executescript("BEGIN; SELECT count(*) FROM memory;")
                await asyncio.sleep(0.02)
                reader.commit()

    async with open_store(tmp_path) as store:
        readers, sizes = [asyncio.create_task(keep_reading(delay)) for delay in (0, 0.01)], []
        for turn in range(100):
            await store.memory.remember("filler", f"{turn % 10}" * 200_000)
            sizes.append((tmp_path / "state.db-wal").stat().st_size)
        for reader in readers:
            reader.cancel()
    assert max(sizes) < 8 * 2**20


async def test_a_backup_is_of_one_moment_while_the_state_is_written(tmp_path, monkeypatch):
    monkeypatch.setattr(copies, "PAGES_PER_STEP", 1)
    async with open_store(tmp_path / "state") as store:
        await store.memory.remember("m", "filler" * 3_000_000)
        copying, turn = asyncio.create_task(copies.back_up(tmp_path / "state", tmp_path / "copy.db")), 0
        while not copying.done():
            async with store.database.transaction() as session:
                await session.all("INSERT OR REPLACE INTO memory VALUES ('a', ?1), ('z', ?1)", [str(turn := turn + 1)])
        await copying
    assert ask(tmp_path / "copy.db", "SELECT count(DISTINCT value) FROM memory WHERE key IN ('a', 'z')") <= 1
    assert ask(tmp_path / "copy.db", "PRAGMA integrity_check") == "ok"
    assert ask(tmp_path / "copy.db", "PRAGMA journal_mode") == "delete"
