"""Browsing the mapping tables, and offering codes to pick from."""

from collections.abc import Sequence

from qsyncd.codec import Json
from qsyncd.operations.mapping_rows import COLUMNS
from qsyncd.operations.mappings import columns_of, key_of
from qsyncd.operations.status import timestamp
from qsyncd.service import Service
from qsyncd.store.mapping_search import MappingSearch
from qsyncd.store.mappings import FILLED, Cells

SAMPLE, MOST_CHOICES, MOST_REVISIONS = 200, 50, 200
NAMES = {"kingdee": ("kingdee_name", "name"), "code": ("name", "kingdee_name")}
"""Where a row may have the name of a column's code."""


def _search(service: Service) -> MappingSearch:
    return MappingSearch(service.store.database)


async def tables(service: Service) -> dict[str, int]:
    """With how many rows each has."""
    return await _search(service).sizes()


async def search(service: Service, table: str, text: str, most: int, after: Sequence[str]) -> Json:
    key = key_of(service, table)
    rows = await _search(service).containing(table, text, most + 1, after)
    return {"key": key, "columns": _editable(table, key, rows), "rows": rows[:most], "more": len(rows) > most}


async def columns(service: Service, table: str, *rows: Cells) -> list[str]:
    """Those that a form for one of its rows should have."""
    sample = await _search(service).containing(table, "", SAMPLE)
    return _editable(table, key_of(service, table), [*sample, *rows])


async def usual_columns(service: Service, table: str) -> list[str]:
    """Those that a new row needs filled: the ones that nearly every row has, or else the standard ones."""
    sample = await _search(service).containing(table, "", SAMPLE)
    standard = [column for column in COLUMNS.get(table, []) if column not in ("location", "stock_status")]
    known = [column for column in _editable(table, key_of(service, table), sample) if not column.endswith("name")]
    return [
        column for column in known if column in standard or sum(column in row for row in sample) > 0.9 * len(sample)
    ]


async def story(service: Service, table: str, key: Sequence[str]) -> Json | None:
    """The row, and each change of it. None if there has never been one."""
    row = await _search(service).row(table, key) or {}
    history = [
        {
            "at": timestamp(revision.at, service.config.zone),
            "origin": revision.origin,
            "before": revision.before,
            "after": revision.after,
        }
        for revision in await _search(service).history(table, key, MOST_REVISIONS)
    ]
    return {"row": row, "history": history} if row or history else None


async def choices(service: Service, table: str, column: str, text: str = "") -> dict[str, str]:
    """Codes that this column has elsewhere in the table, with their names. `text` is part of either."""
    if column == "system":
        return dict.fromkeys(service.config.connections, "")
    found: dict[str, str] = {}
    for row in await _search(service).containing(table, text, SAMPLE):
        code, name = row.get(column, ""), next(filter(None, map(row.get, NAMES.get(column, ()))), "")
        if code and text.lower() in f"{code}\n{name}".lower():
            found[code] = found.get(code) or name
    return dict(sorted(found.items())[:MOST_CHOICES])


def _editable(table: str, key: Sequence[str], rows: Sequence[Cells]) -> list[str]:
    return [column for column in columns_of(table, key, rows) if column != FILLED]
