"""Putting a document into a state, with its reasons, its history and its log line."""

from collections.abc import Sequence

import structlog

from qsyncd import clock
from qsyncd.documents import NEEDS_A_PERSON, Document, Event, Reason, Standing, State, summarize
from qsyncd.engine.expressions import Failure
from qsyncd.engine.transform import WAITS, Transform
from qsyncd.language import phrase

log = structlog.get_logger()

WITHDRAWN = {
    Standing.VOID: Reason("voided", phrase("It was voided at the source.")),
    Standing.IDLE: Reason("not_in_effect", phrase("It is no longer in effect at the source.")),
    Standing.DELETED: Reason("deleted", phrase("It was deleted at the source.")),
}
HIDDEN = Reason(
    "hidden",
    phrase(
        "The source no longer shows it, and looks as if a permission has been lost. Check the user's permissions "
        "there. If it really was deleted, retry it."
    ),
)


def conclude(document: Document, state: State, reasons: Sequence[Reason] = (), due: float | None = None) -> None:
    reasons = list(reasons)
    if (state, reasons) != (document.state, document.reasons):
        text = summarize(reasons) if reasons else ""
        document.events.append(Event(state.value, text))
        level = log.warning if state in NEEDS_A_PERSON else log.debug if state is State.PENDING else log.info
        level(state.value, document=document.number, **({"reason": text} if text else {}))
    if state is not document.state:
        document.since = clock.steady()
    document.state, document.reasons, document.due = state, reasons, due


def held_state(faults: Sequence[Reason]) -> State:
    return State.WAITING if all(fault.code in WAITS for fault in faults) else State.DEAD


def hold(document: Document, faults: Sequence[Reason]) -> None:
    conclude(document, held_state(faults), faults)


def unclear(document: Document, transform: Transform) -> Reason:
    try:
        transform.standing(document.raw)
    except Failure as failure:
        return Reason("expression", str(failure))
    return Reason("expression", phrase("The recipe could not tell whether it is eligible. The next poll decides."))
