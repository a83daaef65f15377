"""Ringing each strategy's bells on time."""

import asyncio
import time
from collections.abc import Callable
from datetime import UTC, datetime, tzinfo

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from apscheduler.triggers.base import BaseTrigger

from qsyncd import clock
from qsyncd.engine.schedule import Schedule

CLOCK_CHECK = 30


class CrontabTrigger(BaseTrigger):  # type: ignore[misc]
    """APScheduler's own counts weekdays from Monday, and ANDs the day with the weekday."""

    def __init__(self, schedule: Schedule, zone: tzinfo) -> None:
        self._schedule = schedule
        self._zone = zone

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        return self._schedule.after(now.timestamp(), self._zone)


class Timetable:
    def __init__(self) -> None:
        # A late job still runs, once.
        self._scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True})
        self._scheduler.start()
        self._watching = asyncio.create_task(self._follow_the_clock())

    def add(self, schedule: Schedule, zone: tzinfo, ring: Callable[[], None]) -> Callable[[], None]:
        """Returns the function that takes the job off again.

        `ring` only wakes a loop that does the work, which is why a job cannot overlap itself.
        """

        async def on_the_event_loop() -> None:
            ring()

        job = self._scheduler.add_job(on_the_event_loop, CrontabTrigger(schedule, zone))
        remove: Callable[[], None] = job.remove
        return remove

    async def _follow_the_clock(self) -> None:
        """The scheduler sleeps until the next firing, and would oversleep if the clock were set meanwhile."""
        offset = time.time() - clock.steady()
        while True:
            await asyncio.sleep(CLOCK_CHECK)
            step = (now := time.time() - clock.steady()) - offset
            offset = now
            if step > 1:
                self._scheduler.wakeup()
            for job in self._scheduler.get_jobs() if step < -1 else ():
                job.reschedule(job.trigger)

    def close(self) -> None:
        self._watching.cancel()
        self._scheduler.shutdown(wait=False)
