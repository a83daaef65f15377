"""Text and tables for a terminal."""

import re
import sys
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from qsyncd.codec import Json

CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
NARROWEST = 4


def _console() -> Console:
    # Users' text is never markup. In a pipe nothing is wrapped, so that each row stays on one line.
    return Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 10_000)


def _safe(value: object) -> str:
    return CONTROL_CHARACTERS.sub(" ", "" if value is None else str(value))


def say(text: str = "", style: str | None = None) -> None:
    _console().print(_safe(text), style=style, soft_wrap=True)


def table(columns: Iterable[str], rows: Iterable[Iterable[object]], *, numbers: Iterable[str] = ()) -> None:
    """Laid out here, because Rich's table takes a quarter of a second for a thousand rows."""
    console, columns, numbers = _console(), list(columns), set(numbers)
    header, *body = grid = [[_safe(cell).split("\n") for cell in row] for row in (columns, *rows)]
    widths = [max(cell_len(line) for cell in column for line in cell) for column in zip(*grid, strict=True)]
    gaps = len(widths) - 1
    while sum(widths) + gaps > console.width and (widest := max(widths)) > NARROWEST:
        widths[widths.index(widest)] -= 1

    def lines(row: list[list[str]]) -> Iterator[str]:
        folded = [_folded(cell, width, console) for cell, width in zip(row, widths, strict=True)]
        for pieces in zip_longest(*folded, fillvalue=""):
            padded = []
            for piece, width, column in zip(pieces, widths, columns, strict=True):
                room = " " * (width - cell_len(piece))
                padded.append(room + piece if column in numbers else piece + room)
            yield " ".join(padded).rstrip()

    say("\n".join(lines(header)), "bold")
    rule = "-" if console.options.ascii_only else "─"
    print(rule * (sum(widths) + gaps), *(line for row in body for line in lines(row)), sep="\n")


def _folded(cell: list[str], width: int, console: Console) -> list[str]:
    if all(cell_len(line) <= width for line in cell):
        return cell
    return [line.plain.rstrip() for line in Text("\n".join(cell)).wrap(console, width, overflow="fold")]


def cells(row: Json) -> str:
    return ", ".join(f"{column}={value}" for column, value in row.items())
