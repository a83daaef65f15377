"""A merchant's documents, SKUs, sites and stock."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from itertools import count

from qsyncd.sandbox.jushuitan.behaviour import Behaviour, Limits
from qsyncd.sandbox.server import Simulator
from qsyncd.sandbox.timeline import Timeline

OUTBOUND, RETURN, INBOUND = "其它出库", "其它退货", "其它进仓"
PURCHASE_RETURN = "采购退货"
IN_EFFECT = ("Confirmed", "Archive")
VOID = ("Cancelled", "Delete")
CATEGORIES = {1: "主仓", 2: "销退仓", 3: "进货仓", 4: "次品仓"} | {n + 5: f"自定义{n}仓" for n in range(1, 11)}


@dataclass(slots=True)
class Sku:
    name: str
    cost_price: Decimal
    unit: str = "个"


@dataclass(slots=True)
class Item:
    ioi_id: int
    sku_id: str
    qty: int
    cost_price: Decimal
    lots: dict[str, int] = field(default_factory=dict)
    tax_rate: Decimal | None = None
    remark: str = ""


@dataclass(slots=True, eq=False, kw_only=True)
class Document:
    io_id: int
    type: str
    wms_co_id: int
    wh_id: int
    items: list[Item]
    created: datetime
    modified: datetime
    io_date: datetime
    status: str = "WaitConfirm"
    so_id: str = ""
    remark: str = ""
    reason: str = ""
    labels: list[str] = field(default_factory=list)
    seller_id: int | None = None
    tax_rate: Decimal | None = None
    ts: int = 0
    uploaded: bool = False
    visible_from: float = 0


class Register:
    """The documents that one query can see, indexed each way that it selects them."""

    def __init__(self) -> None:
        self.by_id: dict[int, Document] = {}
        self.by_so_id: dict[str, list[Document]] = {}
        self.timeline = Timeline[Document]()
        self.versions: list[tuple[int, Document]] = []  # superseded versions stay, and are passed over

    def from_version(self, lowest: int) -> Iterator[Document]:
        start = bisect_left(self.versions, lowest, key=lambda version: version[0])
        for position in range(start, len(self.versions)):
            ts, document = self.versions[position]
            if document.ts == ts:
                yield document


class Merchant:
    def __init__(self, server: Simulator[Behaviour, Limits]) -> None:
        self.server = server
        self.main_site = 20001
        self.sites = {self.main_site: "总仓"}
        self.skus: dict[str, Sku] = {}
        self.suppliers: dict[int, str] = {}
        self.supplier_codes: dict[int, str] = {}
        self.stock: Counter[tuple[str, int, int]] = Counter()  # by SKU, site and category
        self.other = Register()
        self.purchase_returns = Register()
        self.line_ids = count(900001)
        self._io_ids = count(700001)
        self._versions = count(9_000_000_001, 3)

    def create(self, kind: str, site: int, category: int, items: list[Item], at: datetime | None) -> Document:
        now = self._stamp(at)
        document = Document(
            io_id=next(self._io_ids),
            type=kind,
            wms_co_id=site,
            wh_id=category,
            items=items,
            created=now,
            modified=now,
            io_date=now,
        )
        register = self._register(document)
        register.by_id[document.io_id] = document
        register.timeline.add(document, now)
        self._new_version(document)
        return document

    def name(self, document: Document, so_id: str) -> None:
        document.so_id = so_id
        self._register(document).by_so_id.setdefault(so_id, []).append(document)

    def touch(self, document: Document, at: datetime | None = None) -> None:
        if (now := self._stamp(at)) != document.modified:
            timeline = self._register(document).timeline
            timeline.remove(document, document.modified)
            timeline.add(document, now)
            document.modified = now
        self._new_version(document)

    def set_status(self, document: Document, status: str, at: datetime | None = None) -> None:
        takes_effect = status in IN_EFFECT and document.status not in IN_EFFECT
        self.book(document, -1)
        document.status = status
        self.book(document, 1)
        self.touch(document, at)
        if takes_effect and self.server.behaviour.io_date_moves_at_confirmation:
            document.io_date = document.modified

    def void(self, document: Document, at: datetime | None = None) -> None:
        self.set_status(document, "Cancelled" if document.status in IN_EFFECT else "Delete", at)

    def remove(self, document: Document) -> None:
        self.book(document, -1)
        register = self._register(document)
        del register.by_id[document.io_id]
        register.timeline.remove(document, document.modified)
        if document.so_id:
            register.by_so_id[document.so_id].remove(document)
        document.ts = 0

    def book(self, document: Document, direction: int) -> None:
        """Apply (1) or take back (-1) what the document does to stock in its present status."""
        if document.status in IN_EFFECT:
            sign = direction if document.type in (RETURN, INBOUND) else -direction
            for item in document.items:
                self.stock[item.sku_id, document.wms_co_id, document.wh_id] += sign * item.qty

    def lacks_stock(self, document: Document) -> bool:
        needed: Counter[str] = Counter()
        for item in document.items if document.type == OUTBOUND else []:
            needed[item.sku_id] += item.qty
        return any(self.stock[sku, document.wms_co_id, document.wh_id] < qty for sku, qty in needed.items())

    def _register(self, document: Document) -> Register:
        return self.purchase_returns if document.type == PURCHASE_RETURN else self.other

    def _new_version(self, document: Document) -> None:
        document.ts = next(self._versions)
        self._register(document).versions.append((document.ts, document))

    def _stamp(self, at: datetime | None) -> datetime:
        return self.server.moment(at).replace(microsecond=0)
