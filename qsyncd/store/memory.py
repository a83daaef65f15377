"""Small named values that outlast a restart."""

from typing import Any

from qsyncd import codec
from qsyncd.store.database import Database, as_json


class Memory:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def recall(self, key: str) -> Any:
        rows = await self._database.read("SELECT value FROM memory WHERE key = ?", [key])
        return codec.decode(rows[0][0]) if rows else None

    async def remember(self, key: str, value: object) -> None:
        async with self._database.transaction() as session:
            await session.all("INSERT OR REPLACE INTO memory VALUES (?, ?)", [key, as_json(value)])
