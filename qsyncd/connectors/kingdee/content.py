"""What a Kingdee bill books, read alike from a `Model` that we send and from a query's rows."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from qsyncd.codec import Json, to_decimal
from qsyncd.connectors.content import compare_fields, compare_totals
from qsyncd.connectors.kingdee.spec import Write
from qsyncd.connectors.targets import Difference, Movement
from qsyncd.language import both, phrase

DIRECTION, SUPPLIER = "FStockDirect", "FSupplierID.FNumber"
WAREHOUSE, UNIT = "FStockId.FNumber", "FUnitID.FNumber"
NAMES = {
    "FDate": both("date (FDate)", "日期"),
    "FStockOrgId.FNumber": both("organization (FStockOrgId)", "库存组织"),
    SUPPLIER: both("supplier (FSupplierID)", "供应商"),
}


def flatten(fields: Json, prefix: str = "") -> Json:
    """Values by dotted key in lower case, since Kingdee ignores the case of keys."""
    flat: Json = {}
    for key, value in fields.items():
        if isinstance(value, dict):
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}".lower()] = value
    return flat


def sent(keys: Iterable[str], flat: list[Json]) -> list[str]:
    return [key for key in keys if any(key.lower() in fields for fields in flat)]


def differences(spec: Write, expected: Json, actual: Json) -> list[Difference]:
    ours, theirs = flatten(expected), flatten(actual)
    header = sent(spec.header_content, [ours])
    found = compare_fields(*({NAMES.get(key, key): _text(side, key) for key in header} for side in (ours, theirs)))

    our_lines, their_lines = ([flatten(line) for line in side[spec.entry]] for side in (expected, actual))
    material = spec.line_content[0]
    # Kingdee fills in what we leave out, such as an automatic lot. That is no difference.
    told = {(_text(line, material).casefold(), key) for line in our_lines for key in sent(spec.line_content, [line])}
    spelling = {_text(line, key).casefold(): _text(line, key) for line in our_lines for key in spec.line_content}

    def identity(line: Json) -> tuple[str, ...]:
        item = _text(line, material).casefold()
        codes = [_text(line, key) if key == material or (item, key) in told else "" for key in spec.line_content]
        return tuple(spelling.get(code.casefold(), code) for code in codes)

    def totals(lines: list[Json], price: str | None = None) -> list[tuple[tuple[str, ...], Decimal]]:
        return [
            (identity(line), _number(line, spec.quantity) * (_number(line, price) if price else 1)) for line in lines
        ]

    found += compare_totals(phrase("quantity"), totals(our_lines), totals(their_lines))
    if not found and (prices := sent(spec.prices, our_lines)):
        found += compare_totals(
            phrase("amount"), totals(our_lines, prices[0]), totals(their_lines, prices[0]), money=True
        )
    return found


def movements(spec: Write, content: Json) -> list[Movement]:
    sign = 1 if (spec.moves == "in") != (_text(flatten(content), DIRECTION) == "RETURN") else -1
    found = []
    for line in map(flatten, content[spec.entry]):
        quantity = sign * _number(line, spec.quantity)
        prices = [_number(line, key) for key in spec.prices + spec.costs]
        amount = quantity * next(filter(None, prices), Decimal(0)) if prices else None
        item, warehouse, unit = (_text(line, key) for key in (spec.line_content[0], WAREHOUSE, UNIT))
        found.append(Movement(item, warehouse, unit, quantity, amount))
    return found


def unsupplied(header: Json) -> bool:
    flat = flatten(header)
    return SUPPLIER.lower() in flat and not _text(flat, SUPPLIER)


def _text(fields: Json, key: str) -> str:
    value: Any = fields.get(key.lower())
    text = "" if value is None else str(value).strip()
    # A bill's date is a day. Kingdee returns it with a time.
    return text[:10] if key.lower().endswith("date") else text


def _number(fields: Json, key: str) -> Decimal:
    return to_decimal(fields.get(key.lower()) or 0)
