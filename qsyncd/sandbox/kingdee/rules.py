"""What Save fills in by itself, and what it insists on."""

from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal

from qsyncd.sandbox.kingdee import master_forms as master
from qsyncd.sandbox.kingdee.bill_forms import OTHER_OUTBOUND, PURCHASE_RETURN
from qsyncd.sandbox.kingdee.books import Books, Values
from qsyncd.sandbox.kingdee.schema import Entity, Field, Form, stored
from qsyncd.sandbox.kingdee.stock import STOCKLESS_ROWS
from qsyncd.sandbox.throttle import exceeds

type Error = tuple[str | None, str]

_FOLLOWS = {
    "price_unit": "unit",
    "carry_unit": "unit",
    "deducted_qty": "qty",
    "replaced_qty": "qty",
    "expected_qty": "qty",
    "sales_qty": "qty",
}


class Rules:
    def __init__(self, books: Books, form: Form, entry: Entity) -> None:
        self._books = books
        self._form = form
        self._header = {field.name: field for field in form.header.fields.values()}
        self._line = {field.name: field for field in entry.fields.values()}
        self._line_defaults = {f.name: f.default for f in self._line.values() if f.default is not None}
        self._line_defaults["stock_status"] = books.resolve(master.STOCK_STATUS, master.AVAILABLE)
        self._followers = [(name, leader) for name, leader in _FOLLOWS.items() if name in self._line]
        self._required = [field for field in self._line.values() if field.required]
        if books.behaviour.cost_item_required and form.id == OTHER_OUTBOUND.id:
            self._required.append(self._line["cost_item"])

    def complete(self, header: Values, lines: list[Values], now: datetime) -> None:
        defaults = {field.name: field.default for field in self._header.values()} | {
            "date": now.replace(hour=0, minute=0, second=0, microsecond=0),
            "bill_type": self._books.resolve(master.BILL_TYPE, self._form.bill_type),
        }
        for name, default in defaults.items():
            if header.get(name) is None and not self._header[name].required:
                header[name] = default
        for line in lines:
            self._complete_line(line)

    def errors(self, header: Values, lines: list[Values]) -> Iterator[Error]:
        behaviour = self._books.behaviour
        lacking = [f for f in self._header.values() if f.required and header.get(f.name) is None]
        if self._form.one_of and not any(map(header.get, self._form.one_of)):
            lacking.append(self._header[self._form.one_of[0]])
        for field in lacking:
            yield field.key, f"字段“{field.label}”是必填项"
        if exceeds(len(header.get("number") or ""), self._books.server.limits.number_length):
            yield "FBillNo", "字段“单据编号”的长度超出限制"  # invented text
        if behaviour.return_needs_source_order and self._form.id == PURCHASE_RETURN.id:
            yield None, "采购退料单必须关联源单生成"  # invented text
        for position, line in enumerate(lines or ([] if behaviour.accepts_bill_without_lines else [{}]), 1):
            for field, complaint in self._line_errors(line):
                yield field.key, f"单据体“明细信息”第{position}行{complaint}"

    def _complete_line(self, line: Values) -> None:
        for name, default in self._line_defaults.items():
            if line.get(name) is None:
                line[name] = default
        if material := line.get("material"):
            unit = line["unit"] = line.get("unit") or material.values["store_unit"]
            factor = self._books.factors.get((material.values["number"], unit.values["number"]))
            line["base_unit"] = material.values["unit"]
            line["base_qty"] = factor and stored(factor * (line.get("qty") or 0))
        for name, leader in self._followers:
            if line.get(name) is None:
                line[name] = line.get(leader)
        if "tax_price" in self._line:
            with_tax = 1 + (line.get("tax_rate") or Decimal(0)) / 100
            if line.get("priced_by") == "tax_price" and with_tax:
                line["price"] = stored((line.get("tax_price") or 0) / with_tax)
            else:
                line["tax_price"] = stored((line.get("price") or 0) * with_tax)

    def _line_errors(self, line: Values) -> Iterator[tuple[Field, str]]:
        fields, material, warehouse = self._line, line.get("material"), line.get("warehouse")
        moves_stock = line.get("row_type") not in STOCKLESS_ROWS
        lacking = [f for f in self._required if not line.get(f.name) and (moves_stock or f.name != "warehouse")]
        if moves_stock and material and material.values["lot_managed"] and not line.get("lot"):
            lacking.append(fields["lot"])
        for field in lacking:
            yield field, f"字段“{field.label}”是必填项"
        if warehouse and warehouse.values["has_locations"] and not line.get("location"):
            yield fields["location"], "仓位维度【仓位】不能为空"
        # The three texts below are invented.
        if (line.get("qty") or 0) < 0:
            yield fields["qty"], "数量不能小于0"
        if material and line["base_qty"] is None:
            yield fields["unit"], "单位与物料的基本单位之间没有换算关系"
        is_free = "giveaway" in fields and not line.get("tax_price")
        if is_free and self._books.behaviour.zero_price_needs_giveaway and not line.get("giveaway"):
            yield fields["tax_price"], "非赠品的含税单价不能为0"
