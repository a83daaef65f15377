"""Closing the jobs that need no look-up, or must not have one yet."""

import structlog

from qsyncd import clock
from qsyncd.documents import Reason, Standing
from qsyncd.engine.posting import outcome
from qsyncd.engine.posting.job import Job
from qsyncd.engine.posting.judge import RENUMBERED
from qsyncd.engine.posting.worklist import Worklist
from qsyncd.engine.strategy import Strategy
from qsyncd.engine.verdicts import HIDDEN
from qsyncd.language import phrase
from qsyncd.store import Store
from qsyncd.store.outbox import Book, Claim

log = structlog.get_logger()

RENUMBERING = Reason(
    "renumbering",
    phrase("The target has replaced the number of an earlier document, so nothing new is sent. Resolve that conflict."),
)
NEW_STATE = Reason(
    "new_state",
    phrase(
        "The state directory is new, restored or was not closed cleanly, so an earlier write may still be on its way. "
        "Nothing is written until it is `settle` seconds old."
    ),
)


class Screen:
    def __init__(self, strategy: Strategy, store: Store, book: Book, settle: float) -> None:
        self._strategy = strategy
        self._store = store
        self._book = book
        self._settle = settle
        self._announced = False

    def embargo(self) -> float | None:
        """Until when a look-up could miss a write that this state does not know of."""
        until = self._store.trusted_since + self._settle
        if until <= clock.steady():
            return None
        if not self._announced:
            log.info("waiting to settle", reason=NEW_STATE.text, seconds=round(until - clock.steady(), 1))
            self._announced = True
        return until

    async def apply(self, work: Worklist) -> None:
        outbox, retry = self._store.outbox, self._strategy.retry
        claims = await outbox.claims(self._book, [number for job in work.open for number in job.numbers])
        renumbering = await outbox.has_conflict(self._strategy.name, RENUMBERED)
        for job in work.open:
            document = job.document
            if (beyond := job.number_beyond) and beyond.lower() in claims:
                job.others_numbers.add(beyond)
            rivals = _rivals(job, claims)
            if document.standing is Standing.HIDDEN:
                outcome.conflict(document, [HIDDEN], retry)
            elif not job.numbers or (rivals and job.plan.withdrawn):
                outcome.finish(job, retry)
            elif rivals:
                outcome.conflict(document, rivals, retry)
            elif renumbering and job.plan.parts and not document.parts:
                outcome.wait(document, [RENUMBERING], retry)
            elif until := self.embargo():
                work.postpone(job, until, [NEW_STATE])
            else:
                document.reasons = [reason for reason in document.reasons if reason != NEW_STATE]
                continue
            work.close(job)


def _rivals(job: Job, claims: dict[str, Claim]) -> list[Reason]:
    return [
        Reason(
            "claimed",
            phrase(t"The number {number} belongs to {claim.number} of {claim.strategy}. Skip, renumber or relink one."),
            about=number,
        )
        for number in job.numbers
        if (claim := claims.get(number.lower())) and claim.document_id != job.document.id
    ]
