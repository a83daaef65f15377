"""Starting, following and reading the work that takes long."""

import asyncio
from base64 import b64encode
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

import structlog

from qsyncd import control
from qsyncd.codec import Json
from qsyncd.connectors.gate import background
from qsyncd.engine.trouble import explain
from qsyncd.errors import QsyncError
from qsyncd.language import Language, both, phrase
from qsyncd.operations.status import timestamp
from qsyncd.operations.sync import STOPPED
from qsyncd.service import Service
from qsyncd.store.runs import Abandoned, Run

log = structlog.get_logger()

LOOK_EVERY = 0.1


def start(service: Service, run: Run, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
    """It goes on if whoever asked goes away."""

    async def attempt() -> None:
        background.set(service.timetable is not None)
        try:
            with suppress(Abandoned):
                await work
        except Exception as error:
            trace = None if isinstance(error, QsyncError) else error
            log.error(f"{run.kind} failed", reason=explain(error), exc_info=trace)
            await service.store.runs.note_error(run.id, explain(error), final=True)

    return service.spawn(attempt())


async def follow(service: Service, run: int, is_over: Callable[[], bool]) -> None:
    """Relay its progress until it has finished. Raises what keeps it from that."""
    while True:
        over, now = is_over(), await _find(service, run)
        control.note_progress(now.done, now.total)
        if now.error:
            raise QsyncError(now.error)
        if now.finished_at:
            return
        if over:
            raise QsyncError(STOPPED)
        await asyncio.sleep(LOOK_EVERY)


async def listing(service: Service, limit: int = 50, nightly: bool = True) -> Json:
    return {"runs": [_summary(service, run) for run in await service.store.runs.newest(limit, nightly=nightly)]}


async def show(service: Service, id: int) -> Json:
    summary, report = _summary(service, await _find(service, id)), await service.store.runs.report(id)
    for row in (row for rows in report.values() for row in rows if "zh" in row):
        row["detail"] = both(row["detail"], row.pop("zh"))
    return summary | {"differences": []} | report


async def stop(service: Service, id: int, actor: str) -> Json:
    await service.store.runs.note_error(id, phrase(t"stopped by {actor}"), final=True)
    return _summary(service, await _find(service, id))


async def workbook(service: Service, id: int, language: str = "zh") -> Json:
    from qsyncd.operations.report_workbook import as_report

    result = await show(service, id)
    if result["error"] or not result["finished_at"]:
        raise QsyncError(phrase("it has not finished, so there is no workbook"))
    return {"content": b64encode(await asyncio.to_thread(as_report, result, Language(language))).decode()}


async def _find(service: Service, run: int) -> Run:
    if found := await service.store.runs.get(run):
        return found
    raise QsyncError(phrase(t"there is no run {run}"))


def _summary(service: Service, run: Run) -> Json:
    zone = service.config.zone
    return {
        "id": run.id,
        "kind": run.kind.value,
        "strategies": run.strategies,
        "first": str(run.period.first),
        "last": str(run.period.last),
        "actor": run.actor,
        "started_at": timestamp(run.started_at, zone),
        "finished_at": timestamp(run.finished_at, zone),
        "done": run.done,
        "total": run.total,
        "error": run.error,
        "summary": run.summary,
    }
