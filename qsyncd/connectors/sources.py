"""What the engine needs from a vendor that it reads."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from qsyncd.codec import Json
from qsyncd.connectors.findings import Finding
from qsyncd.period import Period

MOST_DAYS = 6
"""The longest period that a vendor is asked about at once."""


@dataclass(slots=True)
class Record:
    """A source document as it came."""

    key: str
    number: str
    raw: Json
    day: str
    """The date that it bears, if any."""
    ours: bool = False
    """It carries the mark that qsyncd puts on what it writes."""
    given_number: str = ""
    """The number that whoever wrote it gave it, which the ledger may know."""


@dataclass(slots=True)
class Position:
    """How far a source has been read."""

    watermark: float
    cursor: Json = field(default_factory=dict)
    start: float = 0


@dataclass(slots=True)
class Page:
    records: list[Record]
    position: Position | None = None
    """Set when this page and those before it cover everything up to there."""


@dataclass(frozen=True, slots=True)
class Sought:
    """A source document that was seen before."""

    key: str
    number: str
    day: str


class MasterList(Protocol):
    def records(self) -> AsyncIterator[list[Json]]:
        """All that can be used, page by page."""

    async def inspect(self) -> list[Finding]: ...


class Source(Protocol):
    form: str
    """The same as that of a target that writes these documents."""

    async def inspect(self) -> list[Finding]:
        """Try every call that reading needs."""

    def read(self, position: Position) -> AsyncIterator[Page]:
        """Everything changed from `overlap` before the watermark up to now. Repeats are fine."""

    def read_before(self, start: float) -> AsyncIterator[Page]:
        """Documents from shortly before `start` that, once changed, would not show which side of it they are on."""

    def reach(self, period: Period) -> Period:
        """The days to read in order to see every document that is dated in the period."""

    def read_days(self, days: Period) -> AsyncIterator[list[Record]]:
        """Up to `MOST_DAYS` of such a reach, in any status. Repeats, and documents of other dates, are fine."""

    async def look_up(self, documents: Sequence[Sought]) -> list[Record]:
        """Those that it still shows."""


class QuietSource(ABC):
    """A source in which some changes move no date, so known documents must be read again."""

    @abstractmethod
    async def reread(self, keys: Sequence[str]) -> list[Record]:
        """The documents that still exist."""

    @abstractmethod
    async def confirms_deletion(self, keys: Sequence[str]) -> bool:
        """Whether documents that `reread` does not find are really gone. Lost permission looks the same."""
