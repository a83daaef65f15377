"""What would be sent, with nothing written."""

import asyncio
from dataclasses import asdict
from datetime import datetime
from functools import cache

import msgspec

from qsyncd import wiring
from qsyncd.codec import Json
from qsyncd.config.loader import load_config
from qsyncd.documents import NEEDS_A_PERSON, Gap, rank_gaps, summarize
from qsyncd.engine.lookups import Finder
from qsyncd.engine.matching import Matching
from qsyncd.engine.preview import Forecast, Preview
from qsyncd.errors import QsyncError
from qsyncd.operations.missing import report_gaps
from qsyncd.service import Service
from qsyncd.store.mappings import Cells, Criteria


async def preview(
    service: Service, strategy: str, limit: int, numbers: list[str], since: str | None, workbook: bool | None
) -> Json:
    """`workbook` asks for the sheet of the codes that these documents lack."""
    # The file as it is now, so that a change can be tried before the daemon is told to load it.
    config = await asyncio.to_thread(load_config, service.config.path)
    [name] = config.choose([strategy])
    chosen = config.strategies[name]
    async with service.trial(config) as links:
        if chosen.fills:
            changes = await wiring.matching_of(chosen, links, service.store).match(dry_run=True)
            return asdict(changes) | {"table": chosen.transform.write["table"], "dry_run": True, "notes": []}
        begin = datetime.fromisoformat(since).replace(tzinfo=config.zone).timestamp() if since else chosen.profile.start
        trial = Preview(chosen, wiring.source_of(chosen, links), wiring.target_of(chosen, links), service.store)
        records = await trial.documents(begin, limit, numbers)
        forecasts = await trial.forecast(records, service.store.mappings.find)
        fillers = [wiring.matching_of(one, links, service.store) for one in config.strategies.values() if one.fills]
        if find := await _after_matching(service, fillers, [gap for gap, _ in _gaps(forecasts)]):
            forecasts = await trial.forecast(records, find)
    if absent := set(numbers) - {forecast.number for forecast in forecasts}:
        raise QsyncError(f"the source has no eligible document {', '.join(sorted(absent))} that has changed since then")
    documents = [
        {
            "number": one.number,
            "outcome": one.outcome,
            "record": document.raw,
            "payloads": one.payloads,
            "reason": summarize(one.reasons),
            "reasons": msgspec.to_builtins(one.reasons),
        }
        for one, document in zip(forecasts, records, strict=True)
    ]
    held = sum(forecast.outcome in NEEDS_A_PERSON for forecast in forecasts)
    more = len(forecasts) == limit and not numbers
    return {"documents": documents, "held": held, "more": more} | await report_gaps(service, _gaps(forecasts), workbook)


def _gaps(forecasts: list[Forecast]) -> list[tuple[Gap, int]]:
    return rank_gaps((index, one.gap) for index, held in enumerate(forecasts) for one in held.reasons if one.gap)


async def _after_matching(service: Service, fillers: list[Matching], gaps: list[Gap]) -> Finder | None:
    """Looks up as if the master data strategies had seen these gaps. None if that would change nothing."""
    found = {
        filler.strategy.name: (own[0].table, await filler.rows(own))
        for filler in fillers
        if (own := filler.own_gaps(gaps))
    }

    @cache
    def find(table: str, criteria: Criteria) -> list[Cells]:
        rows = (row for name, rows in found.values() if name == table for row in rows)
        return service.store.mappings.find(table, criteria) or [row for row in rows if row.items() >= set(criteria)]

    return find if found else None
