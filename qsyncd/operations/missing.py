"""The codes that hold documents up, as a sheet to fill in."""

from collections.abc import Sequence

from qsyncd.codec import Json
from qsyncd.documents import Gap
from qsyncd.engine.lookups import preferred
from qsyncd.operations.mapping_rows import BLOCKED, COLUMNS, TABLE
from qsyncd.operations.mappings import columns_of, file_of
from qsyncd.operations.sheet_writer import Table
from qsyncd.service import Service
from qsyncd.store.mappings import Cells


async def missing(service: Service, workbook: bool | None) -> Json:
    """With `workbook` None there is no file."""
    return await report_gaps(service, await service.store.desk.gaps(), workbook)


async def report_gaps(service: Service, gaps: Sequence[tuple[Gap, int]], workbook: bool | None) -> Json:
    keys, listed = service.store.mappings.tables(), []
    by_table: dict[str, list[Cells]] = {}
    for gap, documents in gaps:
        if rows := _rows_to_fill(service, gap):
            about = {"table": gap.table, "where": dict(gap.where), "lacks": list(gap.columns), "name": gap.label}
            listed.append(about | {"documents": documents})
            by_table.setdefault(gap.table, []).extend(row | {TABLE: gap.table, BLOCKED: str(documents)} for row in rows)
    # A table of the user's own has the columns that its rows have.
    known = {table: [] if table in COLUMNS else await service.store.mappings.rows(table) for table in by_table}
    tables = {
        table: Table(
            list(dict.fromkeys([TABLE, BLOCKED, "name", *columns_of(table, keys.get(table, []), rows + known[table])])),
            rows,
        )
        for table, rows in by_table.items()
    }
    blank = {"missing": Table([TABLE, BLOCKED, "name", "system", "code", "kingdee"], [])}
    return {"missing": listed, "content": None if workbook is None else await file_of(tables or blank, workbook)}


def _rows_to_fill(service: Service, gap: Gap) -> list[Cells]:
    """None, if the gap has been filled since the documents were tried."""
    rows = preferred(service.store.mappings.find(gap.table, gap.where))
    if not rows:
        return [dict(gap.where) | {"name": gap.label}]
    wanting = lacking(rows, gap.columns)
    blanks = dict.fromkeys([*wanting, *["preferred"] * (len(rows) > 1)], "") | {"name": gap.label}
    return [blanks | row for row in rows] if wanting else []


def lacking(rows: Sequence[Cells], columns: Sequence[str]) -> list[str]:
    """The columns that these rows leave empty, or disagree in."""
    return [column for column in columns if len(values := {row.get(column) for row in rows}) > 1 or None in values]
