"""A table's columns, and each value as its column holds it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from qsyncd import codec
from qsyncd.codec import Json, to_datetime, to_decimal
from qsyncd.connectors.sql.database import Row
from qsyncd.connectors.targets import Difference
from qsyncd.language import phrase

TEN_PLACES = Decimal("1e-10")


def _integer(value: Any) -> int:
    if to_decimal(value) % 1:
        raise ValueError(f"{value} is not a whole number")
    return int(value)


def _decimal(value: Any) -> str:
    number = to_decimal(value)
    # MySQL would round it without an error.
    if abs(number) >= 10**18 or number != (exact := number.quantize(TEN_PLACES)):
        raise ValueError(f"{value} does not fit 18 digits and 10 decimal places")
    return f"{exact:f}"


def _date(value: Any) -> str | None:
    return moment.date().isoformat() if (moment := to_datetime(value)) else None


def _datetime(value: Any) -> str | None:
    return moment.isoformat(" ", "milliseconds") if (moment := to_datetime(value)) else None


def _text(value: Any) -> str:
    return codec.encode(value).decode() if isinstance(value, dict | list) else str(value)


type Converter = tuple[type | None, Callable[[Any], Any]]
"""The type of the values that go in as they are, and how to convert the others."""

TEXT: Converter = (str, _text)
CONVERTERS: dict[str, Converter] = {
    "integer": (int, _integer),
    "decimal": (None, _decimal),
    "date": (None, _date),
    "datetime": (None, _datetime),
}


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``").replace("%", "") + "`"


@dataclass
class Table:
    name: str
    columns: dict[str, str]
    converters: list[tuple[str, type | None, Callable[[Any], Any]]] = field(init=False)

    def __post_init__(self) -> None:
        self.converters = [(name, *CONVERTERS.get(kind, TEXT)) for name, kind in self.columns.items()]

    def row(self, fields: Json) -> Row:
        return [
            value if (value := fields.get(name)) is None or type(value) is ready else convert(value)
            for name, ready, convert in self.converters
        ]

    def differences(self, expected: Json, actual: Json, where: str = "") -> list[Difference]:
        found = []
        for (name, _, convert), ours in zip(self.converters, self.row(expected), strict=True):
            try:
                theirs = None if actual.get(name) is None else convert(actual[name])
            except ValueError:
                theirs = actual[name]
            if ours != theirs:
                shown = (phrase("nothing") if one is None else self._show(name, one) for one in (ours, theirs))
                found.append(Difference(phrase(t"{name} of {where}") if where else name, *shown))
        return found

    def _show(self, name: str, value: object) -> str:
        text = str(value)
        return text.rstrip("0").rstrip(".") if self.columns[name] == "decimal" and "." in text else text
