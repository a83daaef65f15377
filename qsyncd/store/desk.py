"""What people see of the documents."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from qsyncd import codec
from qsyncd.codec import Json
from qsyncd.documents import Document, Gap, Reason, Repairs, Standing, State, rank_gaps
from qsyncd.period import Period
from qsyncd.store import history, item_codes
from qsyncd.store.database import EACH, Database, as_json
from qsyncd.store.outbox import COLUMNS, document_from, part_from, read_reasons, read_repairs

MOST_NUMBERS = 2000
"""How many numbers that start alike are looked at."""
NUMBERED = f"""SELECT id FROM (SELECT id FROM documents WHERE number >= :number AND number < :beyond
    ORDER BY number LIMIT {MOST_NUMBERS})
UNION SELECT document_id FROM (SELECT document_id FROM parts WHERE number >= :number AND number < :beyond
    ORDER BY number LIMIT {MOST_NUMBERS})"""
REASON = """reasons != '[]' AND EXISTS (SELECT 1 FROM json_each(reasons) WHERE value ->> 'code' = :reason
    OR instr(lower(concat(value ->> 'text', value ->> 'zh', value ->> 'vendor')), lower(:reason)))"""


@dataclass(frozen=True)
class Filter:
    strategies: Sequence[str]
    states: Sequence[State]
    number: str = ""
    """How a number in the source or the target starts."""
    item: str = ""
    first: str | None = None
    last: str | None = None
    reason: str = ""
    """A reason's code, or some of its words."""
    remapped: bool = False
    before: int | None = None
    """An id, for the next page."""


@dataclass(frozen=True)
class Entry:
    id: int
    version: int
    strategy: str
    number: str
    state: State
    standing: Standing
    day: str
    effective_at: float | None
    since: float
    attempts: int
    reasons: list[Reason]
    target_numbers: list[str]
    repairs: Repairs
    remapped: str | None
    pruned: bool


@dataclass(frozen=True)
class Story:
    document: Document
    events: list[Json]
    calls: list[Json]


class Desk:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def counts(self, strategy: str) -> dict[str, int]:
        rows = await self._database.read("SELECT state, documents FROM counts WHERE strategy = ?", [strategy])
        return {row[0]: row[1] for row in rows}

    async def counts_in(self, strategy: str, period: Period) -> dict[str, int]:
        sql = """SELECT state, count(*) FROM documents INDEXED BY documents_day
        WHERE strategy = ? AND day BETWEEN ? AND ? GROUP BY state"""
        return {
            row[0]: row[1] for row in await self._database.read(sql, [strategy, str(period.first), str(period.last)])
        }

    async def find(self, wanted: Filter, most: int) -> list[Entry]:
        """The newest first."""
        values: Json = {
            "number": wanted.number,
            "beyond": wanted.number + "\U0010ffff",
            "item": item_codes.any_of([wanted.item]),
            "first": wanted.first or "",
            "last": wanted.last or "9",
            "reason": wanted.reason,
            "lowest": 0,
            "highest": (wanted.before or 2**62) - 1,
            "strategies": as_json(wanted.strategies),
            "states": as_json(wanted.states),
            "most": most,
        }
        terms = {
            f"id IN ({NUMBERED})": wanted.number,
            "+day BETWEEN :first AND :last": wanted.first or wanted.last,
            "remapped IS NOT NULL": wanted.remapped,
            REASON: wanted.reason,
            "id BETWEEN :lowest AND :highest": True,
        }
        where = " AND ".join(term for term, asked in terms.items() if asked)
        if wanted.item or wanted.number or wanted.remapped:
            ids = await self._few(wanted, where, values)
        else:
            ids = [one for name in wanted.strategies for one in await self._walk(wanted, name, where, values)]
        return await self.entries(sorted(ids, reverse=True)[:most])

    async def _few(self, wanted: Filter, where: str, values: Json) -> list[int]:
        """Starts from the index of what is asked for."""
        where += " AND +strategy IN (SELECT value FROM json_each(:strategies))"
        where += " AND +state IN (SELECT value FROM json_each(:states))"
        if wanted.item:
            sql = f"""SELECT id FROM item_codes CROSS JOIN documents ON id = item_codes.rowid
            WHERE item_codes MATCH :item AND {where} ORDER BY item_codes.rowid DESC"""
        else:
            index = "" if wanted.number else "INDEXED BY documents_remapped"
            sql = f"SELECT id FROM documents {index} WHERE {where} ORDER BY id DESC"
        return [row[0] for row in await self._database.read(f"{sql} LIMIT :most", values)]

    async def _walk(self, wanted: Filter, strategy: str, where: str, values: Json) -> list[int]:
        """One walk of the index for each state, rather than a sort of every match."""
        read, values = self._database.read, values | {"strategy": strategy}
        if wanted.first or wanted.last:
            sql = "SELECT min(id), max(id) FROM documents WHERE strategy = :strategy AND day BETWEEN :first AND :last"
            [(lowest, highest)] = await read(sql, values)
            values |= {"lowest": lowest, "highest": min(highest or 0, values["highest"])}
        sql = f"""SELECT id FROM documents INDEXED BY documents_state
        WHERE strategy = :strategy AND state = :state AND {where} ORDER BY id DESC LIMIT :most"""
        return [row[0] for state in wanted.states for row in await read(sql, values | {"state": state.value})]

    async def numbered(self, strategies: Sequence[str], number: str) -> list[Entry]:
        """Documents with this number in the source or the target."""
        ids = "SELECT id FROM documents WHERE number = ? UNION SELECT document_id FROM parts WHERE number = ?"
        entries = await self.entries([row[0] for row in await self._database.read(ids, [number, number])])
        return [entry for entry in entries if entry.strategy in strategies]

    async def entries(self, ids: Sequence[int]) -> list[Entry]:
        rows = await self._database.read(
            f"""SELECT *, (SELECT json_group_array(number) FROM parts WHERE document_id = id) AS targets,
            NOT EXISTS (SELECT 1 FROM records WHERE document_id = id) AS pruned
            FROM documents WHERE id IN {EACH} ORDER BY id DESC""",
            [as_json(ids)],
        )
        return [
            Entry(
                *(row["id"], row["version"], row["strategy"], row["number"], State(row["state"])),
                *(Standing(row["standing"]), row["day"], row["effective_at"], row["since"], row["attempts"]),
                reasons=read_reasons(row["reasons"]),
                target_numbers=codec.decode(row["targets"]),
                repairs=read_repairs(row["repairs"] or "{}"),
                remapped=row["remapped"],
                pruned=bool(row["pruned"]),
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
        [row] = await read(
            f"SELECT {COLUMNS}, raw FROM documents LEFT JOIN records ON document_id = id WHERE id = ?", [document_id]
        )
        document = document_from(row)
        parts = await read("SELECT * FROM parts WHERE document_id = ? ORDER BY position", [document_id])
        document.parts = [part_from(part) for part in parts]
        events = await history.events_of(self._database, document_id)
        return Story(document, events, await history.calls_of(self._database, events))
