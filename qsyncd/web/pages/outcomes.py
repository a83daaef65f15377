"""What several pages share: reading a decision, and telling a person what their action did."""

import re

from qsyncd.codec import Json
from qsyncd.errors import QsyncError
from qsyncd.language import phrase
from qsyncd.web import words
from qsyncd.web.rendering import link
from qsyncd.web.visit import Visit

NAMED = 5
FINAL = ("skip", "accept")
"""The target can still refuse any other decision."""


def decision_of(visit: Visit) -> Json:
    if (decision := visit.text("decision")) not in words.DECISIONS:
        raise QsyncError(phrase("Choose what to do."))
    bills = [number for number in re.split(r"[\s,，、;；]+", visit.text("bills")) if number]
    day = visit.text("day") if decision == "redate" else None
    return {"decision": decision, "note": visit.text("note"), "bills": bills, "day": day}


def tell_decided(visit: Visit, decision: str, result: Json) -> None:
    what, done, missed = words.named(words.DECISIONS, decision), result["done"], result["changed_meanwhile"]
    which = phrase(t"{len(done):,} documents") if len(done) > NAMED else ", ".join(done)
    if done and decision in FINAL:
        visit.tell(phrase(t"{what}: done for {which}."))
    elif done:
        visit.tell(phrase(t"{what}: requested for {which}. Whatever does not go through returns to Needs attention."))
    elif not missed:
        visit.warn(phrase("No document matched, so nothing was done."))
    if missed:
        visit.warn(phrase(t"These changed meanwhile and were left as they are: {some_of(missed)}"))
    if left := result.get("left"):
        visit.warn(phrase(t"{left:,} more have the same cause. Repeat it for those."))


def some_of(numbers: list[str]) -> str:
    return ", ".join(numbers[:NAMED]) + "…" * (len(numbers) > NAMED)


def tell_remapped(visit: Visit, changes: Json) -> None:
    for note in changes["notes"]:
        visit.warn(note)
    if count := changes["posted_with_old_row"]["count"]:
        visit.warn(
            phrase(t"Documents that were posted with the old row: {count:,}. Their bills have not changed."),
            (link("documents", remapped=1), phrase("See which")),
        )
