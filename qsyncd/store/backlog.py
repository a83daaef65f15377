"""How long undelivered documents have been here."""

from qsyncd.documents import NEEDS_A_PERSON, State
from qsyncd.store.database import Database

# Ids follow the order of arrival, so the oldest is among the first of its state, however long the backlog.
FIRST = 1000


async def oldest_undelivered(database: Database, strategy: str) -> float | None:
    """When it was read. A conflict over a bill that was posted does not count."""
    moments = [
        moment
        for state in (State.PENDING, State.SENDING, *NEEDS_A_PERSON)
        for (moment,) in await database.read(
            """SELECT min(received_at) FROM (
                SELECT received_at, state, posted FROM documents INDEXED BY documents_state
                WHERE strategy = ? AND state = ? ORDER BY id LIMIT ?
            ) WHERE NOT (state = 'conflict' AND posted)""",
            [strategy, state.value, FIRST],
        )
        if moment is not None
    ]
    return min(moments, default=None)
