"""What would be sent, with nothing written."""

import asyncio
from dataclasses import asdict
from datetime import datetime

import msgspec

from qsyncd import wiring
from qsyncd.codec import Json
from qsyncd.config.loader import load_config
from qsyncd.documents import NEEDS_A_PERSON, rank_gaps, summarize
from qsyncd.engine.preview import Preview
from qsyncd.errors import QsyncError
from qsyncd.operations.missing import report_gaps
from qsyncd.service import Service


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
        forecasts = await trial.run(begin, limit, numbers)
    if absent := set(numbers) - {forecast.number for forecast in forecasts}:
        raise QsyncError(f"the source has no eligible document {', '.join(sorted(absent))} that has changed since then")
    gaps = rank_gaps((index, one.gap) for index, held in enumerate(forecasts) for one in held.reasons if one.gap)
    documents = [
        {
            "number": one.number,
            "outcome": one.outcome,
            "payloads": one.payloads,
            "reason": summarize(one.reasons),
            "reasons": msgspec.to_builtins(one.reasons),
        }
        for one in forecasts
    ]
    held = sum(forecast.outcome in NEEDS_A_PERSON for forecast in forecasts)
    more = len(forecasts) == limit and not numbers
    return {"documents": documents, "held": held, "more": more} | await report_gaps(service, gaps, workbook)
