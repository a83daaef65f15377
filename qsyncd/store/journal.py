"""What people have asked for, and who."""

from qsyncd import clock, codec
from qsyncd.codec import Json
from qsyncd.store.database import Database, as_json


class Journal:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def record(self, actor: str, operation: str, arguments: Json) -> None:
        async with self._database.transaction() as session:
            await session.all(
                "INSERT INTO actions VALUES (NULL, ?, ?, ?, ?)", [clock.steady(), actor, operation, as_json(arguments)]
            )

    async def newest(self, most: int) -> list[Json]:
        rows = await self._database.read("SELECT * FROM actions ORDER BY id DESC LIMIT ?", [most])
        return [dict(row) | {"arguments": codec.decode(row["arguments"])} for row in rows]
