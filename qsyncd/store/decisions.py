"""The decisions that people make about documents."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from qsyncd import clock
from qsyncd.documents import Event, Reason, Repairs
from qsyncd.store.database import EACH, Database, as_json
from qsyncd.store.desk import Entry
from qsyncd.store.history import add_events


class Decision(StrEnum):
    RETRY = "retry"
    SKIP = "skip"
    ACCEPT = "accept"
    REPOST = "repost"
    LINK = "link"
    REDATE = "redate"


AGAIN = """state = 'pending', due = 0, attempts = 0, struck_at = NULL, set_aside = 0, accepted = NULL,
    posted_from = NULL, reasons = '[]'"""
AFRESH = f"{AGAIN}, posted = 0, past_voids = 1, remapped = NULL, afresh_since = version + 1"
EFFECTS = {
    # Retrying a document that vanished confirms that it was deleted.
    Decision.RETRY: f"{AGAIN}, standing = iif(standing = 'hidden', 'deleted', standing)",
    Decision.SKIP: "state = 'skipped', due = NULL, set_aside = 1, reasons = :reasons",
    # A conflict over one part has held back the others, which are now due.
    Decision.ACCEPT: """state = 'delivered', accepted = iif(state = 'conflict', reasons, accepted),
        due = iif(NOT posted AND reasons ->> '$[0].code' NOT IN ('hidden', 'withdrawn'), 0, NULL),
        reasons = :reasons, remapped = NULL""",
    Decision.REPOST: AFRESH,
    Decision.LINK: AFRESH,
    Decision.REDATE: AGAIN,
}


@dataclass(frozen=True)
class Choice:
    """A document as the person saw it, with its repairs from now on and the words for its history."""

    entry: Entry
    repairs: Repairs
    detail: str


async def decide(
    database: Database, decision: Decision, choices: Sequence[Choice], actor: str, reasons: Sequence[Reason]
) -> set[int]:
    """Apply it to the documents that are still as the person saw them, and return their ids."""
    seen = [[one.entry.id, one.entry.version, one.entry.state, as_json(one.repairs)] for one in choices]
    async with database.transaction() as session:
        rows = await session.all(
            f"""UPDATE documents SET {EFFECTS[decision]}, version = version + 1, since = :now,
                repairs = nullif(seen.value ->> 3, '{{}}')
            FROM json_each(:seen) AS seen
            WHERE documents.id = seen.value ->> 0 AND version = seen.value ->> 1 AND state = seen.value ->> 2
            RETURNING documents.id""",
            {"seen": as_json(seen), "now": clock.steady(), "reasons": as_json(reasons)},
        )
        applied = {row[0] for row in rows}
        events = [(one.entry.id, Event(decision.value, one.detail)) for one in choices if one.entry.id in applied]
        await add_events(session, actor, events)
        if decision in (Decision.REPOST, Decision.LINK):
            # Bills that are still there are found again, so nothing doubles.
            await session.all(
                f"DELETE FROM parts WHERE document_id IN {EACH} AND stage IN ('saved', 'done')", [as_json([*applied])]
            )
    return applied


async def parts_at(database: Database, ids: Sequence[int], stages: Sequence[str]) -> set[int]:
    """Those of the documents that have a part at one of these stages."""
    sql = f"SELECT document_id FROM parts WHERE document_id IN {EACH} AND stage IN {EACH}"
    return {row[0] for row in await database.read(sql, [as_json(ids), as_json(stages)])}
