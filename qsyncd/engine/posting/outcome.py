"""Turning the findings on a document's numbers into its next writes, or its state."""

from collections.abc import Sequence

from qsyncd import clock
from qsyncd.connectors.settings import Retry
from qsyncd.connectors.targets import Refusal, Remedy
from qsyncd.documents import Document, Reason, Stage, State
from qsyncd.engine.posting.job import Action, Job, Move
from qsyncd.engine.posting.judge import Finding, Unsure
from qsyncd.engine.verdicts import conclude, hold
from qsyncd.language import phrase

LONGEST_WAIT = 900
LONGEST_CHECK = 6 * 3600


def next_moves(job: Job, findings: Sequence[Finding], retry: Retry, settle: float) -> list[Move]:
    """The writes to make now. If there are none, the document has been given its state."""
    document = job.document
    moves = [finding for finding in findings if isinstance(finding, Move)]
    unsure = [finding.part for finding in findings if isinstance(finding, Unsure)]
    conflicts = [finding for finding in findings if isinstance(finding, Reason)]
    stuck = [move for move in moves if move.key in job.setbacks]
    # If one part conflicts, no other is sent until a person has accepted that.
    blocked = conflicts and not document.accepts(conflicts + job.plan.faults)
    moves = [move for move in moves if move.key not in job.setbacks and (move.action is Action.REMOVE or not blocked)]
    exhausted = document.attempts >= retry.max_attempts
    refused = [
        part for part in unsure if (part.number, Action.CREATE, "") in job.setbacks and part.stage is Stage.UNKNOWN
    ]

    if document.state is State.DEAD and not conflicts and (unsure or any(m.action is Action.CREATE for m in moves)):
        # It was refused, and is only being checked for having landed all the same.
        document.due = None
    elif moves and not exhausted:
        # Lines may move between parts, so old bills go before new ones come.
        return [move for move in moves if move.action is Action.REMOVE] or moves
    elif unsure and len(refused) < len(unsure):
        _await_settle(job, min(part.unsure_since or 0 for part in unsure), retry, settle)
    elif blocked or (conflicts and not (stuck or refused or moves)):
        conflict(document, conflicts + job.plan.faults, retry)
    elif stuck or refused:
        move = stuck[0] if stuck else Move(job, Action.CREATE, refused[0])
        _set_back(job, move, job.setbacks[move.key], retry)
    elif moves:
        _give_up(document, document.reasons)
    else:
        finish(job, retry)
    if unsure and document.state is State.DEAD:
        document.due = min(part.unsure_since or 0 for part in unsure) + settle
    return []


def finish(job: Job, retry: Retry) -> None:
    """The target holds all that the plan has for it."""
    document, plan = job.document, job.plan
    document.attempts, document.struck_at, document.accepted = 0, None, []
    if plan.faults:
        hold(document, plan.faults)
        if job.short and document.state is State.WAITING:
            wait(document, plan.faults, retry)
        return
    document.posted = not plan.withdrawn
    document.posted_from = document.digest if document.posted else None
    if plan.withdrawn:
        conclude(document, State.SKIPPED, [plan.withdrawn])
    else:
        conclude(document, State.DELIVERED, plan.warnings)
    if document.watch_until and document.watch_until > clock.steady():
        document.due = _next_check(document, retry)


def conflict(document: Document, reasons: list[Reason], retry: Retry) -> None:
    if document.accepts(reasons):
        conclude(document, State.DELIVERED, document.reasons)
        return
    conclude(document, State.CONFLICT, reasons)
    document.due = _next_check(document, retry)


def wait(document: Document, reasons: list[Reason], retry: Retry) -> None:
    """For something that only the target can show, such as stock."""
    conclude(document, State.WAITING, reasons)
    # All at the same moments, so that they are taken together and the earliest gets the stock.
    interval = min(max(10 * retry.first_delay, 1), LONGEST_WAIT)
    document.due = (clock.steady() // interval + 1) * interval


def _await_settle(job: Job, since: float, retry: Retry, settle: float) -> None:
    document, now = job.document, clock.steady()
    due = since + settle
    if all(part.stage is not Stage.UNKNOWN for part in document.parts):
        # The target confirmed the write and is slow to show it, so it is asked again sooner.
        due = min(due, now + max(now - since, min(retry.first_delay, 1), 0.01))
    waiting = Reason(
        "unconfirmed", phrase("The target has not confirmed the write yet. It is asked again before any repeat.")
    )
    conclude(
        document,
        State.SENDING,
        [reason for reason in document.reasons if reason.code == "unanswered"] or [waiting],
        due,
    )


def _set_back(job: Job, move: Move, refusal: Refusal, retry: Retry) -> None:
    document = job.document
    reasons = [Reason(refusal.code, refusal.advice, vendor=refusal.message or None), *job.plan.faults]
    if move.bill:
        reasons.append(Reason("left", phrase(t"{move.part.number} is {move.bill.status} in the target.")))
    if refusal.remedy is Remedy.RETRY:
        document.attempts += 1
        if document.attempts >= retry.max_attempts:
            _give_up(document, reasons)
        else:
            conclude(document, State.PENDING, reasons, clock.steady() + retry.delay(document.attempts))
    elif move.action is Action.REMOVE:
        text = phrase(
            t"{move.part.number} no longer matches the source, and the target would not take it back. Delete it there."
        )
        conflict(document, [Reason("withdrawn", text, vendor=refusal.message)], retry)
    elif refusal.remedy is Remedy.WAIT:
        wait(document, reasons, retry)
    else:
        conclude(document, State.DEAD, reasons)


def _give_up(document: Document, reasons: list[Reason]) -> None:
    text = phrase(t"It failed {document.attempts} times. Mend the cause, and retry.")
    conclude(document, State.DEAD, [Reason("out_of_attempts", text), *reasons])


def _next_check(document: Document, retry: Retry) -> float:
    """The longer nothing has changed, the less often the target is asked."""
    now = clock.steady()
    return now + max(min((now - document.since) / 2, LONGEST_CHECK), retry.first_delay, 1)
