"""Importing, setting and exporting mapping rows. Files travel in Base64."""

import asyncio
import difflib
from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping
from dataclasses import asdict

from qsyncd.codec import Json
from qsyncd.errors import QsyncError
from qsyncd.language import phrase
from qsyncd.operations.mapping_rows import COLUMNS, Layout, read_rows, tidy_row
from qsyncd.operations.sheet_writer import Table, as_csv, as_workbook
from qsyncd.operations.sheets import BadSheet
from qsyncd.service import Service
from qsyncd.store.mapping_search import MappingSearch
from qsyncd.store.mappings import Cells
from qsyncd.validation import suggest


async def import_table(
    service: Service,
    table: str,
    file_name: str,
    content: str,
    actor: str,
    key: Iterable[str] = (),
    system: str | None = None,
    kingdee_side: str = "b",
    dry_run: bool = False,
) -> Json:
    """`key` names a new table's key columns."""
    tables, key = service.store.mappings.tables(), [column.strip().lower() for column in key]
    if table in tables and key not in ([], tables[table]):
        raise QsyncError(f"the key of {table} is {', '.join(tables[table])}, and cannot change")
    if table not in tables and not key and (near := difflib.get_close_matches(table.lower(), tables, 1, 0.8)):
        raise QsyncError(f'there is no table "{table}"; did you mean "{near[0]}"? To start a new one, give --key')
    if not table.replace("_", "").isalnum():
        raise QsyncError("a table's name has only letters, digits and _")
    layout = Layout(table, tables.get(table, key), list(service.config.connections), system, kingdee_side)
    try:
        rows = await asyncio.to_thread(read_rows, b64decode(content), layout)
    except BadSheet as error:
        raise QsyncError(phrase(t"{file_name}: {str(error)}. Nothing was imported.")) from None
    return await _update(service, layout, rows, f"{actor} imported {file_name}", dry_run=dry_run, claim=False)


async def set_row(service: Service, table: str, cells: Cells, actor: str, new: bool = False) -> Json:
    """With `new`, it refuses to change a row that is there."""
    layout = Layout(table, key_of(service, table), list(service.config.connections))
    row = {column.strip().lower(): value.strip() for column, value in cells.items()}
    tidy_row(row, layout, phrase("the row"))
    key = [row[column] for column in layout.key]
    if new and await MappingSearch(service.store.database).row(table, key):
        raise QsyncError(phrase(t"{' / '.join(key)} has a row already; change that one under Mappings"))
    return await _update(service, layout, [row], f"{actor} set it", dry_run=False, claim=True)


async def export_table(service: Service, table: str, workbook: bool) -> Json:
    key = key_of(service, table)
    rows = await service.store.mappings.rows(table)
    sheet = Table(columns_of(table, key, rows), rows)
    return {"table": table, "rows": len(rows), "content": await file_of({table: sheet}, workbook)}


def key_of(service: Service, table: str) -> list[str]:
    if table not in (tables := service.store.mappings.tables()):
        raise QsyncError(f'there is no table "{table}"; {suggest(table, tables)}')
    return tables[table]


def columns_of(table: str, key: Iterable[str], rows: Iterable[Cells]) -> list[str]:
    return list(dict.fromkeys([*key, *COLUMNS.get(table, []), *(column for row in rows for column in row)]))


async def file_of(tables: Mapping[str, Table], workbook: bool) -> str:
    if workbook:
        return b64encode(await asyncio.to_thread(as_workbook, tables)).decode()
    columns = dict.fromkeys(column for table in tables.values() for column in table.columns)
    merged = Table(list(columns), [row for table in tables.values() for row in table.rows])
    return b64encode(await asyncio.to_thread(as_csv, merged)).decode()


async def _update(
    service: Service, layout: Layout, rows: list[Cells], origin: str, *, dry_run: bool, claim: bool
) -> Json:
    changes = await service.store.mappings.update(layout.table, layout.key, rows, origin, dry_run=dry_run, claim=claim)
    strangers = sorted({row["system"] for row in rows if row.get("system")} - set(layout.systems))
    notes = [phrase(t'"{name}" in the system column is not the name of a connection.') for name in strangers[:5]]
    if layout.unpaired:
        notes.append(phrase(t"{layout.unpaired} rows with no code on one side were passed over."))
    given, usual = set(rows[0] if rows else ()), set(COLUMNS.get(layout.table, []))
    for column in sorted(given - usual):
        if near := difflib.get_close_matches(column, usual - given, 1, 0.8):
            notes.append(phrase(t'"{column}" was imported as a column of your own. Did you mean "{near[0]}"?'))
    return asdict(changes) | {"table": layout.table, "dry_run": dry_run, "notes": notes}
