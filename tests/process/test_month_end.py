"""Backfill, reconcile, stock and the repairs from the command line."""

import asyncio
import os
import pty
import signal
import subprocess
import sys

import openpyxl
import pytest

from qsyncd.sandbox import Line
from tests.history.test_backfill import key_by_hand
from tests.support.mariadb import query
from tests.support.processes import until
from tests.support.targets import kingdee
from tests.support.truth import OUTBOUND, assert_exact


def days(site, first, last=0):
    period = site.period(first, last)
    return "--from", period["first"], "--to", period["last"]


@pytest.mark.parametrize("daemon", [False, True])
async def test_a_month_end(site, daemon):
    flow, then = await kingdee(site), site.ago(days=50)
    keyed, closed = flow.add(at=then), flow.add("CUP-BLU", at=site.ago(days=55))
    hostile = site.jushuitan.add_document([Line("=1+1", 1)], at=then)
    bill = key_by_hand(site, kingdee, then)
    site.kingdee.close_period("100", site.ago(days=53).date())
    if daemon:
        await site.daemon()

    counted = await site.cli("backfill", flow.strategy, *days(site, 60), "--dry-run")
    assert (counted.status, "3 documents, of which 3 are new" in counted.out) == (0, True)
    filled = await site.cli("backfill", flow.strategy, *days(site, 60), "--json")
    assert (filled.status, filled.json["needs_a_person"]) == (1, 3)
    assert (await site.cli("documents", "link", keyed, bill)).status == 0
    redated = await site.cli("documents", "redate", "--reason", "closed_period", "--to", then.date(), "--json")
    assert redated.json["done"] == [str(closed)]
    await site.cli("sync")

    file = site.folder / "对账.xlsx"
    result = await site.cli("reconcile", *days(site, 60), "--xlsx", file, "--language", "en")
    assert (result.status, "missing" in result.out, "=1+1" in result.out) == (1, True, True)
    book = {sheet.title: [*sheet.values] for sheet in openpyxl.load_workbook(file)}
    assert [row[1:3] for row in book["Differences found"][1:]] == [("Missing from the target", str(hostile))]
    assert [row[1:7] for row in book["Totals by item and warehouse"][1:]] == [
        (material, "CK001", "Pcs", -2, -2, 0) for material in ("01.0001", "01.0002", "01.0004")
    ]
    listed = [book[f"{what} documents"][1][1] for what in ("Undelivered", "Re-dated", "Linked")]
    assert listed == [str(hostile), str(closed), str(keyed)]

    assert (await site.cli("documents", "skip", "--item", "=1+1")).status == 0
    clean = await site.cli("reconcile", *days(site, 60), "--json", "--xlsx", file, "--overwrite")
    assert (clean.status, clean.json["differences"]) == (0, [])
    assert "汇总" in openpyxl.load_workbook(file).sheetnames
    stock = await site.cli("stock", "--xlsx", file, "--overwrite")
    assert "pairs of item and warehouse" in stock.out
    assert openpyxl.load_workbook(file)["库存核对"].max_row > 100


async def test_a_killed_backfill_goes_on_from_where_it_was_and_shows_a_bar(site):
    flow = await kingdee(site)
    for ago in range(50, 140, 10):
        flow.add(at=site.ago(days=ago))
    site.jushuitan.latency = 0.02

    def windows():
        return [call.args["modified_begin"] for call in site.jushuitan.calls if "date_type" in call.args]

    first = await site.spawn("backfill", flow.strategy, *days(site, 140, 45))
    await until(lambda: len(set(windows())) > 5)
    await first.stop(signal.SIGKILL)
    asked = len(windows())

    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "qsyncd", "-c", site.path, "backfill", flow.strategy, *days(site, 140, 45)]
    again = await asyncio.create_subprocess_exec(
        *command, stderr=terminal, stdout=subprocess.DEVNULL, env=os.environ | {"TERM": "xterm"}
    )
    os.close(terminal)
    shown = await asyncio.to_thread(everything_on, screen)
    assert await again.wait() == 0
    assert b"100%" in shown
    assert min(windows()[asked:]) > min(windows())
    assert_exact(site)
    assert len(site.kingdee.bills(OUTBOUND)) == 9


def everything_on(screen):
    shown = b""
    with os.fdopen(screen, "rb", buffering=0) as stream:
        try:
            while chunk := stream.read(4096):
                shown += chunk
        except OSError:
            pass
    return shown


async def test_mariadb_is_compared_and_repaired(site, mariadb):
    site.connections["reports"] = table = await mariadb.new_database()
    number, *_ = (site.retailer.transfer_out(status=status) for status in "CAB")
    await site.use("transfers")
    assert await site.differences(1) != []
    await site.sync()
    assert await site.differences(1) == []
    await query(table, f"UPDATE stock_transfer_out SET stock_org = '999' WHERE bill_no = '{number}'")
    assert await site.differences(1) == [("different_content", number)]

    daemon = await site.daemon()
    assert (await until(lambda: daemon.logged("reconciled")))[0]["mended"] == 1

    async def agrees():
        return await site.differences(1) == []

    await until(agrees)
