"""What the answer to a write, or the lack of one, means for the ledger and for a document's attempts."""

from collections.abc import Sequence

from qsyncd import clock
from qsyncd.connectors.gate import Gate
from qsyncd.connectors.targets import Refusal, Remedy, Written
from qsyncd.documents import Document, Event, Exchange, Reason, Stage
from qsyncd.engine.posting.job import Action, Move
from qsyncd.errors import Condition, Unavailable, VendorCrash
from qsyncd.language import joined, phrase

NO_EFFECT = Refusal(Remedy.RETRY, "no_effect", phrase("The target took the request but did not carry it out."), "")


def answered(move: Move, answer: Written | Refusal | None, exchange: Exchange, *, alone: bool) -> None:
    job, part = move.job, move.part
    job.just_written.add(part.number)
    part.lands_by = clock.steady()
    said = answer.message if isinstance(answer, Refusal) else f"id {answer.id}" if answer else ""
    job.document.events.append(
        Event("refused" if isinstance(answer, Refusal) else "asked", _told(move, said), exchange)
    )
    if isinstance(answer, Written) or (answer is None and move.action is Action.ADVANCE and alone):
        job.document.struck_at = None
    if isinstance(answer, Written):
        part.stage, part.target_id, part.unsure_since = Stage.SAVED, answer.id, clock.steady()
        return
    if answer or alone:
        job.setbacks[move.key] = answer or NO_EFFECT
    else:
        job.tried_in_batch.add(move.key)
    if answer and answer.maybe_done and move.action is Action.CREATE:
        part.stage, part.unsure_since = Stage.UNKNOWN, clock.steady()
    elif answer and move.action is Action.REMOVE and job.document.struck_at is None:
        # Refused, and no earlier try can still land.
        part.stage = Stage.SAVED
    else:
        # The call is over, so the next look-up shows all that it did.
        take_back([move])


def unanswered(moves: Sequence[Move], fault: Exception, exchange: Exchange, gate: Gate) -> bool:
    """True if the fault is put down to the document, and not to the connection."""
    if not (isinstance(fault, Unavailable) and fault.maybe_done):
        take_back(moves)
        return False
    now = clock.steady()
    blamed = len(moves) == 1 and _to_blame(moves[0].job.document, fault, gate)
    for move in moves:
        document = move.job.document
        if move.action is Action.CREATE:
            move.part.stage, move.part.unsure_since = Stage.UNKNOWN, now
        else:
            move.job.unanswered.add(move.key)
        move.part.lands_by = now + gate.settings.settle
        move.job.just_written.add(move.part.number)
        document.events.append(Event("unanswered", _told(move, str(fault)), exchange))
        document.reasons = [Reason("unanswered", phrase("A write went unanswered."), vendor=str(fault))]
        if blamed:
            # Its first failure now counts as well.
            document.attempts = max(document.attempts, 1) + 1
            gate.acquit(document.id)
        else:
            gate.suspects.add(document.id)
        document.struck_at = document.struck_at or now
    return blamed


def _to_blame(document: Document, fault: Unavailable, gate: Gate) -> bool:
    """It has failed again while no other fails, and the target has taken others or its own code broke on it."""
    if fault.condition is not Condition.DOWN or document.struck_at is None or gate.suspects - {document.id}:
        return False
    return gate.last_write > document.struck_at or isinstance(fault, VendorCrash)


def take_back(moves: Sequence[Move]) -> None:
    """Undo the intent of creates that certainly did not happen."""
    for move in moves:
        if move.action is Action.CREATE:
            move.job.forget(move.part)


def _told(move: Move, outcome: str) -> str:
    status = phrase(t", which was {move.bill.status}") if move.bill else ""
    asked = phrase(t"to {move.action.value} {move.part.number}{status}")
    return joined(filter(None, (asked, outcome)), ": ", "：")
