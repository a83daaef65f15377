"""SQLite, the embedded stand-in for MySQL."""

import sqlite3
from collections.abc import Awaitable, Callable, Sequence

import aiosqlite

from qsyncd.connectors.connection import Connection
from qsyncd.connectors.sql.database import BadData, Database, Row, Session
from qsyncd.connectors.sql.spec import SqliteSettings
from qsyncd.errors import Unavailable


class SqliteSession:
    def __init__(self, link: aiosqlite.Connection) -> None:
        self._link = link

    async def select(self, sql: str, values: Row = ()) -> Sequence[Row]:
        return list(await self._link.execute_fetchall(sql, values))

    async def execute(self, sql: str, values: Row = ()) -> None:
        await self._link.execute(sql, values)

    async def execute_many(self, sql: str, rows: Sequence[Row]) -> None:
        await self._link.executemany(sql, rows)


class Sqlite(Database, Connection[SqliteSettings]):
    placeholder = "?"
    table_options = ""
    list_columns = "SELECT name FROM pragma_table_info(?)"

    def column_type(self, declared: str) -> str:
        # SQLite would turn a DECIMAL into a float.
        return "INTEGER" if declared == "integer" else "TEXT"

    def on_repeat(self, columns: Sequence[str]) -> str:
        return "ON CONFLICT (id) DO UPDATE SET " + ", ".join(f"{name} = excluded.{name}" for name in columns)

    async def columns(self, tables: Sequence[str]) -> list[set[str]]:
        path = self.settings.path
        # Opening a file that is absent would create it.
        return [set() for _ in tables] if path.parent.is_dir() and not path.exists() else await super().columns(tables)

    async def transact(self, work: Callable[[Session], Awaitable[None]]) -> None:
        path = self.settings.path
        try:
            async with aiosqlite.connect(path, timeout=self.settings.timeout, isolation_level=None) as link:
                await link.execute("BEGIN IMMEDIATE")
                await work(SqliteSession(link))
                await link.commit()
        except (sqlite3.IntegrityError, sqlite3.DataError, OverflowError) as error:
            raise BadData(str(error)) from None
        except sqlite3.Error as error:
            raise Unavailable(f"cannot write {path} ({error}); check path and its folder") from None

    async def close(self) -> None:
        """Each transaction has its own link, so none is left open."""
