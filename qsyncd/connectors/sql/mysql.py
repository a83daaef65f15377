"""MySQL 8 and MariaDB."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from datetime import tzinfo
from typing import Any

import asyncmy
from asyncmy.errors import MySQLError

from qsyncd import clock
from qsyncd.connectors.connection import Connection, Memory
from qsyncd.connectors.gate import Gate
from qsyncd.connectors.sql.database import BadData, Database, Row, Session
from qsyncd.connectors.sql.spec import MySqlSettings
from qsyncd.errors import Blocked, Condition, Unavailable

TYPES = {
    "integer": "BIGINT",
    "decimal": "DECIMAL(28,10)",
    "date": "DATE",
    "datetime": "DATETIME(3)",
    "text": "TEXT",
}
LOGIN_REFUSED = {1044, 1045, 1049, 1130, 1698}
# A value that is null, repeated, too long, out of range, malformed, or against a constraint or trigger.
BAD_DATA = {1048, 1062, 1264, 1265, 1292, 1366, 1406, 1451, 1452, 1644, 3819, 4025}
# A missing right, table or column, or a column of the user's own that has no default.
BAD_SCHEMA = {1054, 1064, 1142, 1143, 1146, 1364}
LONGEST_IDLE = 30


class MySqlSession:
    def __init__(self, cursor: Any) -> None:
        self._cursor = cursor

    async def select(self, sql: str, values: Row = ()) -> Sequence[Row]:
        await self.execute(sql, values)
        return list(await self._cursor.fetchall())

    async def execute(self, sql: str, values: Row = ()) -> None:
        await self._cursor.execute(sql, tuple(values) or None)

    async def execute_many(self, sql: str, rows: Sequence[Row]) -> None:
        await self._cursor.executemany(sql, rows)


class MySql(Database, Connection[MySqlSettings]):
    placeholder = "%s"
    table_options = " ENGINE=InnoDB DEFAULT CHARSET=utf8mb4"
    list_columns = (
        "SELECT column_name FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = %s"
    )

    def __init__(self, settings: MySqlSettings, gate: Gate, zone: tzinfo, memory: Memory) -> None:
        super().__init__(settings, gate, zone, memory)
        self._tls = self.tls() if settings.tls or settings.ca_file else None
        self._idle: list[tuple[Any, float]] = []

    def column_type(self, declared: str) -> str:
        return TYPES.get(declared) or declared.replace("text", "VARCHAR")

    def on_repeat(self, columns: Sequence[str]) -> str:
        # The one spelling that both MySQL and MariaDB take.
        return "ON DUPLICATE KEY UPDATE " + ", ".join(f"{name} = VALUES({name})" for name in columns)

    async def transact(self, work: Callable[[Session], Awaitable[None]]) -> None:
        await self.gate.pace()
        link = None
        try:
            async with asyncio.timeout(self.settings.timeout):
                link = self._reuse() or await self._connect()
                async with link.cursor() as cursor:
                    await work(MySqlSession(cursor))
                await link.commit()
            self._idle.append((link, clock.steady()))
            link = None
        except (MySQLError, OSError, EOFError) as error:
            raise self._explain(error) from None
        finally:
            # Hanging up undoes the transaction, whatever state the link is in.
            if link:
                link.close()

    def _reuse(self) -> Any:
        while self._idle:
            link, since = self._idle.pop()
            # Servers and firewalls drop idle links without a word.
            if clock.steady() - since < LONGEST_IDLE:
                return link
            link.close()
        return None

    async def _connect(self) -> Any:
        settings = self.settings
        return await asyncmy.connect(
            host=settings.host,
            port=settings.port,
            user=settings.user,
            password=settings.password.get_secret_value().encode(),
            database=settings.database,
            charset="utf8mb4",
            ssl=self._tls,
            # Refuse a value that does not fit rather than cut it.
            sql_mode="STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION",
            # No gap locks, on which parallel workers would deadlock.
            init_command="SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
        )

    def _explain(self, error: Exception) -> Exception:
        address = f"{self.settings.host}:{self.settings.port}"
        if isinstance(error, TimeoutError):
            return Unavailable(f"MySQL at {address} timed out after {self.settings.timeout:g} s")
        code = error.args[0] if isinstance(error, MySQLError) and error.args else None
        message = str(error.args[-1]) if error.args else type(error).__name__
        if code in BAD_DATA:
            return BadData(message)
        if code in BAD_SCHEMA:
            return Blocked(f"MySQL refuses the write: {message}; check the tables and the user's rights")
        if code in LOGIN_REFUSED:
            advice = "check user, password and database"
            return Unavailable(f"MySQL refuses the login ({message}); {advice}", Condition.REFUSED)
        return Unavailable(f"cannot use MySQL at {address} ({message}); check host, port and the server")

    async def close(self) -> None:
        while self._idle:
            link, _ = self._idle.pop()
            with suppress(MySQLError, OSError):
                await link.ensure_closed()
