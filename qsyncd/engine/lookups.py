"""`lookup()` in expressions. A miss is noted as a reason to wait, and is never an empty value."""

from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Any

from jinja2 import ChainableUndefined

from qsyncd.codec import Json, plain
from qsyncd.documents import Reason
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

    __slots__ = ("_misses", "_rows", "_table", "_where")

    def __init__(self, table: str, where: Criteria, rows: list[Cells], misses: list[Reason]) -> None:
        self._table = table
        self._where = where
        self._rows = rows
        self._misses = misses

    def cell(self, column: str) -> Any:
        values = {row.get(column, "") for row in self._rows}
        where = _describe(self._where) if len(values) > 1 or "" in values else ""
        if len(values) > 1:
            choices = ", ".join(sorted(f'"{value}"' for value in values))
            text = f"The {self._table} table gives {column} {choices} for {where}. Put 1 under `preferred` in one row."
            return Missing(self._misses, Reason("ambiguous_mapping", text)).use()
        if value := values.pop():
            return value
        text = f"The {self._table} table has no {column} in the row for {where}. Fill it in."
        return Missing(self._misses, Reason("empty_mapping", text))


class Lookups:
    """The `lookup` function for one document."""

    def __init__(self, find: Finder, recorded: Iterable[Json] = ()) -> None:
        self._find = find
        # A posted document is judged by the rows that it was posted with.
        self._recorded: Used = {(one["table"], tuple(one["where"].items())): one["rows"] for one in recorded}
        self.misses: list[Reason] = []
        self.used: Used = {}

    def __call__(self, table: str, /, **criteria: Any) -> Match | Missing:
        for value in criteria.values():
            if isinstance(value, Missing):
                return Missing(self.misses, value.use()._reason)
        where = tuple((column, _code(value)) for column, value in criteria.items())
        if empty := [column for column, code in where if not code]:
            raise ValueError(f"there is no {empty[0]} to look up in the {table} table")
        rows = self._recorded.get((table, where)) or self._find(table, where)
        if not rows:
            reason = Reason("no_mapping", f"The {table} table has no row for {_describe(where)}. Add one.")
            missing: Missing = Missing(self.misses, reason).use()
            return missing
        if len(rows) > 1:
            rows = [row for row in rows if row.get("preferred", "").lower() in YES] or rows
        self.used[table, where] = rows
        return Match(table, where, rows, self.misses)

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
    return ", ".join(f'{column} "{code}"' for column, code in where)
