"""Reconciling, backfilling and comparing stock from the console."""

import io

import openpyxl

from qsyncd.sandbox.line import Line
from tests.console.clerk import OUTBOUND, counted
from tests.support.processes import until


async def finished(mei, page):
    async def look():
        now = await mei.get(page.path)
        return "<progress" not in now.html and now

    return await until(look)


async def test_a_difference_is_found_then_backfilled_and_stock_compared(site, start, clerk):
    old = site.jushuitan.add_document([Line("CUP-RED", 2)], site=20001, at=site.ago(days=45))
    mei = clerk(await start())
    assert "No runs yet" in (await mei.sign_in(path="/sign-in?next=/runs")).text
    days = {"first": str(site.ago(days=46).date()), "last": str(site.ago(days=44).date()), "back": "/runs"}

    swapped = await mei.post("/runs/reconcile", days | {"first": "2100-01-01", "form": "reconcile"})
    assert ("swap them" in swapped.text, swapped.values("first")[0]) == (True, "2100-01-01")

    page = await finished(mei, await mei.post("/runs/reconcile", days))
    assert "1 difference" in page.text
    assert f"{old} JST-{old} Missing from the target" in page.text
    assert str(old) not in (await mei.get(page.path, params={"kind": "duplicate"})).text
    book = openpyxl.load_workbook(io.BytesIO((await mei.get(f"{page.path}/workbook.xlsx")).body))
    assert book["Differences found"]["C2"].value == str(old)

    asked = days | {"strategy": "other_outbound"}
    assert "New to qsyncd1" in (await mei.post("/runs/backfill", asked | {"count": "1"})).text
    assert site.writes() == []
    assert "1 Delivered" in (await finished(mei, await mei.post("/runs/backfill", asked))).text
    await counted(site, delivered=1)
    assert "Both systems agree" in (await finished(mei, await mei.post("/runs/reconcile", days))).text
    assert len(site.kingdee.bills(OUTBOUND)) == 1

    site.jushuitan.add_stock("POT-TEA", 7, site=20001)
    assert "01.0009 POT-TEA CK001 7 Pcs" in (await finished(mei, await mei.post("/runs/stock"))).text

    long = await mei.post("/runs/reconcile", days | {"first": str(site.ago(days=3000).date())})
    assert "stopped by mei" in (await mei.post(f"{long.path}/stop", {"back": long.path})).text
    assert len((await mei.get("/runs")).links(r"/runs/\d+")) == 5


async def test_a_run_does_not_claim_agreement_for_held_documents_or_for_none(site, start, clerk):
    site.jushuitan.add_document([Line("UNMAPPED", 1)], site=20001)
    mei = clerk(await start(reconcile="30 2 * * *"))
    await mei.sign_in()

    async def nightly():
        return (await mei.get("/runs?nightly=1")).links(r"/runs/\d+")

    page = await finished(mei, await mei.get((await until(nightly))[0]))
    assert ("1 difference" in page.text, "Both systems agree" in page.text) == (True, False)

    day = str(site.ago(days=20).date())
    page = await finished(mei, await mei.post("/runs/reconcile", {"first": day, "last": day}))
    assert "Nothing to compare" in page.text
