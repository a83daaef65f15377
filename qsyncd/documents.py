"""A source document on its way to a target, and the ledger of what was written for it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

import msgspec

from qsyncd.codec import Json
from qsyncd.language import Phrase, both, joined, phrase

MOST_REASONS = 50
LOOKALIKE = "lookalike"


class State(StrEnum):
    PENDING = "pending"
    """To be delivered, now or after a back-off. Leaves when a worker takes it."""
    WAITING = "waiting"
    """Lacks a mapping, an option or stock. Leaves by itself when that arrives."""
    SENDING = "sending"
    """A write's outcome is not confirmed. Leaves when the target has been asked."""
    DELIVERED = "delivered"
    """In the target, at the final status. Leaves when the source or the target changes."""
    DEAD = "dead"
    """Invalid, refused or out of attempts. Leaves by retry, by skip, or when the source changes."""
    CONFLICT = "conflict"
    """Source and target disagree. Leaves when they agree again, or a person accepts it."""
    SKIPPED = "skipped"
    """A person's decision, or voided before delivery. Leaves by retry, or by taking effect again."""
    IGNORED = "ignored"
    """Not eligible: not yet in effect, or in effect before `start`. Kept to answer "why not?"."""


COUNTED = [state for state in State if state is not State.IGNORED]
NEEDS_A_PERSON = (State.WAITING, State.DEAD, State.CONFLICT)
UNDELIVERED = (State.PENDING, State.SENDING, *NEEDS_A_PERSON)


class Standing(StrEnum):
    """What the source last said about a document."""

    IN_EFFECT = "in effect"
    IDLE = "not in effect"
    VOID = "voided"
    DELETED = "deleted"
    HIDDEN = "hidden"
    """Gone in a way that looks more like lost permission than deletion."""
    UNCLEAR = "unclear"
    """The recipe's eligibility rules fail on it."""


class Gap(msgspec.Struct, frozen=True, omit_defaults=True):
    """A look-up that a mapping table could not answer."""

    table: str
    where: tuple[tuple[str, str], ...]
    columns: tuple[str, ...] = ()
    """Those that are empty or ambiguous, if there is a row."""
    label: str = ""
    """The source's name for the code."""


def rank_gaps(held: Iterable[tuple[int, Gap]]) -> list[tuple[Gap, int]]:
    """One gap for each look-up, with how many of these documents it holds up; the most first."""
    merged: dict[object, tuple[Gap, set[int]]] = {}
    for document, gap in held:
        known, documents = merged.setdefault((gap.table, gap.where), (gap, set()))
        documents.add(document)
        columns = tuple(dict.fromkeys(known.columns + gap.columns))
        merged[gap.table, gap.where] = Gap(gap.table, gap.where, columns, known.label or gap.label), documents
    counted = [(gap, len(documents)) for gap, documents in merged.values()]
    return sorted(counted, key=lambda pair: (-pair[1], pair[0].table, pair[0].where))


class Reason(msgspec.Struct, frozen=True, omit_defaults=True):
    """Why a document is where it is."""

    code: str
    text: str
    line: int | None = None
    vendor: str | None = None
    """The vendor's own words."""
    gap: Gap | None = None
    about: str | None = None
    """The number in the target that is missing, or is somebody else's."""
    bills: tuple[tuple[int, str], ...] = ()
    """By part, the target's documents that may be this one."""
    zh: str | None = None
    """Taken from `text`, if that is a phrase."""

    def __post_init__(self) -> None:
        if isinstance(self.text, Phrase):
            msgspec.structs.force_setattr(self, "zh", self.text.zh)
            msgspec.structs.force_setattr(self, "text", str.__str__(self.text))

    @property
    def words(self) -> Phrase:
        return both(self.text, self.zh)

    def __str__(self) -> Phrase:
        where = phrase(t"Line {self.line}: ") if self.line else ""
        return joined([where, self.words, f" [{self.vendor}]" if self.vendor else ""], "")


def lookalike_among(reasons: Sequence[Reason]) -> Reason | None:
    return next((reason for reason in reasons if reason.code == LOOKALIKE), None)


def summarize(reasons: Sequence[Reason]) -> Phrase:
    more = [phrase(t"And {len(reasons) - MOST_REASONS} more.")] if len(reasons) > MOST_REASONS else []
    return joined([*map(str, reasons[:MOST_REASONS]), *more])


class Stage(StrEnum):
    INTENT = "intent"
    """Recorded just before the write."""
    UNKNOWN = "unknown"
    """The write may have landed, or may yet."""
    SAVED = "saved"
    REMOVING = "removing"
    DONE = "done"


@dataclass(slots=True)
class Part:
    """One target document."""

    position: int
    number: str
    lines: list[str]
    payload: Json
    mappings: list[Json]
    stage: Stage = Stage.INTENT
    target_id: str | None = None
    edited: str | None = None
    """The target's edit stamp as we left it. None if the bill is not ours to delete."""
    unsure_since: float | None = None
    """When a write ended whose result has not been seen yet."""
    lands_by: float = 0
    """When our last write to it was over, at the latest."""
    adopted: bool = False
    """It was in the target without the ledger knowing."""


class Repairs(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a document's delivery must heed, beside its record and the recipe."""

    links: dict[int, str] = {}
    """By part, the number of a bill that a person keyed for it."""
    day: str | None = None
    """The date to post it under, in place of its own."""
    from_history: bool = False
    """It came by backfill, so it may have been keyed by hand under another number."""
    distinct: bool = False
    """A person has said that no other bill with its content is this document."""

    @property
    def may_be_keyed(self) -> bool:
        return self.from_history and not self.distinct


@dataclass(slots=True)
class Exchange:
    """One write to a target, without its credentials."""

    operation: str = ""
    request: object = None
    reply: object = None
    id: int | None = None
    """Set once it is stored."""


class Event(NamedTuple):
    name: str
    detail: str
    exchange: Exchange | None = None


@dataclass(slots=True)
class Document:
    id: int
    key: str
    number: str
    raw: Json
    standing: Standing
    strategy: str = ""
    day: str = ""
    """The date that it bears at the source."""
    repairs: Repairs = field(default_factory=Repairs)
    version: int = 0
    """Rises when the source or a person changes the document, so that a worker's stale view is noticed."""
    state: State = State.PENDING
    since: float = 0
    attempts: int = 0
    struck_at: float | None = None
    """When its writes began to go unanswered. Until one works, the document is sent alone."""
    watch_until: float | None = None
    """Until when to keep looking for a bill that seemed absent."""
    posted: bool = False
    """It has been whole in the target, so further lines are a change and not a further part."""
    digest: bytes = b""
    posted_from: bytes | None = None
    """The digest that the record had when it was last whole in the target."""
    past_voids: bool = False
    """Voided bills with its number are accounted for, and no obstacle to a new one."""
    accepted: list[Reason] = field(default_factory=list)
    """The conflict that a person accepted."""
    lookalike: Reason | None = None
    """Kept while other reasons come and go, because its bill may be corrected and no longer look alike."""
    set_aside: bool = False
    """A person has skipped it."""
    reasons: list[Reason] = field(default_factory=list)
    due: float | None = None
    in_flight: bool = False
    """A worker is writing it, so it is stored as `sending` whatever its last verdict was."""
    parts: list[Part] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    """History that is not saved yet."""
    items: set[str] = field(default_factory=set)
    """Item codes to find it by, which are not saved yet."""

    def accepts(self, reasons: Sequence[Reason]) -> bool:
        return bool(reasons) and [one.text for one in reasons] == [one.text for one in self.accepted]
