"""Reading a source's history, day by day."""

from collections.abc import AsyncIterator, Awaitable, Callable

from qsyncd import clock
from qsyncd.connectors.sources import MOST_DAYS, Record, Source
from qsyncd.period import Period

QUIET = 500
"""With fewer documents than this in a step, the next one takes more days."""

type OnStep = Callable[[int, int], Awaitable[None]]
"""Told how many days are done, and of how many."""


async def walk(
    source: Source, period: Period, on_step: OnStep, done: int = 0
) -> AsyncIterator[tuple[list[Record], float]]:
    """Pages of the documents that are dated in the period, each with a time from before it was read."""
    span = 1
    while done < (reach := source.reach(period)).days:
        days, count, asked_at = reach.part(done, span), 0, clock.steady()
        async for records in source.read_days(days):
            count += len(records)
            if dated := [record for record in records if record.day in period]:
                yield dated, asked_at
            asked_at = clock.steady()
        done += days.days
        span = min(2 * span, MOST_DAYS) if count < QUIET else 1
        await on_step(done, reach.days)
