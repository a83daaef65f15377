"""From what a person has typed to documents and days."""

from collections.abc import Sequence
from datetime import date

from qsyncd.documents import COUNTED, State
from qsyncd.errors import QsyncError
from qsyncd.language import phrase
from qsyncd.period import Period
from qsyncd.service import Service
from qsyncd.store.desk import Entry, Filter

LONGEST_PERIOD = 3660


def filter_of(
    service: Service,
    strategies: Sequence[str],
    states: Sequence[str],
    number: str = "",
    item: str = "",
    first: str | None = None,
    last: str | None = None,
    reason: str = "",
    remapped: bool = False,
    before: int | None = None,
) -> Filter:
    chosen = [State(state) for state in dict.fromkeys(states)] or COUNTED
    first, last = (typed_day(text).isoformat() if text else None for text in (first, last))
    names = service.config.choose([*strategies])
    return Filter(names, chosen, number.strip(), item.strip(), first, last, reason.strip(), remapped, before)


async def numbered(service: Service, number: str, strategies: Sequence[str]) -> list[Entry]:
    if entries := await service.store.desk.numbered(service.config.choose([*strategies]), number.strip()):
        return entries
    raise QsyncError(
        phrase(t'no document has the number "{number}"; `qsyncd documents list` shows those that were read')
    )


async def only(service: Service, number: str, strategies: Sequence[str]) -> Entry:
    entry, *others = await numbered(service, number, strategies)
    if others:
        names = ", ".join(one.strategy for one in (entry, *others))
        raise QsyncError(phrase(t"{number} is in more than one strategy ({names}); choose with --strategy"))
    return entry


async def by_id(service: Service, ids: Sequence[int]) -> list[Entry]:
    entries = [one for one in await service.store.desk.entries(ids) if one.strategy in service.config.strategies]
    if len(entries) < len(set(ids)):
        raise QsyncError(phrase("there is no such document"))
    return entries


def moving(service: Service, names: Sequence[str]) -> list[str]:
    """These strategies, or all, less those that fill a mapping table."""
    config = service.config
    if chosen := [name for name in config.choose([*names]) if not config.strategies[name].fills]:
        return chosen
    raise QsyncError(phrase("choose a strategy that moves documents"))


def period_of(first: str, last: str) -> Period:
    period = Period(typed_day(first), typed_day(last))
    if period.days < 1:
        raise QsyncError(phrase(t"the first day, {period.first}, is after the last, {period.last}; swap them"))
    if period.days > LONGEST_PERIOD:
        raise QsyncError(phrase(t"that is over {LONGEST_PERIOD} days; check the years"))
    return period


def typed_day(text: str) -> date:
    try:
        if 1971 <= (day := date.fromisoformat(text.strip())).year <= 2200:
            return day
    except ValueError:
        pass
    raise QsyncError(phrase(t'"{text}" is not a day; write it as in 2026-12-31'))
