"""Tables as Excel and WPS save them, read into text cells."""

import csv
import io
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from qsyncd.errors import QsyncError
from qsyncd.language import phrase
from qsyncd.operations.cells import cell_text, trim
from qsyncd.text import decode_text

MOST_ROWS = 1_000_000
LARGEST_WORKBOOK = 2**30
TITLE_ROWS = 30

type Grid = Iterator[Sequence[Any]]


class BadSheet(QsyncError):
    """Nothing of the file is used."""


@dataclass
class Sheet:
    columns: list[str]
    rows: list[tuple[int, dict[str, str]]]
    """Each with its row number, as the spreadsheet shows it."""


@dataclass(frozen=True)
class Expectation:
    title: str
    """Of a workbook's sheets, the one with this title is tried first."""
    is_header: Callable[[list[str]], bool]
    """Asked about the first rows, in lower case."""
    header: str
    """What that looks for, in words."""
    codes: Collection[str]
    """The columns in which a date can only be a damaged code."""
    aliases: Mapping[str, str]
    """Other names for columns."""


def read_sheet(content: bytes, expected: Expectation) -> Sheet:
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise BadSheet(phrase("it is an old .xls or a password-protected workbook; save it as .xlsx or .csv"))
    for grid in _workbook(content, expected.title) if content.startswith(b"PK\x03\x04") else _separated(content):
        rows = enumerate(grid, 1)
        try:
            for _, row in islice(rows, TITLE_ROWS):
                header = [trim(str(getattr(cell, "value", cell) or "")).lower() for cell in row]
                header = [name if (known := expected.aliases.get(name, name)) in header else known for name in header]
                if expected.is_header(header):
                    return _body(header, rows, expected.codes)
        except csv.Error:
            continue
    raise BadSheet(phrase(t"it has no header row with {expected.header}"))


def _separated(content: bytes) -> Iterator[Grid]:
    try:
        text = decode_text(content)
    except ValueError:
        raise BadSheet(phrase("it is not UTF-8, GBK or UTF-16 text; save it as UTF-8")) from None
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
            raise BadSheet(phrase(t"it unpacks to over {LARGEST_WORKBOOK >> 20} MB; split it"))
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    except BadSheet:
        raise
    except Exception:
        raise BadSheet(phrase("it is not a workbook that can be read; save it again as .xlsx or .csv")) from None
    for sheet in sorted(
        book.worksheets, key=lambda sheet: (sheet.title.lower() != title.lower(), sheet is not book.active)
    ):
        # Some programs write a size that is too small, which would cut the table short.
        sheet.reset_dimensions()
        yield sheet.iter_rows()


def _body(header: list[str], rows: Iterable[tuple[int, Sequence[Any]]], codes: Collection[str]) -> Sheet:
    columns = [name for name in header if name]
    if repeated := [name for name in columns if columns.count(name) > 1]:
        raise BadSheet(phrase(t'it has two columns named "{repeated[0]}"; remove one'))
    sheet, number = Sheet(columns, []), 0
    try:
        for number, row in rows:
            # In a workbook, that is a note beside the table.
            if any(isinstance(cell, str) and trim(cell) for cell in row[len(header) :]):
                raise BadSheet(
                    phrase(t"row {number} has more cells than the header; put quotes round a value with a separator")
                )
            named = dict.fromkeys(columns, "")
            for index, (name, cell) in enumerate(zip(header, row, strict=False)):
                try:
                    if name:
                        named[name] = cell_text(cell, is_code=name in codes)
                except ValueError as damage:
                    mend = phrase("Format the column as text and type the value again")
                    raise BadSheet(phrase(t"cell {_name(number, index)} {str(damage)}. {mend}")) from None
            # A header that is repeated for each printed page is no data.
            if any(named.values()) and [cell.lower() for cell in named.values()] != columns:
                sheet.rows.append((number, named))
            if len(sheet.rows) > MOST_ROWS:
                raise BadSheet(phrase(t"it has over {MOST_ROWS:,} rows; split it"))
    except (csv.Error, SyntaxError) as error:
        raise BadSheet(
            phrase(t"it cannot be read after row {number or 1} ({error}); look for a stray quotation mark")
        ) from None
    return sheet


def _name(row: int, index: int) -> str:
    from openpyxl.utils import get_column_letter

    return f"{get_column_letter(index + 1)}{row}"
