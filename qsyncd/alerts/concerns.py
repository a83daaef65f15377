"""What the rules find, and when it is worth saying."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto

from qsyncd.alerts.logbook import Told
from qsyncd.alerts.notice import Item, Notice, Status, words
from qsyncd.alerts.settings import Rule

FIRST_GAP = 10
LONGEST_GAP = 900
CALM = 1800
"""After this long without an alert on a topic, the next one goes at once."""


@dataclass(frozen=True, slots=True)
class Topic:
    rule: Rule
    subject: str = ""

    @property
    def key(self) -> str:
        return f"{self.rule} {self.subject}"

    @property
    def strategy(self) -> str | None:
        return None if self.rule in (Rule.CONNECTION, Rule.TOKEN, Rule.CHANNEL) else self.subject or None


@dataclass(frozen=True, slots=True, kw_only=True)
class Concern:
    title: str
    advice: str
    recovery: str
    detail: str = ""
    cause: str = ""
    """When this changes, it is news."""
    items: Callable[[Status], list[Item]] = field(default=lambda _: [])
    count: int = 0
    page: str = "/"

    def notice(self, topic: Topic, status: Status, now: float) -> Notice:
        return Notice(
            rule=topic.rule,
            status=status,
            subject=topic.subject,
            at=now,
            title=words(self.title),
            detail=words(self.detail) if self.detail else None,
            items=self.items(status),
            count=self.count,
            advice=words(self.advice),
            page=self.page,
        )


class Verdict(Enum):
    WELL = auto()
    UNKNOWN = auto()
    """Neither bad enough to tell, nor shown to be over, as just after a restart."""


type Finding = Concern | Verdict


def news(finding: Finding, last: Told | None, now: float, remind_after: float) -> Status | None:
    """What there is to say now, if anything."""
    if not isinstance(finding, Concern):
        return Status.RESOLVED if finding is Verdict.WELL and last and last.recovery else None
    if last is None:
        return Status.FIRING
    elapsed = abs(now - last.at)
    if not last.recovery or finding.cause != last.cause:
        # A trickle of documents, or a connection that comes and goes, is told less and less often.
        gap = min(FIRST_GAP * 2 ** min(last.streak - 1, 10), LONGEST_GAP) if last.streak else 0
        return Status.FIRING if elapsed >= gap else None
    return Status.REMINDER if 0 < remind_after <= elapsed else None


def after_telling(concern: Concern, last: Told | None, now: float) -> Told:
    streak = last.streak if last and now - last.at < CALM else 0
    return Told(now, concern.cause, streak + 1, words(concern.recovery))


def after_recovery(topic: Topic, last: Told) -> Told:
    """Once the held documents are all dealt with, the next one is a new matter."""
    dealt_with = topic.rule in (Rule.DEAD, Rule.WAITING, Rule.CONFLICT)
    return Told(last.at, last.cause, 0 if dealt_with else last.streak, None)
