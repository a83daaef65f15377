"""Look up, record the intent, write, and look again, for a batch of documents."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import batched

import structlog

from qsyncd import clock
from qsyncd.connectors.base import Books, Refusal, Written
from qsyncd.connectors.gate import stop_signal
from qsyncd.documents import Document, Part, Reason, Stage, Standing, State
from qsyncd.engine.posting import answers, outcome, stock
from qsyncd.engine.posting.job import Action, Job, Move
from qsyncd.engine.posting.judge import RENUMBERED, judge
from qsyncd.engine.posting.ledger import Sighting, adopt_split_part, note_landing, resolve
from qsyncd.engine.posting.plan import Plan, make_plan
from qsyncd.engine.posting.stock import Shortages, Stockroom, Turn
from qsyncd.engine.strategy import Strategy
from qsyncd.engine.verdicts import HIDDEN
from qsyncd.errors import Blocked, Stopping, Unavailable
from qsyncd.store import Store
from qsyncd.store.outbox import Book

log = structlog.get_logger()

# Enough to withdraw, delete, save, submit and approve, each in a batch and then alone.
MOST_ROUNDS = 12
RENUMBERING = Reason(
    "renumbering",
    "The target has replaced the number of an earlier document, so nothing new is sent. Resolve that conflict.",
)
NEW_STATE = Reason(
    "new_state",
    "The state directory is new, restored or was not closed cleanly, so an earlier write may still be on its way. "
    "Nothing is written until it is `settle` seconds old.",
)


class Posting:
    def __init__(self, strategy: Strategy, books: Books, store: Store) -> None:
        self.strategy = strategy
        self.books = books
        self.store = store
        self.book = Book(strategy.profile.binding.target, books.form)
        self.stockroom = Stockroom(books, split=strategy.recipe.on_bad_line == "split")
        self._announced = False

    async def deliver(self, documents: Sequence[Document]) -> None:
        with self.stockroom.turn() as turn:
            await Batch(self, documents, turn).run()

    def plan(self, document: Document, short: Shortages | None = None) -> Plan:
        return make_plan(document, self.strategy, self.books, self.store.mappings.find, short or {})

    def embargo(self) -> float | None:
        """Until when a look-up could miss a write that this state does not know of."""
        until = self.store.trusted_since + self.books.gate.settings.settle
        if until <= clock.steady():
            return None
        if not self._announced:
            log.info("waiting to settle", reason=NEW_STATE.text, seconds=round(until - clock.steady(), 1))
            self._announced = True
        return until


class Batch:
    def __init__(self, posting: Posting, documents: Sequence[Document], turn: Turn) -> None:
        self._turn = turn
        self._posting = posting
        self._books = posting.books
        self._retry = posting.strategy.retry
        self._outbox = posting.store.outbox
        self._revision = posting.store.mappings.revision
        self._open = {document.id: Job(document, posting.plan(document)) for document in documents}
        self._closed: list[Job] = []

    async def run(self) -> None:
        with self._reservations():
            try:
                await self._screen()
                for _ in range(MOST_ROUNDS):
                    if self._open:
                        await self._round()
            except Exception:
                await self._hand_back()
                raise
            await self._hand_back()

    @contextmanager
    def _reservations(self) -> Iterator[None]:
        """Keep other workers from a number until its claim is in the ledger."""
        reserved, mine = self._outbox.reserved, []
        for job in list(self._open.values()):
            keys = [(self._posting.book, number.lower()) for number in job.numbers]
            if any(key in reserved for key in keys):
                self._postpone(job, clock.steady() + 0.5)
            else:
                mine += keys
                reserved.update(keys)
        try:
            yield
        finally:
            reserved.difference_update(mine)

    async def _screen(self) -> None:
        """Close the jobs that need no look-up, or must not have one yet."""
        numbers = [number for job in self._open.values() for number in job.numbers]
        claims = await self._outbox.claims(self._posting.book, numbers)
        renumbering = await self._outbox.has_conflict(self._posting.strategy.name, RENUMBERED)
        for job in list(self._open.values()):
            document = job.document
            if (beyond := job.number_beyond) and beyond.lower() in claims:
                job.others_numbers.add(beyond)
            rivals = [
                Reason(
                    "claimed",
                    f"The number {number} belongs to {claim.number} of {claim.strategy}. Skip one, or renumber.",
                )
                for number in job.numbers
                if (claim := claims.get(number.lower())) and claim.document_id != document.id
            ]
            if document.standing is Standing.HIDDEN:
                outcome.conflict(document, [HIDDEN], self._retry)
            elif not job.numbers or (rivals and job.plan.withdrawn):
                outcome.finish(job, self._retry)
            elif rivals:
                outcome.conflict(document, rivals, self._retry)
            elif renumbering and job.plan.parts and not document.parts:
                outcome.wait(document, [RENUMBERING], self._retry)
            elif until := self._posting.embargo():
                self._postpone(job, until, [NEW_STATE])
            else:
                document.reasons = [reason for reason in document.reasons if reason != NEW_STATE]
                continue
            self._close(job)

    async def _round(self) -> None:
        began = clock.steady()
        found = await self._books.find([wanted for job in self._open.values() for wanted in job.wanted()])
        sighting = Sighting.of(found, began)
        moves: list[Move] = []
        for job in list(self._open.values()):
            moves += self._decide(job, sighting)
        moves = await self._within_stock(moves, sighting)
        if stop_signal.get().is_set():
            # Bills that are saved are seen through, and no new one is begun.
            for move in moves:
                if move.action is Action.CREATE:
                    self._postpone(move.job, 0)
        # Saved before every round of writes, which also shows whose source has changed meanwhile.
        await self._save([job for job in self._open.values() if job.document.parts])
        for chunk in self._chunks(moves):
            if not await self._write(chunk):
                return

    def _decide(self, job: Job, sighting: Sighting) -> list[Move]:
        numbers = job.numbers
        resolve(job, sighting, self._books)
        if any(
            part.stage is Stage.DONE and part.payload != getattr(job.plan.parts.get(part.number), "payload", None)
            for part in job.document.parts
        ):
            # Now that it is known to be posted, the mappings that it was posted with apply.
            job.plan = self._posting.plan(job.document, job.short)
        replanned = not set(job.numbers) <= set(numbers) or adopt_split_part(job, sighting, self._books)
        findings = [] if replanned else [judge(job, number, sighting, self._books) for number in job.numbers]
        if replanned or not set(job.numbers) <= set(numbers):
            # It now concerns numbers that were neither reserved nor looked up.
            self._postpone(job, 0)
            return []
        if job.unanswered - {finding.key for finding in findings if isinstance(finding, Move)}:
            note_landing(job, self._books)
        job.unanswered.clear()
        moves = outcome.next_moves(job, findings, self._retry, self._books.gate.settings.settle)
        if not moves:
            self._close(job)
        return moves

    async def _within_stock(self, moves: list[Move], sighting: Sighting) -> list[Move]:
        """The moves, less the documents or lines that stock does not cover."""
        unchecked: dict[int, list[Part]] = {}
        for move in moves:
            if move.action is Action.CREATE and move.job.short is None:
                unchecked.setdefault(move.job.document.id, []).append(move.part)
        for document_id, short in zip(unchecked, await self._turn.share(list(unchecked.values())), strict=True):
            job = self._open[document_id]
            job.short = short
            if not short:
                continue
            moves = [move for move in moves if move.job is not job]
            if self._posting.stockroom.split:
                job.plan = self._posting.plan(job.document, short)
                moves += self._decide(job, sighting)
            else:
                outcome.wait(job.document, stock.reasons(short, job.plan.positions), self._retry)
                self._close(job)
        return moves

    def _chunks(self, moves: list[Move]) -> Iterator[list[Move]]:
        groups: dict[tuple[object, ...], list[Move]] = {}
        for move in moves:
            groups.setdefault((*move.key[1:], move.alone), []).append(move)
        # A document that has broken a call before goes last, so that it holds up no other.
        for group in sorted(groups.values(), key=lambda group: group[0].alone):
            limit = self._books.create_limit if group[0].action is Action.CREATE else self._books.step_limit
            yield from map(list, batched(group, 1 if group[0].alone else limit, strict=False))

    async def _write(self, chunk: list[Move]) -> bool:
        """Make one call. False if the connection failed, so that a look-up comes before anything else."""
        if chunk[0].action is Action.CREATE and stop_signal.get().is_set():
            return True
        # So that the intent, and the check that the document has not changed, come just before the write.
        await self._books.gate.sit_out_pause()
        if not (moves := await self._record_intent(chunk)):
            return True
        try:
            replies = await self._call(moves)
        except (Unavailable, Blocked, Stopping) as fault:
            if answers.unanswered(moves, fault, self._books.gate):
                self._postpone(moves[0].job, clock.steady() + self._retry.delay(moves[0].job.document.attempts))
            if not isinstance(fault, Unavailable) or self._books.gate.exhausted:
                raise
            return False
        for move in moves:
            answers.answered(move, replies.get(move.part.number), alone=len(moves) == 1)
        return True

    async def _record_intent(self, chunk: list[Move]) -> list[Move]:
        moves = [move for move in chunk if move.job.document.id in self._open]
        if moves and moves[0].action is not Action.ADVANCE:
            for move in moves:
                if move.action is Action.CREATE:
                    settings = self._books.gate.settings
                    move.part = replace(move.part, lands_by=clock.steady() + settings.timeout + settings.settle)
                    move.job.record(move.part)
                else:
                    move.part.stage = Stage.REMOVING
            try:
                await self._save([move.job for move in moves], unless_stale=moves)
            except Exception:
                answers.take_back(moves)
                raise
        return [move for move in moves if move.job.document.id in self._open]

    async def _call(self, moves: list[Move]) -> dict[str, Written | Refusal]:
        if moves[0].action is Action.CREATE:
            return await self._books.create({move.part.number: move.part.payload for move in moves})
        step = self._books.advance if moves[0].action is Action.ADVANCE else self._books.remove
        return dict(await step([move.bill for move in moves if move.bill]))

    def _close(self, job: Job) -> None:
        job.document.in_flight = False
        if self._open.pop(job.document.id, None):
            self._closed.append(job)

    def _postpone(self, job: Job, due: float, reasons: list[Reason] | None = None) -> None:
        document = job.document
        if job.unresolved:
            document.state = State.SENDING
        elif document.state is State.SENDING or (document.state is State.WAITING and due == 0):
            document.state = State.PENDING
        if reasons and document.state in (State.PENDING, State.SENDING):
            document.reasons = reasons
        document.due = due
        self._close(job)

    async def _save(self, jobs: list[Job], unless_stale: Sequence[Move] = ()) -> None:
        """Save these open jobs and all closed ones. A job whose document has changed is closed."""
        for job in jobs:
            job.document.in_flight, job.document.due = True, 0
        documents = {job.document.id: job.document for job in (*self._closed, *jobs)}
        stale = await self._outbox.save(list(documents.values()), self._revision, self._posting.book)
        self._closed.clear()
        answers.take_back([move for move in unless_stale if move.job.document.id in stale])
        for job in jobs:
            if job.document.id in stale:
                self._postpone(job, 0)

    async def _hand_back(self) -> None:
        for job in list(self._open.values()):
            self._postpone(job, 0)
        await self._save([])
