"""What a reconciliation finds about one strategy."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from enum import StrEnum

from qsyncd.codec import Json
from qsyncd.connectors.targets import Movement
from qsyncd.documents import Document
from qsyncd.language import Language, say

SECTIONS = ("differences", "totals", "no_cost", "noted", "other_bills", "days")


class Kind(StrEnum):
    MISSING = "missing"
    DUPLICATE = "duplicate"
    NOT_APPROVED = "not_approved"
    DIFFERENT_CONTENT = "different_content"
    EMPTY_SUPPLIER = "empty_supplier"
    VOIDED_AT_SOURCE = "voided_at_source"
    TARGET_ONLY = "target_only"


@dataclass(frozen=True, slots=True)
class Mismatch:
    kind: Kind
    target_number: str
    detail: str


@dataclass(slots=True)
class Examined:
    """One source document beside what the target holds for it."""

    document: Document
    mismatches: list[Mismatch] = field(default_factory=list)
    expected: list[Movement] = field(default_factory=list)
    parts: list[list[Movement]] = field(default_factory=list)
    """The same, by target document, if there are several."""
    actual: dict[str, list[Movement]] = field(default_factory=dict)
    """By number in the target."""
    accepted: bool = False
    """These are the very mismatches that a person has accepted."""


@dataclass(slots=True)
class Report:
    strategy: str
    rows: dict[str, list[Json]] = field(default_factory=lambda: defaultdict(list))
    _days: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    _totals: dict[tuple[str, str, str], dict[str, Decimal]] = field(default_factory=lambda: defaultdict(dict))

    def add(self, section: str, number: str, day: str, detail: str = "", **cells: object) -> None:
        row = {"strategy": self.strategy, "number": number, "day": day, **cells}
        self.rows[section].append(row | ({"detail": detail, "zh": say(detail, Language.ZH)} if detail else {}))

    def differ(self, number: str, day: str, mismatch: Mismatch, *, followed: bool = False) -> None:
        """It is `followed` if it is about a document that qsyncd will deliver or hold."""
        cells = {"kind": mismatch.kind, "target_number": mismatch.target_number, "followed": followed}
        self.add("differences", number, day, mismatch.detail, **cells)

    def count(self, day: str, outcome: str) -> None:
        self._days[day][outcome] += 1

    def book(self, side: str, movements: Iterable[Movement]) -> None:
        """`side` is source, target, or other for the bills that belong to no document."""
        for one in movements:
            totals = self._totals[one.item, one.warehouse, one.unit]
            for name, value in ((f"{side}_quantity", one.quantity), (f"{side}_amount", one.amount)):
                if value is not None:
                    totals[name] = totals.get(name, 0) + value

    def book_target(self, number: str, day: str, bill: str, movements: list[Movement]) -> None:
        self.book("target", movements)
        for one in movements:
            if one.quantity > 0 and one.amount == 0:
                self.add(
                    "no_cost",
                    number,
                    day,
                    target_number=bill,
                    item=one.item,
                    warehouse=one.warehouse,
                    quantity=one.quantity,
                )

    @property
    def summary(self) -> Json:
        outcomes = sum(self._days.values(), Counter[str]())
        kinds = Counter(row["kind"].value for row in self.rows["differences"])
        return _tally(outcomes) | {"differences": kinds.total(), "kinds": dict(kinds)}

    def sections(self) -> dict[str, list[Json]]:
        strategy = {"strategy": self.strategy}
        both_sides = {"source_quantity": 0, "target_quantity": 0}
        return {
            **{name: sorted(self.rows[name], key=lambda row: (row["day"], row["number"])) for name in SECTIONS},
            "days": [strategy | {"day": day} | _tally(outcomes) for day, outcomes in sorted(self._days.items())],
            "totals": [
                strategy | {"item": item, "warehouse": warehouse, "unit": unit} | both_sides | totals
                for (item, warehouse, unit), totals in sorted(self._totals.items())
            ],
        }


def _tally(outcomes: Counter[str]) -> Json:
    names = ("agree", "keyed_by_hand", "set_aside", "differ")
    return {"documents": outcomes.total()} | {name: outcomes[name] for name in names}
