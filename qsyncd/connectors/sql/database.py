"""What the SQL target needs from a database."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Protocol

from qsyncd.connectors.gate import Gate

type Row = Sequence[Any]


class BadData(Exception):
    """The database refuses a value, and the transaction was undone."""


class Session(Protocol):
    async def select(self, sql: str, values: Row = ()) -> Sequence[Row]: ...

    async def execute(self, sql: str, values: Row = ()) -> None: ...

    async def execute_many(self, sql: str, rows: Sequence[Row]) -> None: ...


class Database(ABC):
    gate: Gate
    placeholder: str
    table_options: str
    list_columns: str
    """The query for a table's column names, which finds none if the table is absent."""

    @abstractmethod
    def column_type(self, declared: str) -> str: ...

    @abstractmethod
    def on_repeat(self, columns: Sequence[str]) -> str:
        """The clause that turns an insert into an update of these quoted columns."""

    @abstractmethod
    async def transact(self, work: Callable[[Session], Awaitable[None]]) -> None:
        """Run `work` in one transaction. Raises BadData, Blocked or Unavailable."""

    async def greet(self) -> None:
        await self.columns([])

    async def columns(self, tables: Sequence[str]) -> list[set[str]]:
        """Each table's columns in lower case. An absent table has none."""
        found: list[set[str]] = []

        async def read(session: Session) -> None:
            found[:] = [{row[0].lower() for row in await session.select(self.list_columns, [name])} for name in tables]

        await self.gate.read(lambda: self.transact(read))
        return found
