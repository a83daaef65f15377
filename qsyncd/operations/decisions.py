"""Deciding about documents, one by one or in bulk."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from qsyncd.codec import Json
from qsyncd.connectors.registry import KINDS, Role
from qsyncd.documents import LOOKALIKE, NEEDS_A_PERSON, Reason, Repairs, Stage, State, lookalike_among
from qsyncd.errors import QsyncError
from qsyncd.language import both, joined, phrase
from qsyncd.operations.selection import by_id, filter_of, only, typed_day
from qsyncd.period import today
from qsyncd.service import Service
from qsyncd.store import decisions
from qsyncd.store.decisions import Choice, Decision
from qsyncd.store.desk import Entry

MOST_AT_ONCE = 100_000
FURTHEST_AHEAD = 31
HELD = (*NEEDS_A_PERSON, State.PENDING)
ALLOWED = {
    Decision.RETRY: (*HELD, State.SKIPPED),
    Decision.SKIP: HELD,
    Decision.ACCEPT: (State.CONFLICT, State.DELIVERED),
    Decision.REPOST: (State.CONFLICT, State.DELIVERED),
    Decision.LINK: (*HELD, State.SKIPPED),
    Decision.REDATE: HELD,
}


def allowed(service: Service, entry: Entry) -> list[Decision]:
    role = _target(service, entry)
    possible = {Decision.LINK: role.numbered, Decision.REDATE: role.dated}
    return [one for one in Decision if entry.state in ALLOWED[one] and possible.get(one, True)]


def _target(service: Service, entry: Entry) -> Role:
    config = service.config
    role = KINDS[config.connections[config.strategies[entry.strategy].target or ""].kind].target
    assert role, "the config was checked"
    return role


async def decide(
    service: Service,
    decision: str,
    actor: str,
    note: str = "",
    numbers: Sequence[str] = (),
    ids: Sequence[int] = (),
    strategies: Sequence[str] = (),
    states: Sequence[str] = (),
    bills: Sequence[str] = (),
    day: str | None = None,
    **filters: Any,
) -> Json:
    """Apply a decision to the documents with these numbers or ids, or else to all that the filters pick."""
    choice, note = Decision(decision), note.strip()
    if choice is Decision.ACCEPT and not note:
        raise QsyncError(phrase("say why the difference is accepted, in a note"))
    if bool(numbers or ids) == bool(states or any(filters.values())):
        raise QsyncError(phrase("choose documents either by number or by filters, such as a state"))
    entries = [await only(service, number, strategies) for number in dict.fromkeys(numbers)] + await by_id(service, ids)
    if not entries:
        # What is delivered or skipped is taken in bulk only when it is asked for.
        usual = [state for state in ALLOWED[choice] if state in NEEDS_A_PERSON or filters.get("remapped")]
        entries = await service.store.desk.find(
            filter_of(service, strategies, states or usual, **filters), MOST_AT_ONCE
        )
    await _check(service, choice, entries)
    # To accept a look-alike is to say that its bill is the document's.
    alike = [entry for entry in entries if choice is Decision.ACCEPT and lookalike_among(entry.reasons)]
    links = _links(entries if choice is Decision.LINK else alike, [bill.strip() for bill in bills], note)
    if choice is Decision.REDATE:
        others = _redatings(entries, _day_to_post(service, day), note)
    else:
        named = bool(numbers or ids) or filters.get("reason") == LOOKALIKE
        rest = [
            entry for entry in entries if choice is not Decision.LINK and not (alike and lookalike_among(entry.reasons))
        ]
        others = [Choice(entry, _repairs(choice, entry, named=named), note) for entry in rest]
    choices, database = links + others, service.store.database
    done = await decisions.decide(database, Decision.LINK, links, actor, []) if links else set()
    done |= await decisions.decide(database, choice, others, actor, _reasons(choice, actor, note))
    service.wake()
    return {
        "done": [one.entry.number for one in choices if one.entry.id in done],
        "changed_meanwhile": [one.entry.number for one in choices if one.entry.id not in done],
    }


async def _check(service: Service, choice: Decision, entries: Sequence[Entry]) -> None:
    database, ids = service.store.database, [entry.id for entry in entries]
    unsettled = await decisions.parts_at(database, ids, [Stage.INTENT, Stage.UNKNOWN, Stage.REMOVING])
    posted = await decisions.parts_at(database, ids, [Stage.DONE])
    for entry in entries:
        number, states = entry.number, ", ".join(ALLOWED[choice])
        if entry.state not in ALLOWED[choice]:
            english = f"{number} is {entry.state}, and {choice} is for documents that are: {states}"
            raise QsyncError(both(english, f"{number} 目前的状态不能执行这项操作"))
        if choice not in allowed(service, entry):
            raise QsyncError(
                both(f"the target of {entry.strategy} has no use for {choice}", f"{entry.strategy} 不支持这项操作")
            )
        if entry.pruned and choice not in (Decision.SKIP, Decision.ACCEPT):
            raise QsyncError(phrase(t"the source record of {number} has been pruned; backfill {entry.day} first"))
        if choice is Decision.LINK and entry.id in unsettled:
            raise QsyncError(phrase(t"a write of {number} is not confirmed yet; try again in a few minutes"))
        if choice is Decision.REDATE and entry.id in posted and entry.state is not State.CONFLICT:
            raise QsyncError(phrase(t"a part of {number} is approved under its own date, so it cannot be re-dated"))


def _repairs(choice: Decision, entry: Entry, *, named: bool) -> Repairs:
    """Only a person who has `named` a document has said that it is no other bill's duplicate."""
    if choice is Decision.REPOST:
        overruled = named and bool(lookalike_among(entry.reasons))
        # A linked bill that is still there stays linked, so that reposting doubles nothing.
        lost = {reason.about for reason in entry.reasons if reason.code in ("gone", "no_such_bill", "claimed")}
        links = {position: number for position, number in entry.repairs.links.items() if number not in lost}
        return replace(entry.repairs, links=links, distinct=entry.repairs.distinct or overruled)
    if choice is Decision.ACCEPT and entry.state is State.DELIVERED and named and not entry.remapped:
        return replace(entry.repairs, distinct=True)
    return entry.repairs


def _links(entries: Sequence[Entry], bills: Sequence[str], note: str) -> list[Choice]:
    """Without `bills`, each document takes the look-alikes that its reason names, the oldest document first."""
    if bills and len(entries) != 1:
        raise QsyncError(phrase("bills can be named for one document at a time"))
    if len({bill.lower() for bill in bills if bill}) < len(bills):
        raise QsyncError(phrase("name each bill once, in the order of the document's parts"))
    taken: set[str] = set()
    choices = []
    for entry in sorted(entries, key=lambda entry: entry.id):
        links = dict(enumerate(bills, 1))
        candidates = [pair for reason in entry.reasons for pair in reason.bills]
        if not links and not candidates:
            raise QsyncError(phrase(t"{entry.number} has no look-alike; name the bill that was keyed for it"))
        for position, number in candidates if not bills else ():
            if position not in links and number not in taken:
                links[position] = number
                taken.add(number)
        if links:
            detail = phrase(t"linked to {', '.join(links.values())}")
            choices.append(
                Choice(entry, replace(entry.repairs, links=entry.repairs.links | links, day=None), _noted(detail, note))
            )
    return choices


def _day_to_post(service: Service, text: str | None) -> str:
    if not text:
        raise QsyncError(phrase("give the day to post it under, as in 2027-01-01"))
    if ((day := typed_day(text)) - today(service.config.zone)).days > FURTHEST_AHEAD:
        raise QsyncError(phrase(t"{day} is over a month ahead; check the year"))
    return day.isoformat()


def _redatings(entries: Sequence[Entry], day: str, note: str) -> list[Choice]:
    return [
        Choice(entry, replace(entry.repairs, day=day), _noted(phrase(t"re-dated from {entry.day} to {day}"), note))
        for entry in entries
    ]


def _noted(text: str, note: str) -> str:
    return joined(filter(None, (text, note)), ": ", "：")


def _reasons(choice: Decision, actor: str, note: str) -> list[Reason]:
    if choice not in (Decision.SKIP, Decision.ACCEPT):
        return []
    text = phrase(t"Skipped by {actor}") if choice is Decision.SKIP else phrase(t"Accepted by {actor}")
    return [Reason(choice.value, _noted(text, note))]
