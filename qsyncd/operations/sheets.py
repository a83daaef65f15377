"""Tables as Excel and WPS save them, read into text cells."""

import csv
import io
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from typing import Any

from qsyncd.codec import plain
from qsyncd.errors import QsyncError
from qsyncd.text import decode_text

MOST_ROWS = 1_000_000
LARGEST_WORKBOOK = 2**30
TITLE_ROWS = 30
# Excel shows a long number this way, and has lost its digits by the time it saves it.
ROUNDED = re.compile(r"\d(\.\d+)?E\+\d{2,}")
QUOTED = re.compile(r'="(.*)"')
FORMULA_LIKE = re.compile(r"'*[=+\-@]")
"""In a .csv, such a cell is written after an apostrophe, so that Excel does not run it."""
RETYPE = "Format the column as text and type the value again"

type Grid = Iterator[Sequence[Any]]


class BadSheet(QsyncError):
    """Nothing of the file is used."""


@dataclass
class Sheet:
    columns: list[str]
    rows: list[tuple[int, dict[str, str]]]
    """Each with its row number, as the spreadsheet shows it."""


def read_sheet(content: bytes, title: str, is_header: Callable[[list[str]], bool], expected: str) -> Sheet:
    """`is_header` is asked about the first rows, in lower case. `expected` says what it looks for.

    Of a workbook's sheets, the one with this `title` is tried first.
    """
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise BadSheet("it is an old .xls or a password-protected workbook; save it as .xlsx or .csv")
    for grid in _workbook(content, title) if content.startswith(b"PK\x03\x04") else _separated(content):
        rows = enumerate(grid, 1)
        try:
            for _, row in islice(rows, TITLE_ROWS):
                header = [_trim(str(getattr(cell, "value", cell) or "")).lower() for cell in row]
                if is_header(header):
                    return _body(header, rows)
        except csv.Error:
            continue
    raise BadSheet(f"it has no header row with {expected}")


def _separated(content: bytes) -> Iterator[Grid]:
    try:
        text = decode_text(content)
    except ValueError as error:
        raise BadSheet(str(error)) from None
    for separator in ",;\t|":
        yield csv.reader(
            io.StringIO(text, newline=""),
            delimiter=separator,
            skipinitialspace=separator != "\t",
            strict=True,
        )


def _workbook(content: bytes, title: str) -> Iterator[Grid]:
    from zipfile import ZipFile

    import openpyxl

    try:
        if sum(member.file_size for member in ZipFile(io.BytesIO(content)).infolist()) > LARGEST_WORKBOOK:
            raise BadSheet(f"it unpacks to over {LARGEST_WORKBOOK >> 20} MB; split it")
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    except BadSheet:
        raise
    except Exception:
        raise BadSheet("it is not a workbook that can be read; save it again as .xlsx or .csv") from None
    for sheet in sorted(
        book.worksheets, key=lambda sheet: (sheet.title.lower() != title.lower(), sheet is not book.active)
    ):
        # Some programs write a size that is too small, which would cut the table short.
        sheet.reset_dimensions()
        yield sheet.iter_rows()


def _body(header: list[str], rows: Iterable[tuple[int, Sequence[Any]]]) -> Sheet:
    columns = [name for name in header if name]
    if repeated := [name for name in columns if columns.count(name) > 1]:
        raise BadSheet(f'it has two columns named "{repeated[0]}"; remove one')
    sheet, number = Sheet(columns, []), 0
    try:
        for number, row in rows:
            cells = [_text(cell, number, index) for index, cell in enumerate(row)]
            if any(cells[len(header) :]):
                raise BadSheet(
                    f"row {number} has more cells than the header; put quotes round a value with a separator in it"
                )
            named = dict.fromkeys(columns, "") | {name: cell for name, cell in zip(header, cells, strict=False) if name}
            # A header that is repeated for each printed page is no data.
            if any(named.values()) and [cell.lower() for cell in named.values()] != columns:
                sheet.rows.append((number, named))
            if len(sheet.rows) > MOST_ROWS:
                raise BadSheet(f"it has over {MOST_ROWS:,} rows; split it")
    except (csv.Error, SyntaxError) as error:
        raise BadSheet(
            f"it cannot be read after row {number or 1} ({error}); look for a stray quotation mark"
        ) from None
    return sheet


def _trim(text: str) -> str:
    return text.strip().strip("\ufeff\u200b\0").strip()


def _text(cell: Any, row: int, index: int) -> str:
    value = cell if isinstance(cell, str) else cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        text = _trim(value)
        if ROUNDED.fullmatch(text) or text in ("#N/A", "#REF!", "#VALUE!", "#NAME?"):
            raise BadSheet(f'cell {_name(row, index)} is "{text}", which is not what was typed. {RETYPE}')
        if cell is value and text.startswith("'") and FORMULA_LIKE.match(text):
            return text[1:]
        return quoted[1] if cell is value and (quoted := QUOTED.fullmatch(text)) else text
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, int | float):
        raise BadSheet(f"cell {_name(row, index)} has been turned into a date or time ({value}). {RETYPE}")
    if abs(value) >= 1e15:
        raise BadSheet(f"cell {_name(row, index)} is a number too long for Excel to keep. {RETYPE}")
    text, layout = plain(Decimal(f"{value:.15g}")), cell.number_format or ""
    if "E+" in layout:
        raise BadSheet(f"cell {_name(row, index)} has been turned into a number in scientific notation. {RETYPE}")
    # A cell that holds 17 and shows 0017 means what it shows.
    return text.zfill(len(layout)) if set(layout) == {"0"} else text


def _name(row: int, index: int) -> str:
    from openpyxl.utils import get_column_letter

    return f"{get_column_letter(index + 1)}{row}"
