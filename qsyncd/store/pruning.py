"""Dropping old payloads and history. The ledger's keys stay, so nothing can be posted twice."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from itertools import batched

from qsyncd import clock
from qsyncd.store.database import EACH, Database, as_json
from qsyncd.store.tallies import HOUR

STEP = 500
FINISHED = "state IN ('delivered', 'skipped', 'ignored') AND due IS NULL"

# For each log: when a row was made, and what else must be true for it to go.
LOGS = {
    "events": ("at", f"EXISTS (SELECT 1 FROM documents WHERE documents.id = document_id AND {FINISHED})"),
    "calls": ("at", "TRUE"),
    "actions": ("at", "TRUE"),
    "runs": ("started_at", "finished_at IS NOT NULL"),
}


class Pruning:
    """Works in small transactions, and leaves the state free for as long as each one took."""

    def __init__(self, database: Database, before: float) -> None:
        self._database = database
        self._before = before
        self._removed = 0

    async def run(self) -> int:
        """How many rows went."""
        for (strategy,) in await self._database.read("SELECT name FROM strategies"):
            async for ids in self._old_documents(strategy):
                await self._strip(ids)
            for table in ("tallies", "poll_hours"):
                sql = f"DELETE FROM {table} WHERE strategy = ? AND hour < ? RETURNING 1"
                await self._delete(sql, [strategy, int(self._before // HOUR)])
        for table, (made, condition) in LOGS.items():
            await self._trim(table, made, condition)
        await self._trim_mapping_changes()
        return self._removed

    async def _old_documents(self, strategy: str) -> AsyncIterator[list[int]]:
        """Those that still have their record."""
        last = (0.0, 0)
        while rows := await self._database.read(
            """SELECT received_at, id, EXISTS (SELECT 1 FROM records WHERE document_id = id) FROM documents
            INDEXED BY documents_received WHERE strategy = ? AND (received_at, id) > (?, ?) AND received_at < ?
            ORDER BY received_at, id LIMIT ?""",
            [strategy, *last, self._before, STEP],
        ):
            last = rows[-1][0], rows[-1][1]
            if ids := [document_id for _, document_id, whole in rows if whole]:
                yield ids

    async def _strip(self, ids: list[int]) -> None:
        chosen = f"(SELECT id FROM documents WHERE id IN {EACH} AND {FINISHED} AND max(since, received_at) < ?)"
        await self._delete(
            f"DELETE FROM records WHERE document_id IN {chosen} RETURNING 1",
            [as_json(ids), self._before],
            f"DELETE FROM item_codes WHERE rowid IN {chosen}",
            f"UPDATE parts SET payload = CAST('{{}}' AS BLOB) WHERE document_id IN {chosen}",
        )

    async def _trim(self, table: str, made: str, condition: str) -> None:
        last = 0
        # The newest row stays, or its id would be given out again.
        page = f"SELECT id, {made} FROM {table} WHERE id > ? AND id < (SELECT max(id) FROM {table}) ORDER BY id LIMIT ?"
        while old := [row[0] for row in await self._database.read(page, [last, STEP]) if row[1] < self._before]:
            await self._delete(f"DELETE FROM {table} WHERE id IN {EACH} AND {condition} RETURNING 1", [as_json(old)])
            last = old[-1]

    async def _trim_mapping_changes(self) -> None:
        read = self._database.read
        if not await read(
            "SELECT 1 FROM (SELECT at FROM mapping_changes ORDER BY id LIMIT 1) WHERE at < ?", [self._before]
        ):
            return
        superseded = await read(
            """SELECT id FROM mapping_changes
            WHERE at < ? AND id NOT IN (SELECT max(id) FROM mapping_changes GROUP BY table_name, key)""",
            [self._before],
        )
        for ids in batched((row[0] for row in superseded), STEP, strict=False):
            await self._delete(f"DELETE FROM mapping_changes WHERE id IN {EACH} RETURNING 1", [as_json(ids)])

    async def _delete(self, sql: str, values: Sequence[object], *alongside: str) -> None:
        began = clock.steady()
        async with self._database.transaction() as session:
            self._removed += len(await session.all(sql, values))
            for statement in alongside:
                await session.all(statement, values)
        await asyncio.sleep(clock.steady() - began)
