"""A clean-up that fails must not hide a cancellation, or the loop around it would go on after a stop."""

import asyncio
import sqlite3
from types import SimpleNamespace

from qsyncd.connectors.sources import Page
from qsyncd.engine.poll import Poll
from qsyncd.errors import StateError
from qsyncd.store.database import Database
from tests.support.virtual import virtual


async def ends_cancelled(work):
    task = asyncio.create_task(work)
    await asyncio.sleep(1)
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)
    return task.cancelled()


@virtual
async def test_a_poll_whose_last_page_could_not_be_stored(site):
    async def pages():
        await asyncio.sleep(0.1)
        yield Page([])
        await asyncio.sleep(60)

    async def take_in(*_, **__):
        raise StateError("the disk is full")

    assert await ends_cancelled(Poll(None, None, SimpleNamespace(take_in=take_in), None)._receive_all(pages()))


@virtual
async def test_a_transaction_that_cannot_be_rolled_back(site):
    def broken(statement, _):
        if statement == "rollback":
            raise sqlite3.OperationalError("disk I/O error")

    async def write():
        async with database.transaction():
            await asyncio.sleep(60)

    database = Database(site.folder / "state.db")
    async with database.open():
        asyncio.get_running_loop().state_fault = broken
        assert await ends_cancelled(write())
