"""The demo delivers its week of history at once. This books each delivery on its document's day, for the chart."""

from qsyncd.store.database import Database


async def spread_tallies(database: Database) -> None:
    async with database.transaction() as session:
        await session.all("DELETE FROM tallies")
        await session.all(
            """INSERT INTO tallies
            SELECT strategy, CAST(coalesce(effective_at, received_at) / 3600 AS INTEGER), count(*),
                sum(state = 'delivered'), sum(state IN ('dead', 'conflict'))
            FROM documents WHERE state != 'ignored' GROUP BY 1, 2"""
        )
