"""A header table and a line table that follow the source."""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any

from qsyncd.codec import Json, to_decimal
from qsyncd.connectors.content import NO_LINE
from qsyncd.connectors.findings import Finding
from qsyncd.connectors.sql.database import BadData, Database, Row, Session
from qsyncd.connectors.sql.spec import Tables
from qsyncd.connectors.sql.table import Table, quoted
from qsyncd.connectors.targets import Copy, Difference, Mirror, Movement, Refusal, Remedy
from qsyncd.errors import Blocked
from qsyncd.language import phrase
from qsyncd.period import Period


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

    async def read(self, keys: Sequence[str]) -> list[Copy]:
        documents = [self._rows(Copy(key, None, [])) for key in keys]
        copies: dict[str, Copy] = {}
        for table, absent in await self._absent_columns() if documents else ():
            columns = [name for name in table.columns if name not in absent]
            if (link := "id" if table is self._header else "bill_id") in columns:
                sql = f"SELECT {', '.join(map(quoted, columns))} FROM {quoted(table.name)} WHERE {link}"
                for row in await self._select(*self._among(sql, documents)):
                    fields = dict(zip(columns, row, strict=True))
                    copy = copies.setdefault(key := str(fields[link]), Copy(key, None, []))
                    if table is self._header:
                        copy.header = fields
                    else:
                        copy.lines.append(fields)
        return list(copies.values())

    async def dated(self, days: Period) -> dict[str, tuple[str, str]]:
        spec, mark = self._spec, self._database.placeholder
        [present] = await self._database.columns([spec.table])
        if spec.date.lower() not in present:
            return {}
        number, day = quoted(spec.number if spec.number.lower() in present else "id"), quoted(spec.date)
        sql = f"SELECT id, {number}, {day} FROM {quoted(spec.table)} WHERE {day} >= {mark} AND {day} < {mark}"
        rows = await self._select(sql, [str(days.first), str(days.last + timedelta(1))])
        return {str(key): (str(number or key), str(day)[:10]) for key, number, day in rows}

    async def _select(self, sql: str, values: Row) -> list[Row]:
        rows: list[Row] = []

        async def select(session: Session) -> None:
            rows[:] = await session.select(sql, values)

        await self.gate.read(partial(self._database.transact, select))
        return rows

    def differences(self, expected: Copy, actual: Copy) -> list[Difference]:
        keys = {"id": expected.key}
        found = self._header.differences((expected.header or {}) | keys, actual.header or {})
        ours, theirs = ({str(line.get("id")): line for line in copy.lines} for copy in (expected, actual))
        for line_id in ours | theirs:
            line = phrase(t"line {line_id}")
            if line_id in ours and line_id in theirs:
                found += self._lines.differences(ours[line_id] | {"bill_id": expected.key}, theirs[line_id], line)
            else:
                shown = (
                    str(one[line_id].get(self._spec.item)) if line_id in one else NO_LINE for one in (ours, theirs)
                )
                found.append(Difference(line, *shown))
        return found

    def items(self, copy: Copy) -> set[str]:
        return {str(item) for line in copy.lines if (item := line.get(self._spec.item))}

    def movements(self, copy: Copy) -> list[Movement]:
        spec, found = self._spec, []
        for line in copy.lines:
            item, warehouse, unit = (str(line.get(name) or "") for name in (spec.item, spec.warehouse, spec.unit))
            with suppress(ValueError):
                found.append(Movement(item, warehouse, unit, to_decimal(line.get(spec.quantity))))
        return found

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
        header, lines = quoted(self._header.name), quoted(self._lines.name)
        gone = [document for document in documents if document.header is None]
        # Headers first: their locks wait for an earlier write that commits late, whose lines can then be seen.
        await self._upsert(session, self._header, [document.header for document in documents if document.header])
        # On a table that is growing fast, MariaDB often scans all of it for a DELETE, even if nothing matches.
        if gone or await session.select(*self._among(f"SELECT DISTINCT bill_id FROM {lines} WHERE bill_id", documents)):
            await session.execute(*self._among(f"DELETE FROM {lines} WHERE bill_id", documents))
        if gone:
            await session.execute(*self._among(f"DELETE FROM {header} WHERE id", gone))
        await self._upsert(session, self._lines, [line for document in documents for line in document.lines])

    def _among(self, sql: str, documents: list[Rows]) -> tuple[str, Row]:
        marks = ",".join([self._database.placeholder] * len(documents))
        return f"{sql} IN ({marks})", [document.id for document in documents]

    async def _upsert(self, session: Session, table: Table, rows: list[Row]) -> None:
        # An update in place keeps the columns that users add to the table themselves.
        names = [quoted(name) for name in table.columns]
        marks = ", ".join([self._database.placeholder] * len(names))
        insert = f"INSERT INTO {quoted(table.name)} ({', '.join(names)}) VALUES ({marks})"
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
        database, name = self._database, quoted(table.name)
        columns = [f"{quoted(column)} {database.column_type(table.columns[column])}" for column in absent]
        if len(absent) < len(table.columns):
            for column in columns:
                await session.execute(f"ALTER TABLE {name} ADD COLUMN {column}")
            return
        await session.execute(f"CREATE TABLE {name} ({', '.join(columns)}, PRIMARY KEY (id)){database.table_options}")
        if table is self._lines:
            await session.execute(f"CREATE INDEX {quoted(table.name + '_bill_id')} ON {name} (bill_id)")


def _refusal(message: str) -> Refusal:
    advice = phrase("The database refused a value. Mend the source document or the column, and retry.")
    return Refusal(Remedy.PERSON, "refused", advice, message)
