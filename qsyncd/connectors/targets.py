"""What the engine needs from a vendor that it writes to: `Books` or a `Mirror`."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, auto

from qsyncd.codec import Json
from qsyncd.connectors.findings import Finding
from qsyncd.connectors.gate import Gate
from qsyncd.period import Period


class Progress(Enum):
    UNFINISHED = auto()
    FINAL = auto()
    VOID = auto()


@dataclass(slots=True)
class Wanted:
    """A target document to look for."""

    number: str
    payloads: list[Json]
    """What it will be compared with, so that the look-up reads the same fields."""
    id: str | None = None
    near: str | None = None
    """For a bill that a person has keyed and named: about which day it is dated."""


@dataclass(slots=True)
class Bill:
    """A document as the target reports it."""

    id: str
    number: str
    status: str
    progress: Progress
    content: Json
    """In the shape of a payload."""
    edited: str
    """Changes whenever someone edits the document."""
    edited_at: float | None
    """That time by `clock.steady`."""
    day: str = ""
    ours: bool = False
    """It carries a mark of qsyncd's other than its number."""
    unsupplied: bool = False
    """Its form has a supplier, which is empty."""


@dataclass(frozen=True, slots=True)
class Movement:
    """What one line does to stock, in the target's codes."""

    item: str
    warehouse: str
    unit: str
    quantity: Decimal
    """Below 0 if it takes stock out."""
    amount: Decimal | None = None
    """None if the form has no prices."""


@dataclass(slots=True)
class Written:
    id: str


class Remedy(Enum):
    PERSON = auto()
    RETRY = auto()
    WAIT = auto()


@dataclass(slots=True)
class Refusal:
    """The target's "no" to one document."""

    remedy: Remedy
    code: str
    advice: str
    message: str
    """The vendor's own words."""
    maybe_done: bool = False


type Place = tuple[str, ...]
"""Whatever tells one heap of stock from another."""


@dataclass(slots=True)
class Need:
    place: Place
    quantity: Decimal
    name: str
    unit: str


@dataclass(slots=True)
class Stock:
    needs: list[list[Need | None]]
    """For each payload and each of its lines, what that takes out of stock that may not go below zero."""
    on_hand: dict[Place, Decimal]


class Books(ABC):
    """A system of record. A write cannot be repeated safely, and an approved document is left alone.

    The write methods answer for each document whose fate the reply makes clear, and leave out the rest.
    """

    gate: Gate
    form: str
    """Numbers are unique within one account's form."""
    create_limit: int
    step_limit: int
    """The most documents in one call of `create`, and of `advance` or `remove`."""

    def pack(self, lines: Sequence[Json]) -> list[list[int]]:
        """Share the lines, by index, among as few documents as the target's limits allow."""
        return [list(range(len(lines)))]

    async def empty_but_required(self, payloads: Sequence[Json]) -> list[list[str]]:
        """For each payload, the fields for which the target says that it would refuse it."""
        return [[] for _ in payloads]

    def redated(self, header: Json, day: str) -> Json:
        """Unchanged, if the target dates its documents itself."""
        return header

    async def stock(self, payloads: Sequence[Json]) -> Stock:
        return Stock([[] for _ in payloads], {})

    @abstractmethod
    async def inspect(self, header: Json, line: Json) -> list[Finding]:
        """Try what can be tried without writing, for a recipe with these fields."""

    @abstractmethod
    def payload(self, number: str, header: Json, lines: Sequence[Json]) -> Json:
        """Raises ValueError for a document that the target cannot take."""

    @abstractmethod
    def differences(self, expected: Json, actual: Json) -> list[Difference]:
        """Where `actual` departs from the content that `expected` sends."""

    @abstractmethod
    async def find(self, wanted: Sequence[Wanted]) -> list[Bill]:
        """Every document with one of these numbers or ids, in any status."""

    @abstractmethod
    def dated(self, days: Period, header: Json, line: Json) -> AsyncIterator[list[Bill]]:
        """Every document of up to `MOST_DAYS`, whoever wrote it, as a recipe with these fields would read it."""

    @abstractmethod
    def movements(self, content: Json, /) -> list[Movement]:
        """Of a payload, or of a bill's content."""

    @abstractmethod
    async def create(self, payloads: dict[str, Json]) -> dict[str, Written | Refusal]: ...

    @abstractmethod
    async def advance(self, bills: Sequence[Bill]) -> dict[str, Refusal]:
        """Move documents that share a status one step towards the final one."""

    @abstractmethod
    async def remove(self, bills: Sequence[Bill]) -> dict[str, Refusal]:
        """Move unfinished documents that share a status one step towards deletion."""


@dataclass(slots=True)
class Difference:
    what: str
    expected: str
    actual: str


@dataclass(slots=True)
class Copy:
    """A document's rows in a mirror."""

    key: str
    header: Json | None
    """None takes the document out."""
    lines: list[Json]


class Mirror(ABC):
    """A copy that follows the source. A write can be repeated at any time."""

    gate: Gate

    @abstractmethod
    def expect(self, header: Iterable[str], line: Iterable[str]) -> None:
        """Learn the names of the fields that documents can have."""

    @abstractmethod
    async def inspect(self, header: Json, line: Json) -> list[Finding]:
        """Try what can be tried without writing, for a recipe with these fields."""

    @abstractmethod
    async def replace(self, copies: Sequence[Copy]) -> dict[str, Refusal]:
        """Write each document whole or not at all. Those not refused, by key, are written."""

    @abstractmethod
    async def read(self, keys: Sequence[str]) -> list[Copy]:
        """Those of the documents that it has any row of."""

    @abstractmethod
    async def dated(self, days: Period) -> dict[str, tuple[str, str]]:
        """By key, the number and the day of each document of these days."""

    @abstractmethod
    def differences(self, expected: Copy, actual: Copy) -> list[Difference]:
        """Raises ValueError if it cannot hold `expected`."""

    @abstractmethod
    def items(self, copy: Copy) -> set[str]: ...

    @abstractmethod
    def movements(self, copy: Copy) -> list[Movement]: ...


type Target = Books | Mirror
