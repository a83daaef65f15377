"""Bringing a document's ledger in line with what the target reports."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from qsyncd import clock
from qsyncd.connectors.content import NO_LINE
from qsyncd.connectors.targets import Bill, Books, Progress
from qsyncd.documents import Event, Part, Stage
from qsyncd.engine.posting.job import Job
from qsyncd.engine.posting.plan import recognise
from qsyncd.language import phrase

WATCH = 7 * 86400
CLOCK_SLACK = 3


@dataclass(slots=True)
class Sighting:
    """What one look-up found."""

    began: float
    by_number: dict[str, list[Bill]]
    by_id: dict[str, Bill]

    @classmethod
    def of(cls, bills: Sequence[Bill], began: float) -> Sighting:
        by_number: dict[str, list[Bill]] = {}
        for bill in bills:
            by_number.setdefault(bill.number.strip().lower(), []).append(bill)
        return cls(began, by_number, {bill.id: bill for bill in bills})

    def bills(self, number: str, recorded: Part | None) -> list[Bill]:
        bills = self.by_number.get(number.lower(), [])
        renumbered = self.by_id.get(recorded.target_id or "") if recorded else None
        return [*bills, renumbered] if renumbered and renumbered not in bills else bills

    def live(self, number: str, recorded: Part | None) -> list[Bill]:
        return [bill for bill in self.bills(number, recorded) if bill.progress is not Progress.VOID]


def resolve(job: Job, sighting: Sighting, books: Books) -> None:
    """Settle each recorded part against its own payload, before any newer version of the source counts."""
    for part in list(job.document.parts):
        if part.stage is Stage.INTENT:
            # The write's outcome could not be recorded.
            part.stage, part.unsure_since = Stage.UNKNOWN, clock.steady()
            part.lands_by = part.unsure_since + books.gate.settings.settle
        live = sighting.live(part.number, part)
        if part.stage is Stage.UNKNOWN and live:
            _claim(job, part, live, books)
        elif bill := sighting.by_id.get(part.target_id or ""):
            _follow(job, part, bill, books)
        elif part.unsure_since and sighting.began >= part.unsure_since + books.gate.settings.settle:
            part.unsure_since = None
            if part.stage is Stage.UNKNOWN:
                _prove_absent(job, part)
        bill = sighting.by_id.get(part.target_id or "")
        final = bill and bill.progress is Progress.FINAL and part.stage is not Stage.DONE
        if bill and final and not books.differences(part.payload, bill.content):
            part.stage = Stage.DONE
    job.just_written.clear()


def adopt(job: Job, part: Part, bill: Bill) -> Part:
    job.record(adopted := replace(part, stage=Stage.SAVED, target_id=bill.id, adopted=True))
    job.document.events.append(
        Event("adopted", phrase(t"{part.number} was already in the target, with the same content"))
    )
    return adopted


def adopt_split_part(job: Job, sighting: Sighting, books: Books) -> bool:
    """True if the target holds a part that the ledger has lost, so that the plan must be made again."""
    for number, planned in job.plan.parts.items():
        live = sighting.live(number, None)
        unrecorded = len(live) == 1 and not job.recorded(number)
        if unrecorded and (part := recognise(job.plan, planned, live[0], job.document.parts, books)):
            adopt(job, part, live[0])
            return True
    return False


def note_landing(job: Job, books: Books) -> None:
    """An unanswered write has worked, so neither the document nor the connection is failing."""
    job.document.struck_at = None
    books.gate.note_write()


def _claim(job: Job, part: Part, live: list[Bill], books: Books) -> None:
    bill = next((bill for bill in live if not books.differences(part.payload, bill.content)), live[0])
    part.stage, part.target_id = Stage.SAVED, bill.id
    _follow(job, part, bill, books)
    note_landing(job, books)
    job.document.events.append(
        Event("found", phrase(t"{part.number} is in the target, though its write went unanswered"))
    )


def _follow(job: Job, part: Part, bill: Bill, books: Books) -> None:
    """Keep track of whether anyone but us has edited the bill."""
    first_sight, after_our_step = part.unsure_since, part.number in job.just_written and part.edited is not None
    if first_sight or (after_our_step and part.edited != bill.edited):
        # A target can drop a line. It does not change a quantity, nor touch a bill after our write is over.
        in_time = bill.edited_at is None or bill.edited_at <= part.lands_by + CLOCK_SLACK
        as_sent = all(one.actual == NO_LINE for one in books.differences(part.payload, bill.content))
        part.edited = bill.edited if in_time and as_sent else None
    elif part.edited != bill.edited:
        part.edited = None
    part.unsure_since = None


def keep_watching(job: Job) -> None:
    """A bill that seems absent may land later than `settle` allows, or be hidden by a lost permission."""
    job.document.watch_until = clock.steady() + WATCH


def _prove_absent(job: Job, part: Part) -> None:
    job.forget(part)
    keep_watching(job)
    job.document.events.append(Event("absent", phrase(t"{part.number} did not reach the target")))
