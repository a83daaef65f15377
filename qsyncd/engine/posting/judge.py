"""Deciding, from the plan, the ledger and the target's report, what each target number needs next."""

from dataclasses import dataclass, replace

from qsyncd.connectors.content import describe
from qsyncd.connectors.targets import Bill, Books, Difference, Progress, Refusal, Remedy
from qsyncd.documents import Part, Reason, Stage
from qsyncd.engine.posting.job import Action, Job, Move
from qsyncd.engine.posting.ledger import Sighting, adopt, keep_watching
from qsyncd.language import phrase

AGREE = phrase("Make the two agree, or accept the difference.")
REPOST = phrase("To send it again, use `documents repost`.")
RENUMBERED = "renumbered"


@dataclass(slots=True)
class Unsure:
    """A write's result cannot be known yet."""

    part: Part


type Finding = Move | Unsure | Reason | None
"""A write to make, a wait, a conflict, or nothing to do."""


def judge(job: Job, number: str, sighting: Sighting, books: Books) -> Finding:
    planned, recorded = job.plan.parts.get(number), job.recorded(number)
    if recorded and recorded.unsure_since:
        return Unsure(recorded)
    live = sighting.live(number, recorded)
    if len(live) > 1:
        ids = ", ".join(bill.id for bill in live)
        return Reason(
            "twin",
            phrase(t"The target has {len(live)} documents numbered {number} (ids {ids}). Delete all but one."),
            about=number,
        )
    if not live:
        return _absent(job, number, planned, recorded, voided=bool(sighting.bills(number, recorded)))

    bill = live[0]
    if recorded and recorded.target_id != bill.id:
        recorded.target_id, recorded.edited = bill.id, None
    if recorded and recorded.stage is not Stage.DONE and bill.number.strip().lower() != number.lower():
        return Reason(
            RENUMBERED,
            phrase(
                t"The target saved {number} as {bill.number}. Without its own number a document cannot be kept from "
                t"doubling: let the form keep the number it is given, and delete {bill.number}. {REPOST}"
            ),
        )
    if planned is None:
        return _unwanted(job, number, recorded, bill)
    if differences := books.differences(planned.payload, bill.content):
        return _different(job, planned, recorded, bill, differences)
    return _alike(job, planned, recorded, bill)


def _absent(job: Job, number: str, planned: Part | None, recorded: Part | None, *, voided: bool) -> Finding:
    document = job.document
    if recorded and (recorded.stage is Stage.REMOVING or (planned is None and not job.plan.faults)):
        job.forget(recorded)
        keep_watching(job)
        document.past_voids = True
        recorded = None
    if recorded and recorded.stage is Stage.SAVED and voided and document.past_voids:
        advice = phrase("If it will not use a number twice, key the document in by hand and link the two.")
        return Reason(
            "number_spent", phrase(t"The target shows only a voided {number} after it was sent again. {advice}")
        )
    if recorded or (planned and voided and not document.past_voids):
        return _gone(number, voided=voided)
    if planned is None:
        return None
    if job.is_linked(number):
        return Reason(
            "no_such_bill",
            phrase(t"The target has no {number} to link it to. Link it to another, or repost it."),
            about=number,
        )
    if any(reason.about == number for reason in document.accepted):
        # A person accepted a bill that the ledger does not have, and it has been taken away since.
        return _gone(number, voided=voided)
    if document.posted:
        return Reason(
            "changed", phrase(t"The source has lines that were not there when it was posted. {AGREE} {REPOST}")
        )
    return Move(job, Action.CREATE, planned)


def _gone(number: str, *, voided: bool) -> Reason:
    fate = (
        phrase("was voided in the target")
        if voided
        else phrase("is not in the target any more, or this user may not see it")
    )
    return Reason("gone", phrase(t"{number} {fate}. {REPOST}"), about=number)


def _unwanted(job: Job, number: str, recorded: Part | None, bill: Bill) -> Finding:
    if recorded and _removable(recorded, bill):
        return Move(job, Action.REMOVE, recorded, bill)
    cause = job.plan.withdrawn.words if job.plan.withdrawn else phrase("The source has changed.")
    if job.document.repairs.links and not job.plan.withdrawn and not job.is_linked(number):
        cause = phrase("It is linked to another bill.")
    return Reason(
        "withdrawn",
        phrase(t"{cause} But {number} is {bill.status} in the target. Delete or void it there, or accept."),
    )


def _different(job: Job, planned: Part, recorded: Part | None, bill: Bill, differences: list[Difference]) -> Finding:
    text = describe(differences)
    if recorded is None and job.is_linked(planned.number):
        # A person has said whose bill it is, whatever it holds.
        job.record(recorded := replace(planned, stage=Stage.SAVED, target_id=bill.id))
    if recorded is None:
        return Reason(
            "taken",
            phrase(t"The target already has a different {planned.number}: {text}. {AGREE}"),
            about=planned.number,
        )
    if not _removable(recorded, bill):
        return Reason("changed", phrase(t"{planned.number} differs: {text}. {AGREE}"))
    if recorded.payload == planned.payload:
        advice = phrase(t"The target did not save it as it was sent, so it was taken out again: {text}.")
        job.setbacks[Move(job, Action.CREATE, planned).key] = Refusal(Remedy.RETRY, "altered", advice, "")
    return Move(job, Action.REMOVE, recorded, bill)


def _alike(job: Job, planned: Part, recorded: Part | None, bill: Bill) -> Finding:
    recorded = recorded or adopt(job, planned, bill)
    if bill.progress is Progress.FINAL:
        recorded.stage = Stage.DONE
        recorded.lines, recorded.mappings, recorded.payload = planned.lines, planned.mappings, planned.payload
        return None
    if recorded.stage is Stage.DONE:
        return Reason(
            "unapproved", phrase(t"{planned.number} is now {bill.status} in the target. Approve it again, or accept.")
        )
    # A delete that went unanswered may yet land, so it is seen through.
    removing = recorded.stage is Stage.REMOVING and _removable(recorded, bill)
    return Move(job, Action.REMOVE if removing else Action.ADVANCE, recorded, bill)


def _removable(recorded: Part, bill: Bill) -> bool:
    """We saved it, it was never approved, and nobody has edited it."""
    return recorded.stage is not Stage.DONE and bill.progress is Progress.UNFINISHED and recorded.edited is not None
