"""What people do in Jushuitan's own screens. A document is named by its io_id."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from datetime import datetime
from decimal import Decimal

from qsyncd.sandbox.jushuitan.documents import OUTBOUND, PURCHASE_RETURN, Document, Item, Sku
from qsyncd.sandbox.jushuitan.server import JushuitanServer
from qsyncd.sandbox.line import Line, Number
from qsyncd.sandbox.wire import Json

type At = datetime | None


class Jushuitan(JushuitanServer):
    @property
    def main_site(self) -> int:
        return self._merchant.main_site

    def add_site(self, wms_co_id: int, name: str) -> None:
        self._merchant.sites[wms_co_id] = name

    def add_sku(self, sku_id: str, name: str = "", *, cost_price: Number = 0) -> None:
        self._merchant.skus[sku_id] = Sku(name or sku_id, Decimal(cost_price))

    def add_supplier(self, supplier_id: int, name: str, *, code: str = "") -> None:
        self._merchant.supplier_codes[supplier_id] = code
        self._merchant.suppliers[supplier_id] = name

    def add_stock(self, sku_id: str, qty: int, *, site: int | None = None, category: int = 1) -> None:
        self._merchant.stock[sku_id, site or self.main_site, category] += qty

    def on_hand(self, sku_id: str, *, site: int | None = None, category: int = 1) -> int:
        return self._merchant.stock[sku_id, site or self.main_site, category]

    def add_document(
        self,
        lines: Iterable[Line],
        *,
        type: str = OUTBOUND,
        status: str = "Confirmed",
        site: int | None = None,
        category: int = 1,
        so_id: str = "",
        remark: str = "",
        reason: str = "",
        labels: Iterable[str] = (),
        at: At = None,
    ) -> int:
        """An other in/outbound document. Its SKUs need not be known, nor in stock."""
        merchant, site = self._merchant, site or self.main_site
        merchant.sites.setdefault(site, f"分仓{site}")
        document = merchant.create(type, site, category, [self._item(line) for line in lines], at)
        document.remark, document.reason, document.labels = remark, reason, list(labels)
        if so_id:
            merchant.name(document, so_id)
        merchant.set_status(document, status, document.created)
        if self.behaviour.late_commit_seconds and self.rng.random() < 1 / 3:
            self.delay_visibility(document.io_id, self.behaviour.late_commit_seconds)
        return document.io_id

    def add_purchase_return(
        self,
        lines: Iterable[Line],
        *,
        supplier: int,
        status: str = "Confirmed",
        site: int | None = None,
        category: int = 1,
        remark: str = "",
        at: At = None,
    ) -> int:
        """The header shows the first tax rate among the lines."""
        io_id = self.add_document(
            lines, type=PURCHASE_RETURN, status=status, site=site, category=category, remark=remark, at=at
        )
        document = self._open(io_id)
        document.seller_id = supplier
        document.tax_rate = next((item.tax_rate for item in document.items if item.tax_rate), None)
        return io_id

    def edit(
        self,
        io_id: int,
        *,
        qty: Mapping[int, int] | None = None,
        remove_line: int | None = None,
        add_line: Line | None = None,
        remark: str | None = None,
        at: At = None,
    ) -> None:
        """Lines are counted from 0. With no change given, only `modified` and `ts` move."""
        document = self._open(io_id)
        self._merchant.book(document, -1)
        for index, quantity in (qty or {}).items():
            item = document.items[index]
            item.qty, item.lots = quantity, dict.fromkeys(list(item.lots)[:1], quantity)
        if remove_line is not None:
            del document.items[remove_line]
        if add_line:
            document.items.append(self._item(add_line))
        if remark is not None:
            document.remark = remark
        self._merchant.book(document, 1)
        self._merchant.touch(document, at)

    def set_status(self, io_id: int, status: str, *, at: At = None) -> None:
        self._merchant.set_status(self._open(io_id), status, at)

    def confirm(self, io_id: int, *, at: At = None) -> None:
        self.set_status(io_id, "Confirmed", at=at)

    def void(self, io_id: int, *, at: At = None) -> None:
        self._merchant.void(self._open(io_id), at)

    def delete(self, io_id: int) -> None:
        """Remove every trace, which `void` does not."""
        self._merchant.remove(self._open(io_id))

    def delay_visibility(self, io_id: int, seconds: float) -> None:
        """Hide the document from queries until `seconds` after its modification time."""
        document = self._open(io_id)
        document.visible_from = document.modified.timestamp() + seconds

    def document(self, io_id: int) -> Json:
        return asdict(self._open(io_id))

    def documents(self) -> list[Json]:
        """Every other in/outbound document, oldest first."""
        return [asdict(document) for document in self._merchant.other.by_id.values()]

    def purchase_returns(self) -> list[Json]:
        return [asdict(document) for document in self._merchant.purchase_returns.by_id.values()]

    def uploads(self) -> list[Json]:
        """The documents that came through the API."""
        return [asdict(document) for document in self._merchant.other.by_id.values() if document.uploaded]

    def _open(self, io_id: int) -> Document:
        return self._merchant.other.by_id.get(io_id) or self._merchant.purchase_returns.by_id[io_id]

    def _item(self, line: Line) -> Item:
        sku, qty = self._merchant.skus.get(line.item), int(line.qty)
        usual_price = sku.cost_price if sku else 0
        return Item(
            ioi_id=next(self._merchant.line_ids),
            sku_id=line.item,
            qty=qty,
            cost_price=Decimal(usual_price if line.price is None else line.price),
            lots=dict(line.lots or ({line.lot: qty} if line.lot else {})),
            tax_rate=None if line.tax_rate is None else Decimal(line.tax_rate),
            remark=line.remark,
        )
