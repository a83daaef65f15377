"""A document line as a person types it, in any of the three systems."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from decimal import Decimal

type Number = Decimal | int | str


@dataclass(frozen=True, slots=True)
class Line:
    """A system ignores what its document has no place for."""

    item: str
    qty: Number
    _: KW_ONLY
    price: Number | None = None
    tax_rate: Number | None = None
    lot: str = ""
    remark: str = ""
    # Jushuitan only: one line drawn from several lots.
    lots: Mapping[str, int] | None = None
    # Kingdee only.
    unit: str = ""
    warehouse: str = ""
    to_warehouse: str = ""
    location: str = ""
    row_type: str = ""
