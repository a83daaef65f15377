"""A header table and a line table that follow the source."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial
from typing import Any

from qsyncd import codec
from qsyncd.codec import Json, to_datetime, to_decimal
from qsyncd.connectors.base import Copy, Mirror, Refusal, Remedy
from qsyncd.connectors.findings import Finding
from qsyncd.connectors.sql.database import BadData, Database, Row, Session
from qsyncd.connectors.sql.spec import Tables
from qsyncd.errors import Blocked
from qsyncd.language import phrase

TEN_PLACES = Decimal("1e-10")


def _integer(value: Any) -> int:
    if type(value) is not int and to_decimal(value) % 1:
        raise ValueError(f"{value} is not a whole number")
    return int(value)


def _decimal(value: Any) -> str:
    number = to_decimal(value)
    # MySQL would round it without an error.
    if abs(number) >= 10**18 or number != (exact := number.quantize(TEN_PLACES)):
        raise ValueError(f"{value} does not fit 18 digits and 10 decimal places")
    return f"{exact:f}"


def _date(value: Any) -> str | None:
    return moment.date().isoformat() if (moment := to_datetime(value)) else None


def _datetime(value: Any) -> str | None:
    return moment.isoformat(" ", "milliseconds") if (moment := to_datetime(value)) else None


def _text(value: Any) -> str:
    return codec.encode(value).decode() if isinstance(value, dict | list) else str(value)


CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "integer": _integer,
    "decimal": _decimal,
    "date": _date,
    "datetime": _datetime,
}


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``").replace("%", "") + "`"


@dataclass
class Table:
    name: str
    columns: dict[str, str]
    converters: list[tuple[str, Callable[[Any], Any]]] = field(init=False)

    def __post_init__(self) -> None:
        self.converters = [(name, CONVERTERS.get(kind, _text)) for name, kind in self.columns.items()]

    def row(self, fields: Json) -> Row:
        return [None if (value := fields.get(name)) is None else convert(value) for name, convert in self.converters]


@dataclass(slots=True)
class Rows:
    key: str
    id: Any
    header: Row | None
    lines: list[Row]


class SqlTarget(Mirror):
    def __init__(self, database: Database, spec: Tables) -> None:
        self.gate = database.gate
        self._database = database
        self._spec = spec
        self._prepared = False
        self._preparing = asyncio.Lock()
        self.expect([], [])

    def expect(self, header: Iterable[str], line: Iterable[str]) -> None:
        spec, keys = self._spec, {"id": "integer"}
        self._header = Table(spec.table, keys | dict.fromkeys(header, "text") | keys | spec.columns)
        keys |= {"bill_id": self._header.columns["id"]}
        self._lines = Table(spec.line_table, keys | dict.fromkeys(line, "text") | keys | spec.line_columns)

    async def inspect(self, header: Json, line: Json) -> list[Finding]:
        self.expect(header, line)
        findings = []
        for table, absent in await self._absent_columns():
            if len(absent) == len(table.columns):
                findings.append(Finding.note(f"The table {table.name} is absent and will be created."))
            elif absent:
                findings.append(Finding.note(f"The table {table.name} will be given the columns {', '.join(absent)}."))
            else:
                findings.append(Finding.fine(f"The table {table.name} has every column."))
        return findings

    async def replace(self, copies: Sequence[Copy]) -> dict[str, Refusal]:
        refused: dict[str, Refusal] = {}
        documents = []
        for copy in copies:
            try:
                documents.append(self._rows(copy))
            except ValueError as error:
                refused[copy.key] = _refusal(str(error))
        try:
            return refused | await self._write_or_halve(documents)
        except Blocked:
            # Someone may have dropped a table or a column.
            self._prepared = False
            raise

    def _rows(self, copy: Copy) -> Rows:
        bill_id = self._header.row({"id": copy.key})[0]
        if copy.header is None:
            return Rows(copy.key, bill_id, None, [])
        if any("id" not in line for line in copy.lines):
            raise ValueError("a line has no id")
        lines = [self._lines.row(line | {"bill_id": bill_id}) for line in copy.lines]
        return Rows(copy.key, bill_id, self._header.row(copy.header | {"id": bill_id}), lines)

    async def _write_or_halve(self, documents: list[Rows]) -> dict[str, Refusal]:
        if not documents:
            return {}
        try:
            await self._prepare()
            await self.gate.read(partial(self._database.transact, partial(self._write, documents)))
        except BadData as error:
            if len(documents) == 1:
                return {documents[0].key: _refusal(str(error))}
            middle = len(documents) // 2
            return await self._write_or_halve(documents[:middle]) | await self._write_or_halve(documents[middle:])
        return {}

    async def _write(self, documents: list[Rows], session: Session) -> None:
        header, lines = _quoted(self._header.name), _quoted(self._lines.name)
        await session.execute(*self._among(f"DELETE FROM {lines} WHERE bill_id", documents))
        if gone := [document for document in documents if document.header is None]:
            await session.execute(*self._among(f"DELETE FROM {header} WHERE id", gone))
        await self._upsert(session, self._header, [document.header for document in documents if document.header])
        await self._upsert(session, self._lines, [line for document in documents for line in document.lines])

    def _among(self, sql: str, documents: list[Rows]) -> tuple[str, Row]:
        marks = ",".join([self._database.placeholder] * len(documents))
        return f"{sql} IN ({marks})", [document.id for document in documents]

    async def _upsert(self, session: Session, table: Table, rows: list[Row]) -> None:
        # An update in place keeps the columns that users add to the table themselves.
        names = [_quoted(name) for name in table.columns]
        marks = ", ".join([self._database.placeholder] * len(names))
        insert = f"INSERT INTO {_quoted(table.name)} ({', '.join(names)}) VALUES ({marks})"
        if rows:
            await session.execute_many(f"{insert} {self._database.on_repeat(names)}", rows)

    async def _absent_columns(self) -> list[tuple[Table, list[str]]]:
        tables = self._header, self._lines
        present = await self._database.columns([table.name for table in tables])
        return [
            (table, [column for column in table.columns if column.lower() not in there])
            for table, there in zip(tables, present, strict=True)
        ]

    async def _prepare(self) -> None:
        async with self._preparing:
            for table, absent in await self._absent_columns() if not self._prepared else ():
                if absent:
                    await self.gate.once(partial(self._database.transact, partial(self._create, table, absent)))
            self._prepared = True

    async def _create(self, table: Table, absent: list[str], session: Session) -> None:
        database, name = self._database, _quoted(table.name)
        columns = [f"{_quoted(column)} {database.column_type(table.columns[column])}" for column in absent]
        if len(absent) < len(table.columns):
            for column in columns:
                await session.execute(f"ALTER TABLE {name} ADD COLUMN {column}")
            return
        await session.execute(f"CREATE TABLE {name} ({', '.join(columns)}, PRIMARY KEY (id)){database.table_options}")
        if table is self._lines:
            await session.execute(f"CREATE INDEX {_quoted(table.name + '_bill_id')} ON {name} (bill_id)")


def _refusal(message: str) -> Refusal:
    advice = phrase("The database refused a value. Mend the source document or the column, and retry.")
    return Refusal(Remedy.PERSON, "refused", advice, message)
