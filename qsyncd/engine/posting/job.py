"""One document while a worker has it."""

from dataclasses import dataclass, field
from enum import Enum

from qsyncd.connectors.targets import Bill, Refusal, Wanted
from qsyncd.documents import Document, Part, Stage
from qsyncd.engine.posting.plan import Plan, part_number
from qsyncd.engine.posting.stock import Shortages
from qsyncd.language import phrase


class Action(Enum):
    REMOVE = phrase("take back")
    CREATE = phrase("create")
    ADVANCE = phrase("move on")


@dataclass(slots=True)
class Move:
    """One write that a job needs."""

    job: Job
    action: Action
    part: Part
    bill: Bill | None = None

    @property
    def key(self) -> tuple[str, Action, str]:
        return self.part.number, self.action, self.bill.status if self.bill else ""

    @property
    def alone(self) -> bool:
        """A batch has left it behind, or may have failed because of it."""
        return self.key in self.job.tried_in_batch or self.job.document.struck_at is not None


@dataclass(slots=True, eq=False)
class Job:
    document: Document
    plan: Plan
    tried_in_batch: set[tuple[str, Action, str]] = field(default_factory=set)
    setbacks: dict[tuple[str, Action, str], Refusal] = field(default_factory=dict)
    """If one of these moves is needed again, it did not work, and this is why."""
    just_written: set[str] = field(default_factory=set)
    """Numbers whose bills we changed since the last look-up."""
    unanswered: set[tuple[str, Action, str]] = field(default_factory=set)
    """If one of these moves is not needed again, it worked."""
    short: Shortages | None = None
    """The lines that wait for stock, once that has been checked."""
    others_numbers: set[str] = field(default_factory=set)

    def recorded(self, number: str) -> Part | None:
        return next((part for part in self.document.parts if part.number == number), None)

    def is_linked(self, number: str) -> bool:
        return number in self.document.repairs.links.values()

    def forget(self, part: Part) -> None:
        self.document.parts = [kept for kept in self.document.parts if kept.number != part.number]

    def record(self, part: Part) -> None:
        self.forget(part)
        self.document.parts.append(part)
        self.document.parts.sort(key=lambda kept: kept.position)

    @property
    def unresolved(self) -> bool:
        return any(part.stage is Stage.INTENT or part.unsure_since for part in self.document.parts)

    @property
    def numbers(self) -> list[str]:
        numbers = [*self.plan.parts, *(part.number for part in self.document.parts)]
        if self.plan.withdrawn:
            numbers += self.document.repairs.links.values()
        # With a lost ledger, the target may hold a document that has since been voided.
        if self.plan.withdrawn and self.plan.number:
            numbers.append(self.plan.number)
        # A bill under its own number would double the one that it is linked to.
        if self.plan.number:
            numbers += [part_number(self.plan.number, position) for position in self.document.repairs.links]
        if (beyond := self.number_beyond) and beyond not in self.others_numbers:
            numbers.append(beyond)
        return list(dict.fromkeys(numbers))

    @property
    def number_beyond(self) -> str | None:
        """Whoever wrote an adopted part may have written more parts than the document has now."""
        parts = self.document.parts
        if self.document.posted or not self.plan.number or not any(part.adopted for part in parts):
            return None
        return part_number(self.plan.number, 1 + max(part.position for part in (*parts, *self.plan.parts.values())))

    def wanted(self) -> list[Wanted]:
        wanted = []
        for number in self.numbers:
            recorded = self.recorded(number)
            payloads = [part.payload for part in (self.plan.parts.get(number), recorded) if part and part.payload]
            near = self.document.day if self.is_linked(number) else None
            wanted.append(Wanted(number, payloads, recorded.target_id if recorded else None, near))
        return wanted
