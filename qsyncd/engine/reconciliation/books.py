"""Documents beside the bills in a system of record."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from qsyncd.connectors.content import describe
from qsyncd.connectors.sources import MOST_DAYS
from qsyncd.connectors.targets import Bill, Books, Movement, Progress, Wanted
from qsyncd.documents import Document, Reason, Standing, State, summarize
from qsyncd.engine.posting.job import Job
from qsyncd.engine.posting.judge import judge
from qsyncd.engine.posting.ledger import Sighting
from qsyncd.engine.posting.lookalikes import Strangers, likeness
from qsyncd.engine.posting.plan import make_plan
from qsyncd.engine.reconciliation.report import Examined, Kind, Mismatch, Report
from qsyncd.engine.strategy import Strategy
from qsyncd.engine.walk import OnStep
from qsyncd.language import joined, phrase
from qsyncd.period import Period
from qsyncd.store import Store
from qsyncd.store.outbox import Book

NO_SOURCE = phrase("It bears qsyncd's mark, but the source has no such document. Delete it, unless it is meant.")


@dataclass(slots=True)
class Stranger:
    number: str
    day: str
    status: str
    marked: bool
    faults: list[Mismatch]
    movements: list[Movement]


class BooksAudit:
    """It judges a document as delivery does, so the two cannot disagree."""

    batch_size = 100

    def __init__(self, strategy: Strategy, books: Books, store: Store) -> None:
        self._strategy = strategy
        self._books = books
        self._find = store.mappings.find
        self._survey = Strangers(strategy, books, store.outbox, Book(strategy.profile.binding.target, books.form))
        self._seen: set[str] = set()
        self._posted: dict[int, tuple[str, str]] = {}
        """By the hash of a bill's day and likeness, its document's number and its own."""
        self._moved_in: list[tuple[Bill, str]] = []
        """Bills of the period, each with the number of its document, which is from another."""
        self._strangers: dict[int, list[Stranger]] = defaultdict(list)

    async def examine(self, documents: Sequence[Document]) -> list[Examined]:
        jobs = [Job(one, make_plan(one, self._strategy, self._books, self._find, {})) for one in documents]
        wanted = [job.wanted() or [Wanted(number, []) for number in filter(None, [job.plan.number])] for job in jobs]
        asked = [one for some in wanted for one in some]
        bills = await self._books.find(asked) if asked else []
        self._seen.update(bill.id for bill in bills)
        sighting = Sighting.of(bills, 0)
        return [
            self._examine(job, [one.number for one in own], sighting) for job, own in zip(jobs, wanted, strict=True)
        ]

    def _examine(self, job: Job, numbers: list[str], sighting: Sighting) -> Examined:
        document, plan, books = job.document, job.plan, self._books
        examined, conflicts = Examined(document), []
        parts = [books.movements(part.payload) for part in plan.parts.values()]
        examined.expected, examined.parts = [one for part in parts for one in part], parts if len(parts) > 1 else []
        for part in document.parts:
            part.unsure_since = None
        for number in numbers:
            live = sighting.live(number, job.recorded(number))
            finding = judge(job, number, sighting, books)
            conflicts += [finding] if isinstance(finding, Reason) else []
            examined.mismatches += self._mismatches(job, number, live, finding if isinstance(finding, Reason) else None)
            for bill in live:
                examined.actual.setdefault(bill.number, []).extend(movements := books.movements(bill.content))
                self._note_posted(document, bill.number, bill.day, movements)
        if examined.parts and examined.actual:
            self._note_posted(document, ", ".join(examined.actual), document.day, examined.expected)
        if plan.faults and (plan.parts or not examined.actual):
            examined.mismatches.append(Mismatch(Kind.MISSING, plan.number or "", summarize(plan.faults)))
        unjudged = ("claimed", "hidden") if conflicts else ("claimed", "hidden", "withdrawn")
        same = document.accepts(conflicts + plan.faults) or any(one.code in unjudged for one in document.accepted)
        examined.accepted = same and document.state is State.DELIVERED
        return examined

    def _note_posted(self, document: Document, bill: str, day: str, movements: list[Movement]) -> None:
        if not document.repairs.distinct:
            self._posted[hash((day, likeness(movements)))] = document.number, bill

    def _mismatches(self, job: Job, number: str, live: list[Bill], conflict: Reason | None) -> Iterator[Mismatch]:
        plan, words = job.plan, conflict.words if conflict else ""
        planned = plan.parts.get(number)
        if len(live) > 1:
            yield Mismatch(Kind.DUPLICATE, number, words)
        elif not live:
            if planned:
                grown = conflict and conflict.code == "changed"
                detail = words or phrase(t"{number} is not in the target.")
                yield Mismatch(Kind.DIFFERENT_CONTENT if grown else Kind.MISSING, number, detail)
        elif plan.withdrawn:
            kind = Kind.TARGET_ONLY if job.document.standing is Standing.DELETED else Kind.VOIDED_AT_SOURCE
            yield Mismatch(kind, number, words or plan.withdrawn.words)
        elif plan.faults and not planned:
            detail = phrase(t"{number} cannot be compared with the source. {summarize(plan.faults)}")
            yield Mismatch(Kind.DIFFERENT_CONTENT, number, detail)
        elif not planned:
            yield Mismatch(Kind.DIFFERENT_CONTENT, number, words or phrase("The source has changed."))
        else:
            differences = self._books.differences(planned.payload, live[0].content)
            # An empty supplier is itself one of them.
            if len(differences) > live[0].unsupplied:
                yield Mismatch(Kind.DIFFERENT_CONTENT, number, words or describe(differences))
            yield from _faults(live[0])

    async def survey(self, period: Period, on_step: OnStep) -> None:
        """Once every document has been examined: read the period's other bills."""
        for done in range(0, period.days, MOST_DAYS):
            async for bill, claim in self._survey.of(days := period.part(done, MOST_DAYS)):
                if bill.id in self._seen:
                    continue
                if claim and claim.strategy == self._strategy.name:
                    self._moved_in.append((bill, claim.number))
                elif not claim:
                    marked, movements = self._survey.is_marked(bill), self._books.movements(bill.content)
                    stranger = Stranger(bill.number, bill.day, bill.status, marked, [*_faults(bill)], movements)
                    self._strangers[hash((bill.day, likeness(movements)))].append(stranger)
            await on_step(done + days.days, period.days)

    def keyed_by_hand(self, examined: Examined) -> bool:
        """For a document that has no bill of its own, takes a look-alike as its bill."""
        day = examined.document.day
        if not (bills := self._take(day, [examined.expected]) or self._take(day, examined.parts)):
            return False
        examined.actual = {one.number: one.movements for one in bills}
        if examined.document.state is State.IGNORED:
            examined.mismatches = [fault for one in bills for fault in one.faults]
        else:
            hint = phrase(
                t"{', '.join(examined.actual)} has the same date, warehouse and lines. If it is this one, link the two."
            )
            examined.mismatches = [
                Mismatch(one.kind, one.target_number, joined([one.detail, hint])) for one in examined.mismatches
            ]
        return True

    def _take(self, day: str, parts: list[list[Movement]]) -> list[Stranger]:
        """A look-alike for each of the parts, or none."""
        taken: list[tuple[list[Stranger], Stranger]] = []
        for movements in parts:
            alike = self._strangers.get(hash((day, likeness(movements))), [])
            free = [one for one in alike if not one.marked and (alike, one) not in taken]
            if not free:
                return []
            taken.append((alike, free[0]))
        for alike, one in taken:
            alike.remove(one)
        return [one for _, one in taken]

    async def report_the_rest(self, report: Report, *, mend: bool) -> None:
        """Nothing is mended: only a person may take a bill out of the books."""
        for bill, number in self._moved_in:
            report.add(
                "other_bills", bill.number, bill.day, phrase(t"It is the bill of {number}, from another period.")
            )
            report.book("other", self._books.movements(bill.content))
        for alike, strangers in self._strangers.items():
            for one in strangers:
                if one.marked:
                    report.differ(one.number, one.day, Mismatch(Kind.TARGET_ONLY, one.number, NO_SOURCE))
                elif posted := self._posted.get(alike):
                    detail = phrase(
                        t"{one.number} has the same date, warehouse and lines as {posted[1]}. "
                        t"Delete it if it was keyed for the same document. If not, accept {posted[0]}."
                    )
                    report.differ(posted[0], one.day, Mismatch(Kind.DUPLICATE, one.number, detail))
                else:
                    report.add("other_bills", one.number, one.day, one.status)
                    report.book("other", one.movements)
                    continue
                report.book("target", one.movements)


def _faults(bill: Bill) -> Iterator[Mismatch]:
    if bill.unsupplied:
        yield Mismatch(Kind.EMPTY_SUPPLIER, bill.number, phrase(t"{bill.number} has no supplier. Fill it in."))
    if bill.progress is not Progress.FINAL:
        yield Mismatch(Kind.NOT_APPROVED, bill.number, phrase(t"{bill.number} is {bill.status} in the target."))
