"""A line of any system, as the few things that a bookkeeper looks for."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from qsyncd import codec
from qsyncd.codec import Json

# The names that the built-in recipes read and write, in lower case. Of other lines, only all the fields are shown.
NAMES = {
    "item": ("sku_id", "spec_no", "material", "fmaterialid.fnumber"),
    "name": ("name", "goods_name", "material_name"),
    "quantity": ("qty", "goods_count", "num", "fqty", "frmrealqty"),
    "unit": ("unit", "funitid.fnumber"),
    "warehouse": ("stock", "src_stock", "fstockid.fnumber"),
    "lot": ("lot", "batch_no", "batch_id", "flot.fnumber"),
    "price": ("cost_price", "ftaxprice", "fprice"),
}


@dataclass(frozen=True)
class Gist:
    fields: dict[str, str]
    item: str
    name: str
    quantity: str
    unit: str
    warehouse: str
    lot: str
    price: str


def gist(line: Any) -> Gist:
    fields = dict(_flat(line, ""))
    lowered = {name.lower(): text for name, text in fields.items()}
    return Gist(fields, **{what: next(filter(None, map(lowered.get, names)), "") for what, names in NAMES.items()})


def posted_otherwise(document: Json) -> dict[str, list[Gist]]:
    """By target number, the lines that were sent, if the source now calls for others."""
    sent = {part["number"]: _lines_of(part["payload"]) for part in document["parts"] if part["stage"] == "done"}
    now = [gist(line) for pair in document["lines"] for line in pair["target"]]
    before = [line for lines in sent.values() for line in lines]
    return sent if before and _booked(before) != _booked(now) else {}


def _booked(lines: list[Gist]) -> list[tuple[str, str]]:
    return sorted((line.item, line.quantity) for line in lines)


def _lines_of(payload: Json) -> list[Gist]:
    listed = [gist(one) for value in payload.values() if isinstance(value, list) for one in value]
    return [line for line in listed if line.item]


def _flat(value: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _flat(inner, f"{path}.{name}" if path else str(name))
    elif isinstance(value, Decimal):
        yield path, codec.plain(value)
    elif value not in (None, "", []):
        yield path, value if isinstance(value, str) else codec.encode(value).decode()
