"""Held documents by what holds them. Triggers keep the tables, so no query here grows with the documents."""

from collections.abc import Sequence
from dataclasses import dataclass

from qsyncd.documents import Reason
from qsyncd.store.database import EACH, Database, as_json
from qsyncd.store.outbox import read_reasons


@dataclass(frozen=True)
class Held:
    id: int
    strategy: str
    number: str
    state: str
    day: str
    reasons: list[Reason]


class Causes:
    """A cause is JSON text: [table, where] of a look-up, or [strategy, state, code] of another reason."""

    def __init__(self, database: Database, strategies: Sequence[str]) -> None:
        self._database = database
        self._strategies = as_json(strategies)

    async def largest(self, most: int, offset: int) -> list[tuple[str, int]]:
        rows = await self._database.read(
            f"""SELECT cause, sum(documents) AS total FROM causes WHERE strategy IN {EACH}
            GROUP BY cause ORDER BY total DESC, cause LIMIT ? OFFSET ?""",
            [self._strategies, most, offset],
        )
        return [(cause, total) for cause, total in rows]

    async def sizes(self, cause: str) -> dict[str, int]:
        """By strategy."""
        sql = f"SELECT strategy, documents FROM causes WHERE cause = ? AND strategy IN {EACH}"
        return {row[0]: row[1] for row in await self._database.read(sql, [cause, self._strategies])}

    async def ids(self, cause: str, most: int, before: int | None = None) -> list[int]:
        """The newest first."""
        sql = """SELECT document_id FROM held WHERE cause = ? AND strategy = ? AND document_id < ?
        ORDER BY document_id DESC LIMIT ?"""
        ids = [
            row[0]
            for strategy in await self.sizes(cause)
            for row in await self._database.read(sql, [cause, strategy, before or 2**63 - 1, most])
        ]
        return sorted(ids, reverse=True)[:most]

    async def documents(self, ids: Sequence[int]) -> dict[int, Held]:
        sql = f"SELECT id, strategy, number, state, day, reasons FROM documents WHERE id IN {EACH}"
        rows = await self._database.read(sql, [as_json(ids)])
        return {row[0]: Held(row[0], row[1], row[2], row[3], row[4], read_reasons(row[5])) for row in rows}
