"""Reconciliations, backfills and stock comparisons: starting one, following it, and reading what it found."""

from datetime import timedelta

from aiohttp import web

from qsyncd.codec import Json
from qsyncd.language import phrase
from qsyncd.period import today
from qsyncd.web.rendering import link
from qsyncd.web.routing import Route, or_not_found
from qsyncd.web.visit import Visit, download

RUNS_SHOWN, ROWS_A_PAGE = 100, 100


async def listing(visit: Visit) -> web.Response:
    nightly, yesterday = bool(visit.text("nightly")), today(visit.service.config.zone) - timedelta(1)
    found = await visit.ask("runs.list", limit=RUNS_SHOWN, nightly=nightly)
    days = {"first": yesterday.replace(day=1), "last": yesterday}
    return await visit.page("runs", nightly=nightly, **days, **found)


async def reconcile(visit: Visit) -> web.Response:
    names = [name] if (name := visit.text("strategy")) else []
    return _follow(visit, await visit.act("reconcile", names=names, **_days(visit), wait=False))


async def backfill(visit: Visit) -> web.Response:
    asked = {"strategy": visit.text("strategy"), **_days(visit)}
    if visit.text("count"):
        return await visit.page("backfill_count", **asked, **await visit.act("backfill", **asked, dry_run=True))
    return _follow(visit, await visit.act("backfill", **asked, wait=False))


async def stock(visit: Visit) -> web.Response:
    return _follow(visit, await visit.act("stock", wait=False))


async def show(visit: Visit) -> web.Response:
    run, start, kind = await _run(visit), visit.number("from") or 0, visit.text("kind")
    if run["kind"] == "stock":
        rows = [row for row in run.get("stock", []) if row["difference"]]
    else:
        rows = [row for row in run["differences"] if kind in ("", row["kind"])]
    paging = {"start": start, "following": start + ROWS_A_PAGE < len(rows) and start + ROWS_A_PAGE}
    return await visit.page("run", run=run, rows=rows[start : start + ROWS_A_PAGE], kind=kind, **paging)


async def stop(visit: Visit) -> web.Response:
    await visit.act("runs.stop", id=(await _run(visit))["id"])
    return visit.go()


async def workbook(visit: Visit) -> web.Response:
    run = await _run(visit)
    made = await visit.ask("runs.workbook", id=run["id"], language=visit.language.value)
    return download(f"{run['kind']}-{run['first']}-{run['last']}.xlsx", made["content"])


def _days(visit: Visit) -> Json:
    return {"first": visit.text("first"), "last": visit.text("last")}


def _follow(visit: Visit, started: Json) -> web.Response:
    return visit.go(link("runs", started["run"]))


async def _run(visit: Visit) -> Json:
    return await or_not_found(visit.ask("runs.show", id=visit.number("id") or 0), phrase("No such run is on record."))


ROUTES = [
    Route("GET", "/runs", listing),
    Route("POST", "/runs/reconcile", reconcile),
    Route("POST", "/runs/backfill", backfill),
    Route("POST", "/runs/stock", stock),
    Route("GET", "/runs/{id}", show),
    Route("POST", "/runs/{id}/stop", stop),
    Route("GET", "/runs/{id}/workbook.xlsx", workbook),
]
