"""Running the rules, and queueing what is new for the channels that want it."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress

import structlog

from qsyncd import clock
from qsyncd.alerts.concerns import Concern, Finding, Topic, after_recovery, after_telling, news
from qsyncd.alerts.courier import Courier
from qsyncd.alerts.logbook import Logbook
from qsyncd.alerts.notice import Notice, Status
from qsyncd.alerts.settings import Rule
from qsyncd.engine.trouble import explain
from qsyncd.errors import StateError
from qsyncd.operations.alerts import digest_for
from qsyncd.service import Service
from qsyncd.store.signs import Signs
from qsyncd.watch import document_rules, site_rules
from qsyncd.watch.chores import Chores
from qsyncd.watch.polling_rules import PollingRules
from qsyncd.watch.second_opinion import SecondOpinions

log = structlog.get_logger()

REST = 2
"""Between looks while nothing is written to the state. A connection can fail without a write."""
SHORTEST_REST = 0.25
QUIET = 1
LONGEST_GATHERING = 8
"""News waits for the documents to stop moving, so that a burst is one message, but no longer than this."""
GRACE = 2

type News = list[tuple[Topic, Finding, Status]]


class Lookout:
    def __init__(self, service: Service, logbook: Logbook, chores: Chores) -> None:
        self._service = service
        self._logbook = logbook
        self._chores = chores
        self._signs = Signs(service.store.database)
        self._polling = PollingRules(service, self._signs)
        self._opinions = SecondOpinions(service)
        self._couriers: dict[str, Courier] = {}
        self._counts: dict[tuple[str, str], int] = {}
        self._gathering_since: float | None = None
        self._moved_at = 0.0
        self._logged: set[str] = set()
        self.reconfigure()

    def reconfigure(self) -> None:
        config, former = self._service.config, self._couriers
        self._couriers = {}
        for name in config.channels:
            digest = digest_for(config, name)
            self._couriers[name] = former.get(name) or Courier(name, digest, self._logbook)
            self._couriers[name].reconfigure(digest)
        self._logbook.keep_channels(config.channels)

    async def look(self) -> float | None:
        if not self._couriers:
            return None
        # However often the state is written.
        await asyncio.sleep(SHORTEST_REST)
        if self._gathered(found := self._news()):
            self._tell(found)
        for courier in self._couriers.values():
            courier.dispatch()
        await self._logbook.save()
        return REST if self._gathering_since is None else 0

    async def conclude(self) -> None:
        if self._couriers:
            self._tell(self._news())
            await self._logbook.save()
            await asyncio.gather(*(courier.flush() for courier in self._couriers.values()))

    async def close(self) -> None:
        await asyncio.gather(self._opinions.close(), *(courier.close(GRACE) for courier in self._couriers.values()))
        await self._logbook.save()

    def _findings(self) -> Iterator[tuple[Topic, Finding]]:
        """Rules that fail, as when the state cannot be read, do not silence the others."""
        service = self._service
        with suppress(StateError):
            if (counts := self._signs.counts()) != self._counts:
                self._counts, self._moved_at = counts, clock.steady()
        for rules in (
            site_rules.findings(service, self._chores, self._couriers, self._opinions),
            document_rules.findings(service, self._signs, self._counts, self._logbook),
            self._polling.findings(),
        ):
            try:
                yield from rules
            except Exception as error:
                if (reason := explain(error)) not in self._logged:
                    self._logged.add(reason)
                    log.error(
                        "alert rule failed", reason=reason, exc_info=None if isinstance(error, StateError) else error
                    )

    def _news(self) -> News:
        config, now, found = self._service.config, clock.steady(), []
        for topic, finding in self._findings():
            # What no channel wants stays news for one that is added later.
            if (last := self._logbook.last(topic.key)) or (isinstance(finding, Concern) and self._audience(topic)):
                limits = config.thresholds.get(topic.strategy or "", config.alert_rules)
                if status := news(finding, last, now, limits.remind_after):
                    found.append((topic, finding, status))
        return found

    def _gathered(self, found: News) -> bool:
        now, began = clock.steady(), self._gathering_since or clock.steady()
        ready = now - max(began, self._moved_at) >= QUIET or now - began >= LONGEST_GATHERING
        self._gathering_since = began if found and not ready else None
        return ready

    def _tell(self, found: News) -> None:
        now = clock.steady()
        for topic, finding, status in sorted(found, key=lambda one: one[2] is Status.RESOLVED):
            last = self._logbook.last(topic.key)
            if isinstance(finding, Concern):
                told, notice = after_telling(finding, last, now), finding.notice(topic, status, now)
            else:
                assert last
                assert last.recovery
                told = after_recovery(topic, last)
                notice = Notice(rule=topic.rule, status=status, subject=topic.subject, at=now, title=last.recovery)
            log.info("alert", rule=topic.rule.value, about=topic.subject, status=status.value)
            self._logbook.tell(topic.key, told, notice, self._audience(topic))

    def _audience(self, topic: Topic) -> list[str]:
        return [
            name
            for name, channel in self._service.config.channels.items()
            if channel.wants(topic.rule, topic.strategy) and topic != Topic(Rule.CHANNEL, name)
        ]
