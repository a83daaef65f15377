"""Looking at documents."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import msgspec

from qsyncd import codec
from qsyncd.codec import Json
from qsyncd.documents import Document, State, summarize
from qsyncd.engine.drafts import draft_of, used_by
from qsyncd.engine.lookups import as_record
from qsyncd.language import phrase
from qsyncd.operations.decisions import allowed
from qsyncd.operations.selection import by_id, filter_of, numbered
from qsyncd.operations.status import timestamp
from qsyncd.service import Service
from qsyncd.store.desk import Entry
from qsyncd.store.inbox import STANDINGS


async def listing(
    service: Service, strategies: Sequence[str] = (), states: Sequence[str] = (), limit: int = 1000, **filters: Any
) -> Json:
    entries = await service.store.desk.find(filter_of(service, strategies, states, **filters), limit + 1)
    return {
        "documents": [_summary(service, entry) for entry in entries[:limit]],
        "more": len(entries) > limit,
    }


async def show(service: Service, number: str = "", strategies: Sequence[str] = (), id: int | None = None) -> Json:
    entries = await (numbered(service, number, strategies) if id is None else by_id(service, [id]))
    return {"documents": [_summary(service, entry) | await _story(service, entry) for entry in entries]}


async def _story(service: Service, entry: Entry) -> Json:
    story, zone = await service.store.desk.story(entry.id), service.config.zone
    document = story.document
    # A refused write leaves no part behind, but its event names the number.
    numbers = {word.rstrip(",:") for event in story.events if event["call"] for word in event["detail"].split()}
    return _mapped(service, entry, document) | {
        "record": document.raw or None,
        "parts": [asdict(part) for part in document.parts],
        "history": [event | {"at": timestamp(event["at"], zone)} for event in story.events],
        "calls": [_own_share(call, numbers) | {"at": timestamp(call["at"], zone)} for call in story.calls],
        "allowed": allowed(service, entry),
    }


def _mapped(service: Service, entry: Entry, document: Document) -> Json:
    """The mapping rows used, and each source line beside what the recipe makes of it."""
    if not document.raw:
        return {"mappings": [used for part in document.parts for used in part.mappings], "lines": []}
    draft = draft_of(document, service.config.strategies[entry.strategy], service.store.mappings.find)
    lines = [{"position": at, "source": line, "target": []} for at, line in enumerate(draft.source_lines, 1)]
    for line in draft.lines:
        lines[line.position - 1]["target"].append(line.fields)
    return {"mappings": as_record(used_by(draft)), "lines": lines}


def _own_share(value: Any, numbers: set[str]) -> Any:
    """A batch's request or reply, less the other documents' entries in its lists."""
    if isinstance(value, dict):
        return {key: _own_share(item, numbers) for key, item in value.items()}
    if isinstance(value, list):
        own = [one for one in value if isinstance(one, dict) and numbers.intersection(_texts(one))]
        return own or value
    return value


def _texts(fields: Json) -> list[str]:
    return [value for value in fields.values() if isinstance(value, str) and not value.isdecimal()]


def _summary(service: Service, entry: Entry) -> Json:
    zone, reason = service.config.zone, summarize(entry.reasons)
    if entry.state is State.IGNORED and entry.effective_at:
        reason = phrase("It took effect before `start`.")
    elif entry.state is State.IGNORED:
        reason = phrase(t"It is {STANDINGS[entry.standing]} at the source.")
    return {
        "id": entry.id,
        "strategy": entry.strategy,
        "number": entry.number,
        "target_numbers": entry.target_numbers,
        "state": entry.state.value,
        "day": entry.day or None,
        "since": timestamp(entry.since, zone),
        "took_effect": timestamp(entry.effective_at, zone),
        "attempts": entry.attempts,
        "reason": reason,
        "reasons": msgspec.to_builtins(entry.reasons),
        "linked_to": list(entry.repairs.links.values()),
        "redated_to": entry.repairs.day,
        "remapped": codec.decode(entry.remapped or "[]"),
    }
