"""A spreadsheet cell as the text that was typed into it, or a refusal if Excel has changed that."""

import re
from decimal import Decimal
from typing import Any

from qsyncd.codec import plain
from qsyncd.language import phrase

# Excel shows a long number this way, and has lost its digits by the time it saves it.
ROUNDED = re.compile(r"\d(\.\d+)?E\+\d{2,}")
ERRORS = {"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!"}
MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
# What Excel makes of a code such as 1-2.
DATED = re.compile(rf"\d\d?月\d\d?日|\d{{4}}年\d\d?月|\d{{4}}/\d\d?/\d\d?|\d\d?-{MONTH}|{MONTH}-\d\d")
PADDED = re.compile(r"(0+)(?:\.(0+))?(?:_.)?")
QUOTED = re.compile(r'="(.*)"')
FORMULA_LIKE = re.compile(r"'*[=+\-@]")
"""In a .csv, such a cell is written after an apostrophe, so that Excel does not run it."""


def trim(text: str) -> str:
    return text.strip().strip("\ufeff\u200b\0").strip()


def cell_text(cell: Any, *, is_code: bool) -> str:
    """`cell` is text from a .csv, or openpyxl's cell. Raises ValueError, whose message follows "cell B3"."""
    if isinstance(cell, str):
        text = _as_typed(trim(cell), is_code)
        if text.startswith("'") and FORMULA_LIKE.match(text):
            return text[1:]
        return quoted[1] if text.startswith("=") and (quoted := QUOTED.fullmatch(text)) else text
    match value := cell.value:
        case None:
            return ""
        case str():
            return _as_typed(trim(value), is_code=False)
        case bool():
            return str(value).lower()
        case int() | float():
            return _number(value, cell.number_format or "")
    if is_code:
        raise ValueError(phrase(t"has been turned into a date or time ({value})"))
    return str(value).removesuffix(" 00:00:00")


def _as_typed(text: str, is_code: bool) -> str:
    if text in ERRORS or ROUNDED.fullmatch(text) or (is_code and DATED.fullmatch(text)):
        raise ValueError(phrase(t'is "{text}", which is not what was typed'))
    return text


def _number(value: float, layout: str) -> str:
    if abs(value) >= 1e15:
        raise ValueError(phrase("is a number too long for Excel to keep"))
    if "E+" in layout:
        raise ValueError(phrase("has been turned into a number in scientific notation"))
    whole, point, fraction = plain(Decimal(f"{value:.15g}")).partition(".")
    # A cell that holds 17 and shows 0017 means what it shows.
    if padded := PADDED.fullmatch(layout):
        whole, fraction = whole.zfill(len(padded[1])), fraction and fraction.ljust(len(padded[2] or ""), "0")
    return whole + point + fraction
