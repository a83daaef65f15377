"""What people do in Wangdiantong's own screens. An order is named by its stockin_no."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from datetime import datetime
from decimal import Decimal
from itertools import count

from qsyncd.sandbox.clock import Clock, system_clock
from qsyncd.sandbox.line import Line, Number
from qsyncd.sandbox.wangdiantong.server import WangdiantongServer
from qsyncd.sandbox.wangdiantong.stockins import CANCELLED, COMPLETED, OTHER, Detail, Stockin
from qsyncd.sandbox.wire import Json

type At = datetime | None


class Wangdiantong(WangdiantongServer):
    def __init__(self, *, seed: int = 0, clock: Clock = system_clock) -> None:
        super().__init__(seed=seed, clock=clock)
        self._order_ids = count(1)
        self._detail_ids = count(9001)

    def add_goods(self, spec_no: str, name: str, *, barcode: str = "") -> None:
        self._stockins.barcodes[spec_no] = barcode
        self._stockins.goods_names[spec_no] = name

    def add_stockin(
        self,
        lines: Iterable[Line],
        *,
        warehouse: str,
        order_type: int = OTHER,
        status: int = COMPLETED,
        number: str = "",
        remark: str = "",
        reason: str = "",
        src_order_no: str = "",
        outer_no: str = "",
        at: At = None,
    ) -> str:
        now, stockin_id = self._stamp(at), next(self._order_ids)
        number = number or f"RK{now:%y%m%d}{stockin_id:04}"
        if number in self._stockins.by_number:
            raise ValueError(f"{number} exists already")
        order = Stockin(
            stockin_id=stockin_id,
            stockin_no=number,
            order_type=order_type,
            status=status,
            warehouse_no=warehouse,
            details=[self._detail(line) for line in lines],
            created=now,
            modified=now,
            check_time=now if status == COMPLETED else None,
            remark=remark,
            reason=reason,
            src_order_no=src_order_no,
            outer_no=outer_no,
            shuffled_rank=self.rng.random(),
        )
        self._stockins.by_number[number] = order
        self._stockins.timeline.add(order, now)
        return number

    def edit(
        self,
        number: str,
        *,
        qty: Mapping[int, Number] | None = None,
        right_num: Mapping[int, Number] | None = None,
        remove_line: int | None = None,
        add_line: Line | None = None,
        remark: str | None = None,
        at: At = None,
    ) -> None:
        """Lines are counted from 0. With no change given, only the modification time moves."""
        order = self._stockins.by_number[number]
        for index, quantity in (qty or {}).items():
            order.details[index].qty = Decimal(quantity)
        for index, quantity in (right_num or {}).items():
            order.details[index].right_num = Decimal(quantity)
        if remove_line is not None:
            del order.details[remove_line]
        if add_line:
            order.details.append(self._detail(add_line))
        if remark is not None:
            order.remark = remark
        self._stockins.timeline.remove(order, order.modified)
        order.modified = self._stamp(at)
        self._stockins.timeline.add(order, order.modified)

    def set_status(self, number: str, status: int, *, at: At = None) -> None:
        self.edit(number, at=at)
        order = self._stockins.by_number[number]
        order.status = status
        if status == COMPLETED:
            order.check_time = order.modified

    def confirm(self, number: str, *, at: At = None) -> None:
        self.set_status(number, COMPLETED, at=at)

    def void(self, number: str, *, at: At = None) -> None:
        self.set_status(number, CANCELLED, at=at)

    def delete(self, number: str) -> None:
        order = self._stockins.by_number.pop(number)
        self._stockins.timeline.remove(order, order.modified)

    def delay_visibility(self, number: str, seconds: float) -> None:
        """Hide the order from queries until `seconds` after its modification time."""
        order = self._stockins.by_number[number]
        order.visible_from = order.modified.timestamp() + seconds

    def stockin(self, number: str) -> Json:
        return asdict(self._stockins.by_number[number])

    def stockins(self) -> list[Json]:
        return [asdict(order) for order in self._stockins.by_number.values()]

    def _detail(self, line: Line) -> Detail:
        price = Decimal(line.price or 0)
        return Detail(next(self._detail_ids), line.item, Decimal(line.qty), price, line.lot, line.remark)

    def _stamp(self, at: At) -> datetime:
        return self.moment(at).replace(microsecond=0)
