"""The state database: one writer, durable commits, and numbered migrations."""

import asyncio
import re
import sqlite3
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, closing, contextmanager, suppress
from importlib.resources import files
from itertools import batched, chain
from pathlib import Path
from typing import Any

import aiosqlite

from qsyncd import clock, codec
from qsyncd.errors import StateError

type Values = Sequence[Any] | Mapping[str, Any]
type Row = sqlite3.Row

EACH = "(SELECT value FROM json_each(?))"
"""After IN, takes a list of any length as one JSON value."""
ONE_ROW = re.compile(r"(?<=VALUES )\((NULL, )?\?(, \?)*\)")
ROWS_A_STATEMENT = 250
BUSY_SECONDS = 30
LARGEST_LOG = 64 * 2**20
LOG_CHECK = 5


def as_json(value: object) -> str:
    return codec.encode(value).decode()


class Session:
    def __init__(self, link: aiosqlite.Connection) -> None:
        self._link = link

    async def all(self, sql: str, values: Values = ()) -> list[Row]:
        return list(await self._link.execute_fetchall(sql, values))

    async def one(self, sql: str, values: Values = ()) -> Row | None:
        return next(iter(await self.all(sql, values)), None)

    async def many(self, sql: str, rows: Sequence[Values]) -> None:
        """Where all the marks are in one `VALUES (?, …)`, each statement carries many rows.

        The database's thread needs the interpreter between statements, so it would otherwise
        get nowhere while the event loop is busy.
        """
        if (marks := ONE_ROW.search(sql)) and marks[0].count("?") == sql.count("?"):
            for batch in batched(rows, ROWS_A_STATEMENT, strict=False):
                repeated = sql.replace(marks[0], ", ".join([marks[0]] * len(batch)))
                await self.all(repeated, [*chain.from_iterable(batch)])
        elif rows:
            await self._link.executemany(sql, rows)


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.fault: str | None = None
        """Why the last write failed."""
        self.listeners: set[asyncio.Event] = set()
        """Set after each commit."""
        self._writing = asyncio.Lock()
        self._log_checked_at = 0.0

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            with self._explained():
                self._writer = await stack.enter_async_context(self._connect())
                await self._migrate()
                self._reader = await stack.enter_async_context(self._connect())
                self._instant = stack.enter_context(closing(sqlite3.connect(self.path, isolation_level=None)))
            yield

    @asynccontextmanager
    async def _connect(self) -> AsyncIterator[aiosqlite.Connection]:
        async with aiosqlite.connect(self.path, isolation_level=None, timeout=BUSY_SECONDS) as link:
            link.row_factory = sqlite3.Row
            await link.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
                f"PRAGMA journal_size_limit = {LARGEST_LOG // 2};"
            )
            yield link

    async def _migrate(self) -> None:
        scripts = sorted(files("qsyncd.store").joinpath("migrations").iterdir(), key=lambda script: script.name)
        [(version,)] = await self._writer.execute_fetchall("PRAGMA user_version")
        if version > len(scripts):
            raise StateError(f"{self.path} was written by a newer qsyncd; install that version again")
        for number, script in enumerate(scripts[version:], version + 1):
            await self._writer.executescript(
                f"BEGIN IMMEDIATE; {script.read_text('utf-8')}; PRAGMA user_version = {number}; COMMIT;"
            )

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Session]:
        # Tasks that share a connection share its transaction, so they take turns.
        async with self._writing:
            try:
                with self._explained():
                    await self._bound_log()
                    try:
                        await self._writer.execute("BEGIN IMMEDIATE")
                        yield Session(self._writer)
                        await self._writer.commit()
                    except BaseException:
                        # The first failure says more, and may be a cancellation. The next write rolls back again.
                        with suppress(sqlite3.Error):
                            await self._writer.rollback()
                        raise
            except StateError as error:
                self.fault = str(error)
                raise
            self.fault = None
            for listener in self.listeners:
                listener.set()

    async def _bound_log(self) -> None:
        """SQLite starts its log again only at a moment when nobody reads, which overlapping readers never give it."""
        if clock.steady() - self._log_checked_at < LOG_CHECK:
            return
        self._log_checked_at = clock.steady()
        with suppress(OSError):
            if Path(f"{self.path}-wal").stat().st_size > LARGEST_LOG:
                # A backup reads for long, and must not hold up the writes.
                await self._writer.executescript(
                    "PRAGMA busy_timeout = 250; PRAGMA wal_checkpoint(TRUNCATE);"
                    f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000};"
                )

    async def read(self, sql: str, values: Values = ()) -> list[Row]:
        """Committed rows, without waiting for the writer."""
        with self._explained():
            return await Session(self._reader).all(sql, values)

    def read_now(self, sql: str, values: Values = ()) -> list[tuple[Any, ...]]:
        """For the indexed look-ups inside an expression, which cannot await."""
        with self._explained():
            return self._instant.execute(sql, values).fetchall()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            name = getattr(error, "sqlite_errorname", "")
            if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                mend = "it is damaged; restore a backup, or move the state directory away and import the mappings again"
            elif name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
                mend = "check that the disk has room"
            elif name.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_PERM")):
                mend = "check that this user may write there"
            elif name.startswith("SQLITE_BUSY"):
                mend = "close the other program that has it open"
            else:
                raise
            raise StateError(f"cannot use {self.path} ({error}): {mend}") from None
