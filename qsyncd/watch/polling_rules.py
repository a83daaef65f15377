"""The rules about a strategy's running: stuck, behind its schedule, or finding nothing."""

import time
from collections.abc import Iterator
from datetime import datetime, tzinfo
from functools import lru_cache
from statistics import median

from qsyncd.alerts.concerns import Concern, Finding, Topic, Verdict
from qsyncd.alerts.settings import Rule, Thresholds
from qsyncd.engine.schedule import Schedule
from qsyncd.engine.strategy import Strategy
from qsyncd.language import phrase
from qsyncd.service import Running, Service
from qsyncd.store.signs import Polls, Signs

WEEK = 7
FEWEST_DAYS = 3
USUALLY = 2 / 3


@lru_cache(maxsize=256)
def _next(schedule: Schedule, moment: float, zone: tzinfo) -> float:
    return schedule.after(moment, zone).timestamp()


class PollingRules:
    def __init__(self, service: Service, signs: Signs) -> None:
        self._service = service
        self._signs = signs
        # The first poll may have begun a moment ago.
        self._started = time.time() - 1
        self._free_since: dict[str, float] = {}
        """When each strategy was started or resumed. It needs time to catch up from there."""

    def findings(self) -> Iterator[tuple[Topic, Finding]]:
        service, everyones = self._service, self._signs.polls()
        running = {name: one for name, one in service.running.items() if not one.runner.paused}
        self._free_since = {name: self._free_since.get(name, time.time()) for name in running}
        for name, one in running.items():
            strategy, limits, polls = one.runner.strategy, service.config.thresholds[name], everyones.get(name, Polls())
            yield Topic(Rule.STUCK, name), self._stuck(one, polls)
            # Without a daemon, the schedule that counts is cron's.
            if service.timetable:
                yield Topic(Rule.LAG, name), self._lag(strategy, polls, limits)
            if not strategy.fills:
                yield Topic(Rule.EMPTY_RUNS, name), self._empty(strategy, polls, limits)

    def _stuck(self, running: Running, polls: Polls) -> Finding:
        name, error = running.runner.strategy.name, running.runner.error
        if running.task.done():
            error = phrase("It has stopped unexpectedly. The log has the details; restart qsyncd.")
        if not error:
            return Verdict.WELL if (polls.last or 0) >= self._started else Verdict.UNKNOWN
        # These have rules of their own.
        connections = tuple(f"{link.gate.name}: " for link in running.links)
        if error.startswith(connections) or str(self._service.store.database.path) in error:
            return Verdict.UNKNOWN
        return Concern(
            title=phrase(t"{name} cannot work"),
            detail=error,
            advice=phrase("Mend what the reason names; qsyncd check may say more. It keeps trying by itself."),
            recovery=phrase(t"{name} works again"),
        )

    def _lag(self, strategy: Strategy, polls: Polls, limits: Thresholds) -> Finding:
        name, now, read = strategy.name, time.time(), polls.watermark or strategy.profile.start
        # A watermark is by the vendor's clock, and may be a little before the poll that set it.
        reached = max(read, polls.last) if polls.last and polls.last - read < limits.lag else read
        if now - _next(strategy.poll, reached, strategy.zone) <= limits.lag:
            return Verdict.WELL
        if not 0 < limits.lag < now - self._free_since[name]:
            return Verdict.UNKNOWN
        return Concern(
            title=phrase(t"{name} is behind its schedule"),
            detail=phrase(
                t"It has read the source only up to {datetime.fromtimestamp(read, strategy.zone):%Y-%m-%d %H:%M}."
            ),
            advice=phrase("See qsyncd status for an error or throttling. Nothing is lost: it reads on from there."),
            recovery=phrase(t"{name} has caught up"),
        )

    def _empty(self, strategy: Strategy, polls: Polls, limits: Thresholds) -> Finding:
        name, source = strategy.name, strategy.source
        if polls.last is None:
            return Verdict.UNKNOWN
        if not polls.empty:
            return Verdict.WELL
        if not 0 < limits.empty_runs <= polls.empty:
            return Verdict.UNKNOWN
        if limits.busy_hours:
            unusual = _next(limits.busy_hours, polls.last - 60, strategy.zone) <= polls.last
        else:
            unusual = self._unusually_quiet(name, polls.last, polls.empty)
        if not unusual:
            return Verdict.UNKNOWN
        return Concern(
            title=phrase(t"{name} has found nothing in {polls.empty} polls in a row"),
            detail=phrase("It normally has documents at this hour."),
            advice=phrase(t"See whether {source} has new documents. If so, check the account's permissions there."),
            recovery=phrase(t"{name} finds documents again"),
        )

    def _unusually_quiet(self, name: str, moment: float, empty: int) -> bool:
        """By the same hour of the last week's days. Where polls are often empty even then, it takes a longer gap."""
        days = self._signs.same_hour(name, moment, range(1, WEEK + 1))
        busy = [hour for hour in days.values() if hour.fruitful]
        day_off = WEEK in days and not days[WEEK].fruitful
        if day_off or len(busy) < max(FEWEST_DAYS, len(days) * USUALLY):
            return False
        return empty > 2 * median(hour.longest_empty for hour in busy)
