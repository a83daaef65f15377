"""Stock on hand, and the closed period."""

from collections import defaultdict
from decimal import Decimal

from qsyncd.sandbox.kingdee.books import Books, Place, Record, Values
from qsyncd.sandbox.kingdee.master_forms import INVENTORY
from qsyncd.sandbox.kingdee.replies import MsgCode
from qsyncd.sandbox.kingdee.schema import Form
from qsyncd.sandbox.server import Refusal

PLACE = ("warehouse", "material", "location", "lot", "stock_status")
STOCKLESS_ROWS = ("Service", "Parent")


def movements(form: Form, header: Values, lines: list[Values]) -> dict[Place, Decimal]:
    sign = -form.stock_sign if header.get("direction") == "RETURN" else form.stock_sign
    moved: defaultdict[Place, Decimal] = defaultdict(Decimal)
    for line in lines:
        if line.get("row_type") not in STOCKLESS_ROWS:
            moved[tuple(map(line.get, PLACE))] += sign * line["base_qty"]
    return moved


def check_stock(books: Books, bill: Record, wanted: dict[Place, Decimal], *, warning_passes: bool) -> None:
    """Refuse to let a bill's movements become `wanted` if that takes any stock below zero."""
    short = [
        place[0]
        for place, change in _changes(bill, wanted).items()
        if change < 0 and change + _quantity(books, place) < 0
    ]
    if not all(warehouse and warehouse.values["allow_negative"] for warehouse in short):
        raise Refusal(MsgCode.INVALID, "更新库存出现异常情况，更新库存不成功！")
    if short and not warning_passes:
        raise Refusal(MsgCode.INVALID, "更新库存时出现可以忽略的异常数据，是否继续？")


def book_stock(books: Books, bill: Record, wanted: dict[Place, Decimal]) -> None:
    for place, change in _changes(bill, wanted).items():
        adjust_stock(books, place, change)
    bill.booked = wanted


def adjust_stock(books: Books, place: Place, change: Decimal) -> None:
    if place not in books.on_hand:
        named: Values = dict(zip(PLACE, place, strict=True))
        org, unit = named["warehouse"].values["org"], named["material"].values["unit"]
        books.on_hand[place] = books.add(INVENTORY, org=org, base_unit=unit, base_qty=Decimal(0), **named)
    row = books.on_hand[place].values
    row["base_qty"] += change
    row["modified"] = books.server.moment()


def check_period(books: Books, header: Values) -> None:
    closed, day = books.closed_through.get(header["org"].values["number"]), header["date"].date()
    if closed and day <= closed:
        raise Refusal(
            MsgCode.INVALID,
            f"库存组织已关账，单据 {header['number']} 日期{day}必须大于库存组织最后关账日期{closed}，或者请先反关账！",
        )


def _changes(bill: Record, wanted: dict[Place, Decimal]) -> dict[Place, Decimal]:
    if not bill.booked:
        return wanted
    return {place: wanted.get(place, Decimal(0)) - bill.booked.get(place, 0) for place in bill.booked | wanted}


def _quantity(books: Books, place: Place) -> Decimal:
    row = books.on_hand.get(place)
    return row.values["base_qty"] if row else Decimal(0)
