"""What people see of the documents, and the decisions that they make."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import msgspec

from qsyncd import clock, codec
from qsyncd.codec import Json
from qsyncd.documents import Event, Gap, Part, Reason, Standing, State, rank_gaps
from qsyncd.store.database import EACH, Database, as_json
from qsyncd.store.history import add_events
from qsyncd.store.outbox import part_from, read_reasons


class Decision(StrEnum):
    RETRY = "retry"
    SKIP = "skip"
    ACCEPT = "accept"
    REPOST = "repost"


AGAIN = "state = 'pending', due = 0, attempts = 0, struck_at = NULL, set_aside = 0, accepted = NULL, reasons = '[]'"
EFFECTS = {
    # Retrying a document that vanished confirms that it was deleted.
    Decision.RETRY: f"{AGAIN}, standing = iif(standing = 'hidden', 'deleted', standing)",
    Decision.SKIP: "state = 'skipped', due = NULL, set_aside = 1, reasons = :reasons",
    Decision.ACCEPT: "state = 'delivered', due = NULL, accepted = reasons, reasons = :reasons",
    Decision.REPOST: f"{AGAIN}, posted = 0, past_voids = 1",
}


@dataclass(frozen=True)
class Entry:
    id: int
    version: int
    strategy: str
    number: str
    state: State
    standing: Standing
    effective_at: float | None
    since: float
    attempts: int
    reasons: list[Reason]
    target_numbers: list[str]


@dataclass(frozen=True)
class Story:
    raw: Json
    parts: list[Part]
    events: list[Json]


class Desk:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def counts(self, strategy: str) -> dict[str, int]:
        rows = await self._database.read("SELECT state, documents FROM counts WHERE strategy = ?", [strategy])
        return {row[0]: row[1] for row in rows}

    async def newest(self, strategies: Sequence[str], states: Sequence[State], most: int) -> list[Entry]:
        ids = [
            row[0]
            # One walk of the index for each pair, rather than a sort of every match.
            for strategy in strategies
            for state in states
            for row in await self._database.read(
                "SELECT id FROM documents WHERE strategy = ? AND state = ? ORDER BY id DESC LIMIT ?",
                [strategy, state.value, most],
            )
        ]
        return await self._entries(f"id IN {EACH}", [as_json(sorted(ids, reverse=True)[:most])])

    async def numbered(self, strategies: Sequence[str], number: str) -> list[Entry]:
        """Documents with this number in the source or the target."""
        ids = "SELECT id FROM documents WHERE number = ? UNION SELECT document_id FROM parts WHERE number = ?"
        return await self._entries(f"id IN ({ids}) AND +strategy IN {EACH}", [number, number, as_json(strategies)])

    async def _entries(self, where: str, values: list[str]) -> list[Entry]:
        rows = await self._database.read(
            f"""SELECT *, (SELECT json_group_array(number) FROM parts WHERE document_id = id) AS targets
            FROM documents WHERE {where} ORDER BY id DESC""",
            values,
        )
        return [
            Entry(
                *(row["id"], row["version"], row["strategy"], row["number"], State(row["state"])),
                *(Standing(row["standing"]), row["effective_at"], row["since"], row["attempts"]),
                reasons=read_reasons(row["reasons"]),
                target_numbers=codec.decode(row["targets"]),
            )
            for row in rows
        ]

    async def gaps(self) -> list[tuple[Gap, int]]:
        """What the mapping tables lacked when documents were last tried, with how many each holds up."""
        rows = await self._database.read(
            """SELECT documents.id, json_extract(value, '$.gap') FROM documents, json_each(reasons)
            WHERE strategy IN (SELECT name FROM strategies WHERE name NOT LIKE '%~%')
            AND state IN ('waiting', 'dead', 'pending') AND reasons != '[]' AND json_type(value, '$.gap') = 'object'"""
        )
        return rank_gaps((document_id, msgspec.json.decode(gap, type=Gap)) for document_id, gap in rows)

    async def story(self, document_id: int) -> Story:
        read = self._database.read
        [(raw,)] = await read("SELECT raw FROM records WHERE document_id = ?", [document_id])
        parts = await read("SELECT * FROM parts WHERE document_id = ? ORDER BY position", [document_id])
        events = await read(
            "SELECT at, actor, event, detail FROM events WHERE document_id = ? ORDER BY id", [document_id]
        )
        return Story(codec.decode(raw), [part_from(row) for row in parts], [dict(row) for row in events])

    async def decide(self, decision: Decision, entries: Sequence[Entry], actor: str, note: str) -> list[Entry]:
        """Apply it to the entries that are still as the person saw them, and return those."""
        now, applied = clock.steady(), []
        done = {Decision.SKIP: "Skipped", Decision.ACCEPT: "Accepted"}.get(decision)
        reasons = as_json([Reason(decision.value, f"{done} by {actor}" + (f": {note}" if note else "."))])
        async with self._database.transaction() as session:
            for entry in entries:
                if await session.one(
                    f"""UPDATE documents SET {EFFECTS[decision]}, version = version + 1, since = :now
                    WHERE id = :id AND version = :version AND state = :state RETURNING id""",
                    {
                        "id": entry.id,
                        "version": entry.version,
                        "state": entry.state.value,
                        "now": now,
                        "reasons": reasons,
                    },
                ):
                    applied.append(entry)
            await add_events(session, actor, [(entry.id, Event(decision.value, note)) for entry in applied])
            if decision is Decision.REPOST:
                # Bills that are still there are found and adopted again, so nothing doubles.
                await session.many(
                    "DELETE FROM parts WHERE document_id = ? AND stage IN ('saved', 'done')",
                    [(entry.id,) for entry in applied],
                )
        return applied
