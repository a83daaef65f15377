"""Tables as files that Excel and WPS open as they are, with every code as text."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from qsyncd.operations.cells import FORMULA_LIKE

SAMPLE = 100
WIDEST = 100

type Cell = str | int | Decimal


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: Sequence[Mapping[str, Cell]]

    def grid(self) -> Iterator[Sequence[Cell]]:
        yield self.columns
        for row in self.rows:
            yield [row.get(column, "") for column in self.columns]


def as_csv(table: Table) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(
        [f"'{cell}" if isinstance(cell, str) and FORMULA_LIKE.match(cell) else cell for cell in row]
        for row in table.grid()
    )
    # Without the byte order mark, Excel takes UTF-8 for GBK.
    return text.getvalue().encode("utf-8-sig")


def as_workbook(tables: Mapping[str, Table]) -> bytes:
    """One worksheet for each table."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.utils import get_column_letter

    book, stream = Workbook(write_only=True), io.BytesIO()
    for name, table in tables.items():
        sheet = book.create_sheet(name[:31])
        sheet.freeze_panes = "A2"
        cells = [WriteOnlyCell(sheet) for _ in table.columns]
        for index, cell in enumerate(cells, 1):
            # As text, so that a code that is typed in keeps its zeros.
            column = sheet.column_dimensions[get_column_letter(index)]
            values = [row.get(table.columns[index - 1], "") for row in table.rows[:SAMPLE]]
            column.width = min(max(20, *(len(str(value).encode()) for value in ["", *values])), WIDEST)
            if all(isinstance(row.get(table.columns[index - 1], ""), str) for row in table.rows):
                column.number_format = cell.number_format = "@"
        for row in table.grid():
            for cell, value in zip(cells, row, strict=True):
                cell.value = ILLEGAL_CHARACTERS_RE.sub("", value) or None if isinstance(value, str) else value
                cell.data_type = "s" if isinstance(cell.value, str) else "n"
            sheet.append(cells)
    book.save(stream)
    return stream.getvalue()
