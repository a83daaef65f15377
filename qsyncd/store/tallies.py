"""How many documents arrived, were delivered and failed, hour by hour."""

from dataclasses import dataclass

from qsyncd import clock
from qsyncd.store.database import Database, Session

HOUR = 3600


@dataclass(frozen=True)
class Tally:
    began: float
    arrived: int
    """New or changed in a poll. A backfill's are left out."""
    delivered: int
    failed: int
    """Became dead or a conflict."""


async def tally(session: Session, strategy: str, *, arrived: int = 0, delivered: int = 0, failed: int = 0) -> None:
    if arrived or delivered or failed:
        await session.all(
            """INSERT INTO tallies VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE
            SET arrived = arrived + ?3, delivered = delivered + ?4, failed = failed + ?5""",
            [strategy, int(clock.steady() // HOUR), arrived, delivered, failed],
        )


class Tallies:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def since(self, strategy: str, moment: float) -> list[Tally]:
        """From the hour of that moment on, without the hours in which nothing happened."""
        rows = await self._database.read(
            "SELECT hour, arrived, delivered, failed FROM tallies WHERE strategy = ? AND hour >= ? ORDER BY hour",
            [strategy, int(moment // HOUR)],
        )
        return [Tally(hour * HOUR, *counts) for hour, *counts in rows]
