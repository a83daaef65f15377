"""The documents that the sample retailer raises, day by day."""

import asyncio
import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import cycle

from qsyncd.sandbox.box import Sandbox
from qsyncd.sandbox.line import Line
from qsyncd.sandbox.retailer import catalogue
from qsyncd.sandbox.retailer.catalogue import (
    BOX,
    BOXED,
    CUSTOMERS,
    LOTS,
    PRODUCTS,
    SUPPLIERS,
    WAREHOUSES,
    Product,
)
from qsyncd.sandbox.retailer.opening import mappings, set_up

type At = datetime | None

_SALES_RETURN, _TRANSFER = "SAL_RETURNSTOCK", "STK_TRANSFEROUT"


class Retailer:
    """Sets up master data and stock when created. Its documents are in effect unless told otherwise."""

    def __init__(self, box: Sandbox, seed: int = 0) -> None:
        self._box = box
        self._rng = random.Random(seed)
        # Taken in turn, not by chance, so that a short history has one of each.
        self._pricings = cycle(("taxed", "untaxed", "taxed", "free"))
        self._return_shapes = cycle(("plain", "boxes", "two_warehouses", "service", "kit"))
        self._transfer_statuses = cycle("CBCACDCZ")
        set_up(box)

    def mappings(self) -> dict[str, list[dict[str, str]]]:
        return mappings()

    def history(self, days: int = 40, per_day: int = 3) -> None:
        """`per_day` documents of each of the five kinds, on each of the `days` days before today."""
        today = self._box.kingdee.moment().replace(hour=0, minute=0, second=0, microsecond=0)
        for days_ago in range(days, 0, -1):
            seconds = sorted(self._rng.randrange(9 * 3600, 18 * 3600) for _ in range(per_day))
            for slot, second in enumerate(seconds):
                at = today + timedelta(days=-days_ago, seconds=second)
                self._one_of_each(at, turn=(days - days_ago) * per_day + slot)

    async def trade(self, every: float = 3.0) -> None:
        """Add a document every `every` seconds, of each kind in turn, until cancelled."""
        kinds: Sequence[Callable[[], object]] = (
            self.other_outbound,
            self.other_inbound,
            self.sales_return,
            self.purchase_return,
            self.transfer_out,
        )
        for add in cycle(kinds):
            await asyncio.sleep(every)
            add()

    def other_outbound(self, *, status: str = "Confirmed", type: str = "其它出库", at: At = None) -> int:
        store = self._rng.choice(WAREHOUSES)
        reason = self._rng.choice(("样品领用", "直播赠品", "破损报废", "员工福利"))
        return self._box.jushuitan.add_document(
            self._shop_lines(),
            type=type,
            status=status,
            site=store.site,
            category=store.category,
            reason=reason,
            remark=self._rng.choice(("", f"{reason}，已由主管确认")),
            at=at,
        )

    def purchase_return(self, *, status: str = "Confirmed", pricing: str = "", at: At = None) -> int:
        """`pricing` is taxed, untaxed or free."""
        pricing = pricing or next(self._pricings)
        tax_rate = {"taxed": 13, "untaxed": None, "free": None}[pricing]
        lines = [replace(line, tax_rate=tax_rate) for line in self._shop_lines()]
        store = self._rng.choice(WAREHOUSES)
        return self._box.jushuitan.add_purchase_return(
            [replace(line, price=0) for line in lines] if pricing == "free" else lines,
            supplier=self._rng.choice(SUPPLIERS).code,
            status=status,
            site=store.site,
            category=store.category,
            remark="赠品退回" if pricing == "free" else self._rng.choice(("来货破损", "色差超标", "滞销退厂")),
            at=at,
        )

    def other_inbound(self, *, status: int = 80, order_type: int = 6, at: At = None) -> str:
        return self._box.wangdiantong.add_stockin(
            self._shop_lines(),
            warehouse=self._rng.choice(WAREHOUSES).wangdiantong,
            order_type=order_type,
            status=status,
            reason=self._rng.choice(("样品退回", "展会撤回", "厂家补发")),
            at=at,
        )

    def sales_return(self, *, status: str = "C", shape: str = "", at: At = None) -> str:
        """`shape` is plain, boxes, two_warehouses, service or kit."""
        shape = shape or next(self._return_shapes)
        store = WAREHOUSES[1] if shape == "two_warehouses" else self._rng.choice(WAREHOUSES)
        lines = self._kingdee_lines()
        boxed = self._line(self._rng.choice(BOXED), in_kingdee=True)
        match shape:
            case "boxes":
                lines = [replace(boxed, qty=self._rng.randint(1, 3), unit=BOX)]
            case "two_warehouses":
                lines.append(replace(boxed, warehouse=WAREHOUSES[2].kingdee))
            case "service":
                lines.append(Line(catalogue.SERVICE[0], 1, row_type="Service"))
            case "kit":
                children = [replace(line, row_type="Son") for line in lines]
                lines = [Line(catalogue.KIT[0], 1, row_type="Parent"), *children]
        return self._box.kingdee.add_bill(
            _SALES_RETURN,
            lines,
            org=store.org,
            warehouse=store.kingdee,
            status=status,
            customer=self._rng.choice(CUSTOMERS).kingdee,
            remark=self._rng.choice(("七天无理由退货", "运输途中破损", "发错颜色", "")),
            at=at,
        )

    def transfer_out(self, *, status: str = "C", at: At = None) -> str:
        source, destination = self._rng.sample(WAREHOUSES, 2)
        return self._box.kingdee.add_bill(
            _TRANSFER,
            [replace(line, to_warehouse=destination.kingdee) for line in self._kingdee_lines()],
            org=source.org,
            to_org=destination.org,
            warehouse=source.kingdee,
            status=status,
            remark=f"调往{destination.name}",
            at=at,
        )

    def _one_of_each(self, at: datetime, turn: int) -> None:
        box = self._box
        match turn % 15:
            case 4:  # drafts
                self.other_outbound(status="WaitConfirm", at=at)
                self.purchase_return(status="Creating", at=at)
                self.other_inbound(status=30, at=at)
                self.sales_return(status="B", shape="plain", at=at)
            case 9:  # voided
                box.jushuitan.void(self.other_outbound(at=at), at=at)
                box.jushuitan.void(self.purchase_return(at=at), at=at)
                box.wangdiantong.void(self.other_inbound(at=at), at=at)
                box.kingdee.void(_SALES_RETURN, self.sales_return(shape="plain", at=at), at=at)
            case position:
                is_other_type = position == 14
                self.other_outbound(type="其它进仓" if is_other_type else "其它出库", at=at)
                self.purchase_return(at=at)
                self.other_inbound(order_type=self._rng.choice((1, 4)) if is_other_type else 6, at=at)
                self.sales_return(at=at)
        transfer = self.transfer_out(status="A" if turn % 15 == 9 else next(self._transfer_statuses), at=at)
        if turn % 15 == 9:
            box.kingdee.void(_TRANSFER, transfer, at=at)

    def _line(self, product: Product, *, in_kingdee: bool) -> Line:
        lot = self._rng.choice(LOTS) if product.lot_managed else ""
        return Line(product.material if in_kingdee else product.code, self._rng.randint(1, 20), lot=lot)

    def _basket(self) -> list[Product]:
        return self._rng.sample(PRODUCTS, self._rng.randint(1, 4))

    def _shop_lines(self) -> list[Line]:
        return [replace(self._line(p, in_kingdee=False), price=p.cost) for p in self._basket()]

    def _kingdee_lines(self) -> list[Line]:
        return [self._line(product, in_kingdee=True) for product in self._basket()]
