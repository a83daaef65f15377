"""The mapping tables that all strategies share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import batched

from qsyncd import clock, codec
from qsyncd.store.database import EACH, Database, as_json

type Cells = dict[str, str]
type Criteria = tuple[tuple[str, str], ...]

CACHED_LOOKUPS = 20_000


@dataclass
class Changes:
    added: int = 0
    changed: int = 0
    unchanged: int = 0


class Mappings:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.revision = 0
        """Rises with every change while this process runs."""
        self.find = lru_cache(CACHED_LOOKUPS)(self._find)

    def tables(self) -> dict[str, list[str]]:
        """Each table's key columns."""
        rows = self._database.read_now("SELECT name, key_columns FROM mapping_tables")
        return {name: codec.decode(columns) for name, columns in rows}

    def _find(self, table: str, criteria: Criteria) -> list[Cells]:
        wanted, key_columns = dict(criteria), self.tables().get(table, [])
        sql, values = "SELECT cells FROM mappings WHERE table_name = ?", [table]
        if wanted.keys() >= set(key_columns):
            sql, values = f"{sql} AND key = ?", [table, as_json([wanted[column] for column in key_columns])]
        elif "kingdee" in wanted:
            sql = "SELECT cells FROM mappings INDEXED BY mappings_kingdee WHERE table_name = ? AND kingdee = ?"
            values = [table, wanted["kingdee"]]
        rows: list[Cells] = [codec.decode(cells) for (cells,) in self._database.read_now(sql, values)]
        return [row for row in rows if all(row.get(column) == value for column, value in criteria)]

    async def update(self, table: str, key_columns: list[str], rows: Sequence[Cells], origin: str) -> Changes:
        """Add or change rows by key, all or none, and send the waiting documents round again.

        A column that the rows lack is left as it is, and an empty cell clears its column.
        """
        changes, now = Changes(), clock.steady()
        try:
            async with self._database.transaction() as session:
                await session.all("INSERT OR IGNORE INTO mapping_tables VALUES (?, ?)", [table, as_json(key_columns)])
                for batch in batched(rows, 2000, strict=False):
                    keys = [as_json([row[column] for column in key_columns]) for row in batch]
                    found = await session.all(
                        f"SELECT key, cells FROM mappings WHERE table_name = ? AND key IN {EACH}",
                        [table, as_json(keys)],
                    )
                    edits = _edits({row[0]: row[1] for row in found}, keys, batch, changes)
                    await session.many(
                        "INSERT OR REPLACE INTO mappings VALUES (?1, ?2, ?3, json_extract(?3, '$.kingdee'), ?4)",
                        [(table, key, after, origin) for key, _, after in edits],
                    )
                    await session.many(
                        "INSERT INTO mapping_changes VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                        [(table, key, now, origin, before, after) for key, before, after in edits],
                    )
                if changes.added or changes.changed:
                    await session.all(
                        """UPDATE documents SET state = 'pending', due = 0
                        WHERE strategy IN (SELECT name FROM strategies) AND state = 'waiting'"""
                    )
        finally:
            self.revision += 1
            self.find.cache_clear()
        return changes


def _edits(
    stored: dict[str, str], keys: list[str], rows: Sequence[Cells], changes: Changes
) -> list[tuple[str, str | None, str]]:
    edits = []
    for key, row in zip(keys, rows, strict=True):
        before = codec.decode(stored[key]) if key in stored else {}
        after = {column: value for column, value in (before | row).items() if value}
        if after == before:
            changes.unchanged += 1
            continue
        changes.changed += key in stored
        changes.added += key not in stored
        edits.append((key, stored.get(key), as_json(after)))
    return edits
