"""Looking at documents, and deciding about them."""

from dataclasses import asdict

import msgspec

from qsyncd.codec import Json
from qsyncd.documents import COUNTED, State, summarize
from qsyncd.errors import QsyncError
from qsyncd.operations.status import timestamp
from qsyncd.service import Service
from qsyncd.store.desk import Decision, Entry

MOST_AT_ONCE = 100_000
ALLOWED = {
    Decision.RETRY: (State.DEAD, State.SKIPPED, State.WAITING, State.CONFLICT, State.PENDING),
    Decision.SKIP: (State.DEAD, State.WAITING, State.CONFLICT, State.PENDING),
    Decision.ACCEPT: (State.CONFLICT,),
    Decision.REPOST: (State.CONFLICT, State.DELIVERED),
}


async def listing(service: Service, strategies: list[str], states: list[str], limit: int) -> Json:
    chosen = [State(state) for state in dict.fromkeys(states)] or COUNTED
    entries = await service.store.desk.newest(service.config.choose(strategies), chosen, limit + 1)
    return {
        "documents": [_summary(service, entry) for entry in entries[:limit]],
        "more": len(entries) > limit,
    }


async def show(service: Service, number: str, strategies: list[str]) -> Json:
    documents = []
    for entry in await _numbered(service, number, strategies):
        story = await service.store.desk.story(entry.id)
        history = [event | {"at": timestamp(event["at"], service.config.zone)} for event in story.events]
        parts = [asdict(part) for part in story.parts]
        documents.append(_summary(service, entry) | {"record": story.raw, "parts": parts, "history": history})
    return {"documents": documents}


async def decide(
    service: Service,
    decision: str,
    numbers: list[str],
    strategies: list[str],
    states: list[str],
    actor: str,
    note: str,
) -> Json:
    """Apply a decision to the documents with these numbers, or else to all in these states."""
    choice = Decision(decision)
    if choice is Decision.ACCEPT and not note.strip():
        raise QsyncError("say why the difference is accepted, with --note")
    if bool(numbers) == bool(states):
        raise QsyncError("give either document numbers or --state")
    entries = [await _only(service, number, strategies) for number in dict.fromkeys(numbers)]
    if states:
        chosen = [State(state) for state in dict.fromkeys(states)]
        entries = await service.store.desk.newest(service.config.choose(strategies), chosen, MOST_AT_ONCE)
    for entry in entries:
        if entry.state not in ALLOWED[choice]:
            allowed = ", ".join(ALLOWED[choice])
            raise QsyncError(f"{entry.number} is {entry.state}, and {choice} is for documents that are: {allowed}")
    applied = await service.store.desk.decide(choice, entries, actor, note.strip())
    service.wake()
    done = {entry.id for entry in applied}
    return {
        "done": [entry.number for entry in applied],
        "changed_meanwhile": [entry.number for entry in entries if entry.id not in done],
    }


async def _numbered(service: Service, number: str, strategies: list[str]) -> list[Entry]:
    if entries := await service.store.desk.numbered(service.config.choose(strategies), number.strip()):
        return entries
    raise QsyncError(f'no document has the number "{number}"; `qsyncd documents list` shows those that were read')


async def _only(service: Service, number: str, strategies: list[str]) -> Entry:
    entry, *others = await _numbered(service, number, strategies)
    if others:
        names = ", ".join(one.strategy for one in (entry, *others))
        raise QsyncError(f"{number} is in more than one strategy ({names}); choose with --strategy")
    return entry


def _summary(service: Service, entry: Entry) -> Json:
    zone = service.config.zone
    reason: str = summarize(entry.reasons)
    if entry.state is State.IGNORED:
        reason = "It took effect before `start`." if entry.effective_at else f"It is {entry.standing} at the source."
    return {
        "strategy": entry.strategy,
        "number": entry.number,
        "target_numbers": entry.target_numbers,
        "state": entry.state.value,
        "since": timestamp(entry.since, zone),
        "took_effect": timestamp(entry.effective_at, zone),
        "attempts": entry.attempts,
        "reason": reason,
        "reasons": msgspec.to_builtins(entry.reasons),
    }
