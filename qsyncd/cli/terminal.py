"""Text and tables for a terminal."""

import re
import sys
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table

from qsyncd.codec import Json

CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def _console() -> Console:
    # Users' text is never markup. In a pipe nothing is wrapped, so that each row stays on one line.
    return Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 10_000)


def _safe(value: object) -> str:
    return CONTROL_CHARACTERS.sub(" ", "" if value is None else str(value))


def say(text: str = "", style: str | None = None) -> None:
    _console().print(_safe(text), style=style, soft_wrap=True)


def table(columns: Iterable[str], rows: Iterable[Iterable[object]], *, numbers: Iterable[str] = ()) -> None:
    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 0, 0, 0))
    for column in columns:
        grid.add_column(_safe(column), justify="right" if column in numbers else "left", overflow="fold")
    for row in rows:
        grid.add_row(*map(_safe, row))
    console = _console()
    with console.capture() as captured:
        console.print(grid)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def cells(row: Json) -> str:
    return ", ".join(f"{column}={value}" for column, value in row.items())
