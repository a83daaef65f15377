"""Finding mapping rows, and what became of each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from qsyncd import codec
from qsyncd.store.database import Database, as_json
from qsyncd.store.mappings import Cells

# The first test is quick, and the second keeps the columns' names from matching.
CONTAINS = r"""(?2 = '%%' OR cells LIKE ?3 ESCAPE '\'
AND EXISTS (SELECT 1 FROM json_each(cells) WHERE value LIKE ?2 ESCAPE '\'))"""


@dataclass(frozen=True)
class Revision:
    at: float
    origin: str
    before: Cells
    after: Cells


class MappingSearch:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def sizes(self) -> dict[str, int]:
        sql = "SELECT name, (SELECT count(*) FROM mappings WHERE table_name = name) FROM mapping_tables ORDER BY rowid"
        return {row[0]: row[1] for row in await self._database.read(sql)}

    async def containing(self, table: str, text: str, most: int, after: Sequence[str] = ()) -> list[Cells]:
        """Rows with this text in any cell, in the order of their keys."""
        rows = await self._database.read(
            f"SELECT cells FROM mappings WHERE table_name = ?1 AND key > ?4 AND {CONTAINS} ORDER BY key LIMIT ?5",
            [table, _pattern(text), _pattern(as_json(text)[1:-1]), as_json(after) if after else "", most],
        )
        return [codec.decode(cells) for (cells,) in rows]

    async def row(self, table: str, key: Sequence[str]) -> Cells | None:
        sql = "SELECT cells FROM mappings WHERE table_name = ? AND key = ?"
        rows = await self._database.read(sql, [table, as_json(key)])
        return codec.decode(rows[0][0]) if rows else None

    async def history(self, table: str, key: Sequence[str], most: int) -> list[Revision]:
        rows = await self._database.read(
            "SELECT at, origin, before, after FROM mapping_changes WHERE table_name = ? AND key = ? ORDER BY id DESC "
            "LIMIT ?",
            [table, as_json(key), most],
        )
        return [Revision(at, origin, *(codec.decode(cells or "{}") for cells in both)) for at, origin, *both in rows]


def _pattern(text: str) -> str:
    return "%" + re.sub(r"[%_\\]", r"\\\g<0>", text) + "%"
