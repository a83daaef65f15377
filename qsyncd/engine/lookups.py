"""`lookup()` in expressions. A miss is noted as a reason to wait, and is never an empty value."""

from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Any

import msgspec
from jinja2 import ChainableUndefined

from qsyncd.codec import Json, plain
from qsyncd.documents import Gap, Reason
from qsyncd.labels import COLUMNS, TABLES, spelt
from qsyncd.language import joined, phrase
from qsyncd.store.mappings import Cells, Criteria

type Finder = Callable[[str, Criteria], list[Cells]]
type Used = dict[tuple[str, Criteria], list[Cells]]

YES = ("1", "true", "yes", "y", "x", "是", "√")


class Missing(ChainableUndefined):
    """A value that a mapping table lacks. Using it notes the reason; asking whether it is there does not.

    Whatever is computed from it is missing too, so the rest of the document is still checked.
    """

    __slots__ = ("_misses", "_reason")

    def __init__(self, misses: list[Reason], reason: Reason | None) -> None:
        super().__init__()
        self._misses = misses
        self._reason = reason

    def use(self, *_: object) -> Any:
        if self._reason and self._reason not in self._misses:
            self._misses.append(self._reason)
        return self

    def __str__(self) -> str:
        self.use()
        return ""

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __neg__ = __call__ = use
    __truediv__ = __rtruediv__ = __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = use
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = use
    __hash__ = ChainableUndefined.__hash__


class Match:
    """The rows that a look-up found. Their columns are read as attributes."""

    __slots__ = ("_asked", "_misses", "_rows")

    def __init__(self, asked: Gap, rows: list[Cells], misses: list[Reason]) -> None:
        self._asked = asked
        self._rows = rows
        self._misses = misses

    def cell(self, column: str) -> Any:
        values = {row.get(column, "") for row in self._rows}
        if len(values) == 1 and "" not in values:
            return values.pop()
        table, where = spelt(self._asked.table, TABLES), _describe(self._asked.where)
        gap, name = msgspec.structs.replace(self._asked, columns=(column,)), spelt(column, COLUMNS)
        if len(values) > 1:
            choices = ", ".join(sorted(f'"{value}"' for value in values))
            text = phrase(t"The {table} table gives {name} {choices} for {where}. Put 1 under `preferred` in one row.")
            return Missing(self._misses, Reason("ambiguous_mapping", text, gap=gap)).use()
        text = phrase(t"The {table} table has no {name} in the row for {where}. Fill it in.")
        return Missing(self._misses, Reason("empty_mapping", text, gap=gap))


def preferred(rows: list[Cells]) -> list[Cells]:
    return [row for row in rows if row.get("preferred", "").lower() in YES] or rows if len(rows) > 1 else rows


class Lookups:
    """The `lookup` and `lookup_all` functions for one document."""

    def __init__(self, find: Finder, recorded: Iterable[Json] = ()) -> None:
        self._find = find
        # A posted document is judged by the rows that it was posted with.
        self._recorded: Used = {(one["table"], tuple(one["where"].items())): one["rows"] for one in recorded}
        self.misses: list[Reason] = []
        self.used: Used = {}

    def __call__(self, table: str, /, label: Any = "", **criteria: Any) -> Match | Missing:
        """`label` is the source's name for the code, for whoever has to fill the gap."""
        where, rows = self._search(table, criteria)
        if isinstance(rows, Missing):
            return rows
        asked = Gap(table, where, (), _code(label))
        if not rows:
            text = phrase(t"The {spelt(table, TABLES)} table has no row for {_describe(where)}. Add one.")
            reason = Reason("no_mapping", text, gap=asked)
            missing: Missing = Missing(self.misses, reason).use()
            return missing
        self.used[table, where] = rows = preferred(rows)
        return Match(asked, rows, self.misses)

    def all(self, table: str, /, **criteria: Any) -> list[Match] | Missing:
        """Every matching row. Here none is a fair answer, as for a SKU that is not a bundle."""
        where, rows = self._search(table, criteria)
        if isinstance(rows, Missing):
            return rows
        self.used[table, where] = rows
        return [Match(Gap(table, where), [row], self.misses) for row in rows]

    def _search(self, table: str, criteria: Json) -> tuple[Criteria, list[Cells] | Missing]:
        for value in criteria.values():
            if isinstance(value, Missing):
                return (), value.use()
        where = tuple((column, _code(value)) for column, value in criteria.items())
        if empty := [column for column, code in where if not code]:
            raise ValueError(phrase(t"there is no {empty[0]} to look up in the {table} table"))
        return where, self._recorded[table, where] if (table, where) in self._recorded else self._find(table, where)

    def collect(self) -> tuple[list[Reason], Used]:
        """What was missed and used since the last call."""
        misses, used = self.misses[:], self.used
        self.misses.clear()
        self.used = {}
        return misses, used


def as_record(used: Used) -> list[Json]:
    return [{"table": table, "where": dict(where), "rows": rows} for (table, where), rows in used.items()]


def _code(value: Any) -> str:
    if value is None:
        return ""
    return plain(value) if isinstance(value, Decimal) else str(value).strip()


def _describe(where: Criteria) -> str:
    cells = (phrase(t'{spelt(column, COLUMNS)} "{code}"') for column, code in where)
    return joined(cells, ", ", "、")
