"""Importing a mapping table."""

import asyncio
import difflib
from base64 import b64decode
from dataclasses import asdict

from qsyncd.codec import Json, plain, to_decimal
from qsyncd.errors import QsyncError
from qsyncd.operations.sheets import BadSheet, Sheet, read_sheet
from qsyncd.service import Service
from qsyncd.store.mappings import Cells

COLUMNS = {
    "items": ["system", "code", "kingdee", "unit"],
    "warehouses": ["system", "code", "kingdee", "org", "department", "cost_item", "location", "stock_status"],
    "suppliers": ["system", "code", "kingdee"],
    "customers": ["system", "code", "kingdee"],
    "units": ["item", "unit", "factor"],
}
SAMPLE_ROWS = 5


async def import_table(service: Service, table: str, key: list[str], file_name: str, content: str, actor: str) -> Json:
    """`content` is the file in Base64. `key` names a new table's key columns."""
    tables = service.store.mappings.tables()
    key = [column.strip().lower() for column in key]
    if table in tables and key not in ([], tables[table]):
        raise QsyncError(f"the key of {table} is {', '.join(tables[table])}, and cannot change")
    if table not in tables and not key and (near := difflib.get_close_matches(table.lower(), tables, 1, 0.8)):
        raise QsyncError(f'there is no table "{table}"; did you mean "{near[0]}"? To start a new one, give --key')
    systems = {name.lower(): name for name in service.config.connections}
    try:
        key, sheet, rows = await asyncio.to_thread(_read, b64decode(content), table, tables.get(table, key), systems)
    except BadSheet as error:
        raise QsyncError(f"{file_name}: {error}. Nothing was imported.") from None
    changes = await service.store.mappings.update(table, key, rows, f"{actor} imported {file_name}")
    service.wake()
    strangers = sorted({row["system"] for row in rows if row.get("system")} - set(systems.values()))
    notes = [f'"{name}" in the system column is not the name of a connection.' for name in strangers[:5]]
    for column in sheet.columns:
        if near := difflib.get_close_matches(column, set(COLUMNS.get(table, [])) - set(sheet.columns), 1, 0.8):
            notes.append(f'"{column}" was imported as a column of your own. Did you mean "{near[0]}"?')
    return asdict(changes) | {
        "table": table,
        "columns": sheet.columns,
        "sample": rows[:SAMPLE_ROWS],
        "notes": notes,
    }


def _read(content: bytes, table: str, key: list[str], systems: dict[str, str]) -> tuple[list[str], Sheet, list[Cells]]:
    if key:
        sheet = read_sheet(content, lambda header: set(key) <= set(header), f"the columns {' and '.join(key)}")
    else:
        sheet = read_sheet(content, lambda header: sum(map(bool, header)) > 1, "two or more columns")
        key = ["system", "code"] if {"system", "code"} <= set(sheet.columns) else sheet.columns[:1]
    seen: dict[tuple[str, ...], tuple[int, Cells]] = {}
    for number, row in sheet.rows:
        if empty := [column for column in key if not row[column]]:
            raise BadSheet(f"row {number} has no {empty[0]}; fill it in or remove the row")
        if system := row.get("system"):
            row["system"] = systems.get(system.lower(), system)
        if table == "units" and row.get("factor"):
            row["factor"] = _factor(row["factor"], number)
        identity = tuple(row[column] for column in key)
        first, earlier = seen.setdefault(identity, (number, row))
        if earlier != row:
            raise BadSheet(f"rows {first} and {number} disagree about {' / '.join(identity)}; keep one")
    return key, sheet, [row for _, row in seen.values()]


def _factor(text: str, row: int) -> str:
    try:
        if 0 < (factor := to_decimal(text)) < 10**12:
            return plain(factor)
    except ValueError:
        pass
    raise BadSheet(f'row {row} has the factor "{text}"; write a number above 0, such as 12 or 0.5')
