"""The only code that knows the state database."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from qsyncd import clock
from qsyncd.errors import StateError
from qsyncd.store.database import Database
from qsyncd.store.desk import Desk
from qsyncd.store.directory import Seal, create_private, hold
from qsyncd.store.inbox import Inbox
from qsyncd.store.journal import Journal
from qsyncd.store.mappings import Mappings
from qsyncd.store.memory import Memory
from qsyncd.store.outbox import Outbox
from qsyncd.store.pauses import Pauses
from qsyncd.store.runs import Runs
from qsyncd.store.strategies import Strategies
from qsyncd.store.tallies import Tallies


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.memory = Memory(database)
        self.mappings = Mappings(database)
        self.strategies = Strategies(database)
        self.inbox = Inbox(database)
        self.outbox = Outbox(database, self.mappings)
        self.desk = Desk(database)
        self.pauses = Pauses(database)
        self.tallies = Tallies(database)
        self.runs = Runs(database)
        self.journal = Journal(database)
        self.trusted_since = clock.steady()
        """Every write made since then is in the ledger."""


@asynccontextmanager
async def open_store(folder: Path) -> AsyncIterator[Store]:
    """Raises Busy if another process has it open."""
    database, seal = Database(folder / "state.db"), Seal(folder)
    with hold(folder):
        create_private(database.path)
        async with database.open():
            store = Store(database)
            last = await store.memory.recall("seal")
            if last and last["imprint"] == seal.imprint():
                store.trusted_since = min(store.trusted_since, float(last["trusted_since"]))
            seal.renew()
            try:
                yield store
            finally:
                # Unsealed, the next start only waits `settle` longer.
                with suppress(StateError):
                    closed = {"imprint": seal.renew(), "trusted_since": store.trusted_since}
                    await store.memory.remember("seal", closed)
