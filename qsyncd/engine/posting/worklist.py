"""A batch's jobs: those that are still open, and those whose verdict has yet to be saved."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from qsyncd import clock
from qsyncd.documents import Reason, State
from qsyncd.engine.posting.answers import take_back
from qsyncd.engine.posting.job import Job, Move
from qsyncd.store.outbox import Book, Outbox


class Worklist:
    def __init__(self, jobs: Iterable[Job], outbox: Outbox, book: Book, revision: int) -> None:
        """`revision` is that of the mappings which the jobs were planned with."""
        self._open = {job.document.id: job for job in jobs}
        self._closed: list[Job] = []
        self._outbox = outbox
        self._book = book
        self._revision = revision

    @property
    def open(self) -> list[Job]:
        return list(self._open.values())

    def still_open(self, moves: Iterable[Move]) -> list[Move]:
        return [move for move in moves if move.job.document.id in self._open]

    @contextmanager
    def reservations(self) -> Iterator[None]:
        """Keep other workers from a number until its claim is in the ledger."""
        reserved, mine = self._outbox.reserved, []
        for job in self.open:
            keys = [(self._book, number.lower()) for number in job.numbers]
            if any(key in reserved for key in keys):
                self.postpone(job, clock.steady() + 0.5)
            else:
                mine += keys
                reserved.update(keys)
        try:
            yield
        finally:
            reserved.difference_update(mine)

    def close(self, job: Job) -> None:
        job.document.in_flight = False
        if self._open.pop(job.document.id, None):
            self._closed.append(job)

    def postpone(self, job: Job, due: float = 0, reasons: list[Reason] | None = None) -> None:
        """Close it without a verdict, for a worker to take again."""
        document = job.document
        if job.unresolved:
            document.state = State.SENDING
        elif document.state is State.SENDING or (document.state is State.WAITING and due == 0):
            document.state = State.PENDING
        if reasons and document.state in (State.PENDING, State.SENDING):
            document.reasons = reasons
        document.due = due
        self.close(job)

    async def save(self, jobs: list[Job], intents: Sequence[Move] = ()) -> None:
        """Save these open jobs and all closed ones. A job whose document has changed is closed, less its intents."""
        for job in jobs:
            job.document.in_flight, job.document.due = True, 0
        documents = {job.document.id: job.document for job in (*self._closed, *jobs)}
        stale = await self._outbox.save(list(documents.values()), self._revision, self._book)
        self._closed.clear()
        take_back([move for move in intents if move.job.document.id in stale])
        for job in jobs:
            if job.document.id in stale:
                self.postpone(job)

    async def hand_back(self) -> None:
        for job in self.open:
            self.postpone(job)
        await self.save([])
