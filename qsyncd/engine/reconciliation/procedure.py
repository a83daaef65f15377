"""One strategy's reconciliation of a period."""

from collections.abc import Sequence
from itertools import batched

from qsyncd import clock, codec
from qsyncd.connectors.sources import QuietSource, Record, Sought, Source
from qsyncd.connectors.targets import Books, Target
from qsyncd.documents import UNDELIVERED, Document, Standing, State, summarize
from qsyncd.engine.intake import Intake
from qsyncd.engine.reconciliation.books import BooksAudit
from qsyncd.engine.reconciliation.mirror import MirrorAudit
from qsyncd.engine.reconciliation.report import Examined, Kind, Mismatch, Report
from qsyncd.engine.strategy import Strategy
from qsyncd.engine.walk import OnStep, walk
from qsyncd.language import joined, phrase
from qsyncd.period import Period
from qsyncd.store import Store

SOUGHT_AT_ONCE = 50


class Reconciliation:
    def __init__(self, strategy: Strategy, source: Source, target: Target, store: Store, mender: Intake | None) -> None:
        """With a `mender`, it takes in what it reads, and has the workers look again at documents that differ."""
        self.report = Report(strategy.name)
        self.mended = 0
        self._strategy = strategy
        self._source = source
        self._store = store
        self._mend = mender is not None
        self._intake = mender or Intake(strategy, source, store)
        self._audit = (
            BooksAudit(strategy, target, store)
            if isinstance(target, Books)
            else MirrorAudit(strategy, source, target, store)
        )
        self._bound = False
        self._seen: set[str] = set()
        self._unposted: list[Examined] = []
        """They may turn out to have been keyed by hand."""

    def steps(self, period: Period) -> int:
        return self._source.reach(period).days + period.days

    async def run(self, period: Period, on_step: OnStep) -> None:
        began, total = clock.steady(), self.steps(period)
        # A ledger of other accounts, such as a rehearsal's, says nothing about these.
        self._bound = await self._store.strategies.is_bound_to(self._strategy.profile)
        waiting: dict[str, Record] = {}
        async for records, read_at in walk(self._source, period, lambda done, _: on_step(done, total)):
            await self._take_in(records, read_at)
            waiting |= {record.key: record for record in records if record.key not in self._seen}
            if len(waiting) >= self._audit.batch_size:
                await self._compare_records([*waiting.values()])
                waiting = {}
        await self._compare_records([*waiting.values()])
        if self._bound:
            await self._compare_the_unseen(period, began)
        await self._audit.survey(period, lambda done, days: on_step(total - days + done, total))
        for examined in self._unposted:
            self._enter(examined, by_hand=self._audit.keyed_by_hand(examined))
        await self._audit.report_the_rest(self.report, mend=self._mend)

    async def _take_in(self, records: Sequence[Record], read_at: float) -> None:
        if self._mend:
            self.mended += await self._intake.take_in(records, read_at)

    async def _compare_records(self, records: Sequence[Record]) -> None:
        self._seen.update(keys := [record.key for record in records])
        ledger = await self._store.outbox.by_key(self._strategy.name, keys) if self._bound else {}
        echoes = await self._intake.echoes([record for record in records if record.key not in ledger])
        documents = []
        for record in records:
            arrival, document = self._intake.arrival(record, None), ledger.get(record.key)
            if not document and arrival and record.key not in echoes:
                state = State.PENDING if arrival.admitted else State.IGNORED
                document = Document(0, record.key, record.number, {}, arrival.standing, state=state)
            if document:
                document.raw, document.day = record.raw, record.day or document.day
                document.standing, document.digest = (
                    (arrival.standing, arrival.digest) if arrival else (Standing.IDLE, b"")
                )
                documents.append(document)
        await self._compare(documents)

    async def _compare_the_unseen(self, period: Period, began: float) -> None:
        """The ledger's documents of the period that the source has not shown."""
        name, absent = self._strategy.name, []
        unseen = [
            Sought(key, number, day)
            for day in (str(period.part(index, 1).first) for index in range(period.days))
            for key, number in await self._store.inbox.dated(name, day, began)
            if key not in self._seen
        ]
        blank = False
        for sought in batched(unseen, SOUGHT_AT_ONCE, strict=False):
            read_at, records = clock.steady(), [] if blank else await self._source.look_up(sought)
            # A source that has gone blank is not asked for thousands of documents one by one.
            blank = not records and not isinstance(self._source, QuietSource)
            await self._take_in(records, read_at)
            await self._compare_records([record for record in records if record.day in period or not record.day])
            absent += sorted({one.key for one in sought} - {record.key for record in records})
        if self._mend:
            await self._intake.note_absence(absent, len(self._seen) + len(absent))
        for keys in batched(absent, self._audit.batch_size, strict=False):
            documents = [*(await self._store.outbox.by_key(name, keys, with_records=True)).values()]
            for document in documents:
                document.standing = Standing.DELETED
            await self._compare(documents)

    async def _compare(self, documents: Sequence[Document]) -> None:
        to_mend = {}
        for batch in batched(documents, self._audit.batch_size, strict=False):
            for examined in await self._audit.examine(batch):
                document = examined.document
                if self._mend and examined.mismatches and not (examined.accepted or document.set_aside):
                    to_mend[document.key] = codec.encode(document.raw) if document.raw else b""
                if examined.expected and not examined.actual and isinstance(self._audit, BooksAudit):
                    document.raw, document.parts = {}, []
                    self._unposted.append(examined)
                else:
                    self._enter(examined)
        if to_mend:
            self.mended += await self._store.inbox.revisit(self._strategy.name, to_mend, look_again=True)

    def _enter(self, examined: Examined, *, by_hand: bool = False) -> None:
        document, report = examined.document, self.report
        number, day = document.number, document.day
        before_start = document.state is State.IGNORED
        if (self._mend and before_start) or not (examined.expected or examined.actual or examined.mismatches):
            return
        report.book("source", examined.expected)
        for bill, movements in examined.actual.items():
            report.book_target(number, day, bill, movements)
        for what, detail in _notes(document):
            report.add("noted", number, day, detail, what=what, state=document.state)
        if not examined.mismatches:
            report.count(day, "keyed_by_hand" if by_hand else "agree")
        elif examined.accepted or (document.set_aside and not examined.actual):
            report.count(day, "set_aside")
        else:
            report.count(day, "differ")
            for mismatch in examined.mismatches:
                report.differ(number, day, _explained(mismatch, document), followed=not before_start)


def _notes(document: Document) -> list[tuple[str, str]]:
    reasons, repairs = summarize(document.reasons), document.repairs
    accepted = any(reason.code == "accept" for reason in document.reasons)
    notes = (
        ("undelivered", document.state in UNDELIVERED, reasons),
        ("skipped", document.set_aside, reasons),
        ("accepted", accepted, joined([reasons, summarize(document.accepted)], " ", " ")),
        ("redated", repairs.day, repairs.day and phrase(t"re-dated from {document.day} to {repairs.day}")),
        ("linked", repairs.links, repairs.links and phrase(t"linked to {', '.join(repairs.links.values())}")),
    )
    return [(what, str(detail)) for what, applies, detail in notes if applies]


def _explained(mismatch: Mismatch, document: Document) -> Mismatch:
    """A missing document's own state says why."""
    if mismatch.kind is not Kind.MISSING:
        return mismatch
    why: str = ""
    if document.state is State.IGNORED:
        why = phrase("It took effect before `start`, so only a backfill brings it in.")
    elif document.state in (State.PENDING, State.SENDING):
        why = phrase("It is on its way.") if document.id else phrase("qsyncd has not read it yet.")
    elif document.state in UNDELIVERED and document.reasons[0].text not in mismatch.detail:
        why = summarize(document.reasons)
    return Mismatch(mismatch.kind, mismatch.target_number, joined(filter(None, (mismatch.detail, why))))
