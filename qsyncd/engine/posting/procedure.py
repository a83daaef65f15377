"""Look up, record the intent, write, and look again, for a batch of documents."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import batched

from qsyncd import clock
from qsyncd.connectors.exchanges import recording
from qsyncd.connectors.gate import stop_signal
from qsyncd.connectors.targets import Books, Refusal, Written
from qsyncd.documents import Document, Part, Stage
from qsyncd.engine.posting import answers, outcome, stock
from qsyncd.engine.posting.job import Action, Job, Move
from qsyncd.engine.posting.judge import judge
from qsyncd.engine.posting.ledger import Sighting, adopt_split_part, note_landing, resolve
from qsyncd.engine.posting.lookalikes import Strangers
from qsyncd.engine.posting.plan import Plan, make_plan
from qsyncd.engine.posting.screening import Screen
from qsyncd.engine.posting.stock import Shortages, Stockroom, Turn
from qsyncd.engine.posting.worklist import Worklist
from qsyncd.engine.strategy import Strategy
from qsyncd.errors import Blocked, Stopping, Unavailable
from qsyncd.store import Store
from qsyncd.store.outbox import Book

# Enough to withdraw, delete, save, submit and approve, each in a batch and then alone.
MOST_ROUNDS = 12


class Posting:
    def __init__(self, strategy: Strategy, books: Books, store: Store) -> None:
        self.strategy = strategy
        self.books = books
        self.store = store
        self.book = Book(strategy.profile.binding.target, books.form)
        self.stockroom = Stockroom(books, split=strategy.recipe.on_bad_line == "split")
        self.strangers = Strangers(strategy, books, store.outbox, self.book)
        self.screen = Screen(strategy, store, self.book, books.gate.settings.settle)

    async def deliver(self, documents: Sequence[Document]) -> None:
        with self.stockroom.turn() as turn:
            await Batch(self, documents, turn).run()

    def plan(self, document: Document, short: Shortages | None = None) -> Plan:
        return make_plan(document, self.strategy, self.books, self.store.mappings.find, short or {})


class Batch:
    def __init__(self, posting: Posting, documents: Sequence[Document], turn: Turn) -> None:
        self._turn = turn
        self._posting = posting
        self._books = posting.books
        self._retry = posting.strategy.retry
        revision, jobs = posting.store.mappings.revision, [Job(one, posting.plan(one)) for one in documents]
        self._work = Worklist(jobs, posting.store.outbox, posting.book, revision)

    async def run(self) -> None:
        with self._work.reservations():
            try:
                await self._posting.screen.apply(self._work)
                for _ in range(MOST_ROUNDS):
                    if self._work.open:
                        await self._round()
            except Exception:
                await self._work.hand_back()
                raise
            await self._work.hand_back()

    async def _round(self) -> None:
        began = clock.steady()
        found = await self._books.find([wanted for job in self._work.open for wanted in job.wanted()])
        sighting = Sighting.of(found, began)
        moves: list[Move] = []
        for job in self._work.open:
            moves += self._decide(job, sighting)
        moves = await self._within_stock(await self._not_keyed_by_hand(moves), sighting)
        if stop_signal.get().is_set():
            # Bills that are saved are seen through, and no new one is begun.
            for move in moves:
                if move.action is Action.CREATE:
                    self._work.postpone(move.job)
        # Saved before every round of writes, which also shows whose source has changed meanwhile.
        await self._work.save([job for job in self._work.open if job.document.parts])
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
            self._work.postpone(job)
            return []
        if job.unanswered - {finding.key for finding in findings if isinstance(finding, Move)}:
            note_landing(job, self._books)
        job.unanswered.clear()
        moves = outcome.next_moves(job, findings, self._retry, self._books.gate.settings.settle)
        if not moves:
            self._work.close(job)
        return moves

    async def _not_keyed_by_hand(self, moves: list[Move]) -> list[Move]:
        """The moves, less those of documents from history that look like somebody's bill."""
        suspects: dict[Job, list[Part]] = {}
        for move in moves:
            if move.action is Action.CREATE and move.job.document.repairs.may_be_keyed and move.job.document.day:
                suspects.setdefault(move.job, []).append(move.part)
        for job, parts in suspects.items():
            job.document.lookalike = reason = await self._posting.strangers.like(job.document, parts)
            if reason:
                outcome.conflict(job.document, [reason], self._retry)
                self._work.close(job)
        return self._work.still_open(moves)

    async def _within_stock(self, moves: list[Move], sighting: Sighting) -> list[Move]:
        """The moves, less the documents or lines that stock does not cover."""
        unchecked: dict[Job, list[Part]] = {}
        for move in moves:
            if move.action is Action.CREATE and move.job.short is None:
                unchecked.setdefault(move.job, []).append(move.part)
        for job, short in zip(unchecked, await self._turn.share(list(unchecked.values())), strict=True):
            job.short = short
            if not short:
                continue
            moves = [move for move in moves if move.job is not job]
            if self._posting.stockroom.split:
                job.plan = self._posting.plan(job.document, short)
                moves += self._decide(job, sighting)
            else:
                outcome.wait(job.document, stock.reasons(short, job.plan.positions), self._retry)
                self._work.close(job)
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
            with recording() as exchange:
                replies = await self._call(moves)
        except (Unavailable, Blocked, Stopping) as fault:
            if answers.unanswered(moves, fault, exchange, self._books.gate):
                self._work.postpone(moves[0].job, clock.steady() + self._retry.delay(moves[0].job.document.attempts))
            if not isinstance(fault, Unavailable) or self._books.gate.exhausted:
                raise
            return False
        for move in moves:
            answers.answered(move, replies.get(move.part.number), exchange, alone=len(moves) == 1)
        return True

    async def _record_intent(self, chunk: list[Move]) -> list[Move]:
        moves = self._work.still_open(chunk)
        if moves and moves[0].action is not Action.ADVANCE:
            for move in moves:
                if move.action is Action.CREATE:
                    settings = self._books.gate.settings
                    move.part = replace(move.part, lands_by=clock.steady() + settings.timeout + settings.settle)
                    move.job.record(move.part)
                else:
                    move.part.stage = Stage.REMOVING
            try:
                await self._work.save([move.job for move in moves], intents=moves)
            except Exception:
                answers.take_back(moves)
                raise
        return self._work.still_open(moves)

    async def _call(self, moves: list[Move]) -> dict[str, Written | Refusal]:
        if moves[0].action is Action.CREATE:
            return await self._books.create({move.part.number: move.part.payload for move in moves})
        step = self._books.advance if moves[0].action is Action.ADVANCE else self._books.remove
        return dict(await step([move.bill for move in moves if move.bill]))
