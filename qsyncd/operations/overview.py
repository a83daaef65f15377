"""Whether all is well, and what each strategy has moved in the last days."""

from dataclasses import dataclass
from datetime import date, timedelta

from qsyncd.codec import Json
from qsyncd.documents import NEEDS_A_PERSON
from qsyncd.operations.status import health, status, timestamp
from qsyncd.period import Period, day_at, today
from qsyncd.service import Service

CHARTED_DAYS = 14


@dataclass
class Day:
    day: date
    delivered: int = 0
    failed: int = 0


async def overview(service: Service) -> Json:
    config = service.config
    report, condition = await status(service), await health(service)
    for name, one in report["strategies"].items():
        one |= {"days": await _days(service, name), "description": config.strategies[name].recipe.description}
        one["held"] = sum(one["counts"][state] for state in NEEDS_A_PERSON)
    return report | {"condition": condition["status"], "state_error": condition["state_error"]}


async def held_count(service: Service) -> int:
    counts = [await service.store.desk.counts(name) for name in service.config.strategies]
    return sum(one.get(state, 0) for one in counts for state in NEEDS_A_PERSON)


async def activity(service: Service, most: int) -> list[Json]:
    """What people have asked for, the latest first."""
    actions = await service.store.journal.newest(most)
    return [action | {"at": timestamp(action["at"], service.config.zone)} for action in actions]


async def _days(service: Service, name: str) -> list[Day]:
    zone, first = service.config.zone, today(service.config.zone) - timedelta(CHARTED_DAYS - 1)
    days = {(day := first + timedelta(offset)): Day(day) for offset in range(CHARTED_DAYS)}
    for tally in await service.store.tallies.since(name, Period(first, first).seconds(zone)[0]):
        if one := days.get(day_at(tally.began, zone)):
            one.delivered += tally.delivered
            one.failed += tally.failed
    return list(days.values())
