"""The Jinja environment of recipes: sandboxed, and exact about numbers."""

import operator
from collections.abc import Callable, Iterator
from datetime import date, datetime
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache, wraps
from typing import Any

from jinja2 import ChainableUndefined, Undefined
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from qsyncd.codec import plain, to_datetime, to_decimal
from qsyncd.engine.lookups import Match, Missing

PLAIN = frozenset({int, Decimal, bool, type(None)})


class Environment(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"/", "*"})

    def getattr(self, obj: Any, attribute: str) -> Any:
        # A record's fields come first: `doc.items` is the lines, not the dict method.
        if type(obj) is dict:
            value = obj.get(attribute)
            if value is not None:
                return value
            if attribute in obj or attribute != "get":
                return _empty(attribute)
        elif type(obj) is Match:
            return obj.cell(attribute)
        elif type(obj) is Missing:
            return obj.use()
        return super().getattr(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        if type(obj) in (dict, Match, Missing):
            return self.getattr(obj, argument)
        return super().getitem(obj, argument)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        return _arithmetic(operator, left, right)


@lru_cache(1000)
def _empty(attribute: str) -> Undefined:
    return ChainableUndefined(f"{attribute} is empty")


def _arithmetic(symbol: str, left: Any, right: Any) -> Any:
    # Vendors send numbers as text, which Python would repeat; and whole numbers would divide into a float.
    left, right = (side if isinstance(side, Undefined) else to_decimal(side) for side in (left, right))
    if symbol == "/" and isinstance(right, Decimal) and not right:
        raise ValueError("it divides by zero")
    return (operator.mul if symbol == "*" else operator.truediv)(left, right)


def _keeping_gaps(convert: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(convert)
    def apply(value: Any, *arguments: Any) -> Any:
        if isinstance(value, Undefined):
            return value
        return ChainableUndefined("a value is empty") if value is None or value == "" else convert(value, *arguments)

    return apply


def _whole(value: Any) -> int:
    if (number := to_decimal(value)) % 1:
        raise ValueError(f"{plain(number)} is not a whole number")
    return int(number)


def _round(value: Any, places: int = 0) -> Decimal:
    return to_decimal(value).quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP)


def _time(layout: str) -> Callable[[Any], Any]:
    def show(value: Any) -> Any:
        moment = to_datetime(value)
        return moment.strftime(layout) if moment else ChainableUndefined("a time is not set")

    return show


FILTERS: dict[str, Callable[..., Any]] = {
    "decimal": to_decimal,
    "float": to_decimal,
    "int": _whole,
    "round": _round,
    "plain": lambda value: plain(to_decimal(value)),
    "date": _time("%Y-%m-%d"),
    "datetime": _time("%Y-%m-%d %H:%M:%S"),
}

# Folding constants would double the time that a recipe takes to compile.
environment = Environment(undefined=ChainableUndefined, optimized=False)
environment.filters.update({name: _keeping_gaps(convert) for name, convert in FILTERS.items()})
environment.policies["truncate.leeway"] = 0


def tidy(value: Any) -> Any:
    """A computed value as plain data, with every empty field left out. None if it is empty itself."""
    kind = type(value)
    if kind is str:
        return value if value.strip() else None
    if kind in PLAIN:
        return value
    if kind is ChainableUndefined:
        return None
    if kind is dict:
        return {key: kept for key, item in value.items() if (kept := tidy(item)) is not None} or None
    if isinstance(value, Undefined):
        # To use a missing mapping notes it.
        return str(value) or None
    if isinstance(value, list | tuple | Iterator):
        return [kept for item in value if (kept := tidy(item)) is not None] or None
    if isinstance(value, datetime | date | str):
        return str(value)
    if kind is Match:
        raise ValueError("a lookup needs a column, as in lookup(…).kingdee")
    raise ValueError(f"its value is a {kind.__name__}, not text or a number")
