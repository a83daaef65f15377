"""Storing what a poll has read."""

from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from dataclasses import dataclass

from qsyncd import clock
from qsyncd.codec import Json
from qsyncd.documents import UNDELIVERED, Event, Repairs, Standing
from qsyncd.language import both
from qsyncd.store.database import EACH, Database, Values, as_json
from qsyncd.store.history import add_events
from qsyncd.store.tallies import tally

KEYS_PER_PAGE = 200
FROM_HISTORY = as_json(Repairs(from_history=True))
STANDINGS = {
    standing: both(standing.value, chinese)
    for standing, chinese in zip(Standing, ("已生效", "未生效", "已作废", "已删除", "不可见", "无法判断"), strict=True)
}

ADD = """INSERT INTO documents
(id, strategy, key, number, digest, standing, effective_at, received_at, state, since, due, day, repairs)
WITH new (id, strategy, key, number, digest, standing, effective_at, now, admitted, day, repairs)
AS (VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?))
SELECT id, strategy, key, number, digest, standing, effective_at, now,
    iif(admitted, 'pending', 'ignored'), now, iif(admitted, 0, NULL), day, repairs FROM new"""

# An unresolved write comes before the new version, and a person's skip outlasts it.
REVISE = """UPDATE documents SET
    number = ?4, digest = ?5, standing = ?6, effective_at = ?7, received_at = ?8, version = version + 1,
    state = CASE WHEN NOT ?9 OR set_aside OR state = 'sending' THEN state ELSE 'pending' END,
    due = CASE WHEN NOT ?9 OR set_aside OR state = 'sending' THEN due ELSE 0 END,
    day = iif(?10 = '', day, ?10), repairs = coalesce(repairs, ?11),
    attempts = iif(state = 'dead', 0, attempts)
WHERE id = ?1 AND strategy = ?2 AND key = ?3"""


@dataclass(slots=True)
class Known:
    id: int
    number: str
    digest: bytes
    standing: Standing
    effective_at: float | None
    received_at: float
    admitted: bool


@dataclass(slots=True)
class Arrival:
    id: int | None
    """None for a document that is new."""
    key: str
    number: str
    raw: bytes | None
    """None leaves the stored record as it is."""
    digest: bytes
    standing: Standing
    effective_at: float | None
    admitted: bool
    day: str = ""
    from_history: bool = False
    """Only a backfill admits it."""


class Inbox:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def known(self, strategy: str, keys: Iterable[str]) -> dict[str, Known]:
        rows = await self._database.read(
            f"""SELECT key, id, number, digest, standing, effective_at, received_at, state != 'ignored'
            FROM documents WHERE strategy = ? AND key IN {EACH}""",
            [strategy, as_json(list(keys))],
        )
        return {row[0]: Known(row[1], row[2], row[3], Standing(row[4]), row[5], row[6], bool(row[7])) for row in rows}

    async def receive(
        self, strategy: str, arrivals: Sequence[Arrival], position: tuple[float, Json] | None = None
    ) -> None:
        """Store documents and move the watermark, together or not at all."""
        now = clock.steady()
        added: list[Values] = []
        revised: list[Values] = []
        records, events = [], []
        async with self._database.transaction() as session:
            [(last_id,)] = await session.all("SELECT coalesce(max(id), 0) FROM documents")
            for one in arrivals:
                document_id = one.id or (last_id := last_id + 1)
                row = (document_id, strategy, one.key, one.number, one.digest, one.standing.value)
                repairs = FROM_HISTORY if one.from_history else None
                (revised if one.id else added).append((*row, one.effective_at, now, one.admitted, one.day, repairs))
                events.append((document_id, Event("changed" if one.id else "read", STANDINGS[one.standing])))
                if one.raw:
                    records.append((document_id, one.raw))
            await session.many(ADD, added)
            await session.many(REVISE, revised)
            await session.many("INSERT OR REPLACE INTO records VALUES (?, ?)", records)
            await add_events(session, "source", events)
            await tally(session, strategy, arrived=sum(one.admitted and not one.from_history for one in arrivals))
            if position:
                await session.all(
                    "UPDATE strategies SET watermark = ?, cursor = ? WHERE name = ?",
                    [position[0], as_json(position[1]), strategy],
                )

    async def revisit(self, strategy: str, records: Mapping[str, bytes], *, look_again: bool) -> int:
        """Put back any of these unchanged records, by key, that were pruned. Returns how many were made due."""
        async with self._database.transaction() as session:
            await session.many(
                "INSERT OR IGNORE INTO records SELECT id, ? FROM documents WHERE strategy = ? AND key = ?",
                [(raw, strategy, key) for key, raw in records.items() if raw],
            )
            due = await session.all(
                f"""UPDATE documents SET due = 0
                WHERE strategy = ? AND key IN {EACH} AND +state IN ('delivered', 'skipped') AND NOT set_aside
                RETURNING id""",
                [strategy, as_json(list(records) if look_again else [])],
            )
        return len(due)

    async def oldest_day(self, strategy: str, since: str) -> str | None:
        """Of the eligible documents that are dated on or after that day."""
        sql = """SELECT day FROM documents INDEXED BY documents_day
        WHERE strategy = ? AND day >= ? AND state != 'ignored' ORDER BY day LIMIT 1"""
        return next((day for (day,) in await self._database.read(sql, [strategy, since])), None)

    async def dated(self, strategy: str, day: str, before: float) -> list[tuple[str, str]]:
        """The key and number of each eligible document of that day that has not changed since `before`."""
        rows = await self._database.read(
            """SELECT key, number FROM documents INDEXED BY documents_day
            WHERE strategy = ? AND day = ? AND state != 'ignored' AND received_at < ?""",
            [strategy, day, before],
        )
        return [(key, number) for key, number in rows]

    async def watched(self, strategy: str, *, since: float, before: float, most: int) -> AsyncIterator[list[str]]:
        """Keys of documents stored before `before`: all undelivered, and the `most` newest since `since`."""
        just_read = before, clock.steady()
        for state in UNDELIVERED:
            last = 0
            while rows := await self._database.read(
                """SELECT id, key FROM documents INDEXED BY documents_state
                WHERE strategy = ? AND state = ? AND id > ? AND received_at NOT BETWEEN ? AND ?
                ORDER BY id LIMIT ?""",
                [strategy, state.value, last, *just_read, KEYS_PER_PAGE],
            ):
                yield [key for _, key in rows]
                last = rows[-1]["id"]
        rows = await self._database.read(
            """SELECT key FROM documents INDEXED BY documents_received
            WHERE strategy = ? AND received_at >= ? AND received_at NOT BETWEEN ? AND ?
            AND state IN ('delivered', 'skipped') ORDER BY received_at DESC LIMIT ?""",
            [strategy, since, *just_read, most],
        )
        for start in range(0, len(rows), KEYS_PER_PAGE):
            yield [key for (key,) in rows[start : start + KEYS_PER_PAGE]]
