"""The strategies that are paused."""

from dataclasses import dataclass

from qsyncd import clock
from qsyncd.language import Language, both, say
from qsyncd.store.database import Database


@dataclass(frozen=True)
class Pause:
    at: float
    actor: str
    note: str


class Pauses:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, strategy: str) -> Pause | None:
        rows = self._database.read_now("SELECT at, actor, note, zh FROM pauses WHERE strategy = ?", [strategy])
        return next((Pause(at, actor, both(note, zh)) for at, actor, note, zh in rows), None)

    async def pause(self, strategy: str, actor: str, note: str) -> None:
        async with self._database.transaction() as session:
            await session.all(
                "INSERT OR REPLACE INTO pauses VALUES (?, ?, ?, ?, ?)",
                [strategy, clock.steady(), actor, note, say(note, Language.ZH)],
            )

    async def resume(self, strategy: str) -> None:
        async with self._database.transaction() as session:
            await session.all("DELETE FROM pauses WHERE strategy = ?", [strategy])
