"""Stock-in orders, and the query that selects and shows them."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from operator import attrgetter

from qsyncd.sandbox.clock import parse_wall_text, wall_text
from qsyncd.sandbox.server import Refusal, Simulator
from qsyncd.sandbox.throttle import exceeds
from qsyncd.sandbox.timeline import Timeline
from qsyncd.sandbox.wangdiantong.behaviour import Behaviour, Limits
from qsyncd.sandbox.wire import Json

PURCHASE, SALES_RETURN, OTHER = 1, 3, 6
CANCELLED, COMPLETED = 10, 80
_NUMBER_FILTERS = ("stockin_no", "src_order_no", "outer_no")
_NO_TIME = "0000-00-00 00:00:00"


@dataclass(slots=True)
class Detail:
    rec_id: int
    spec_no: str
    qty: Decimal
    cost_price: Decimal
    batch_no: str = ""
    remark: str = ""
    right_num: Decimal | None = None  # the quantity after a correction


@dataclass(slots=True, eq=False, kw_only=True)
class Stockin:
    stockin_id: int
    stockin_no: str
    order_type: int
    status: int
    warehouse_no: str
    details: list[Detail]
    created: datetime
    modified: datetime
    check_time: datetime | None
    remark: str = ""
    reason: str = ""
    src_order_no: str = ""
    outer_no: str = ""
    shuffled_rank: float = 0
    visible_from: float = 0


class Stockins:
    def __init__(self, server: Simulator[Behaviour, Limits]) -> None:
        self.by_number: dict[str, Stockin] = {}
        self.timeline = Timeline[Stockin]()
        self.goods_names: dict[str, str] = {}
        self.barcodes: dict[str, str] = {}
        self._server = server

    def goods(self, params: Mapping[str, str]) -> Json:
        """By SKU code only."""
        if not (code := params.get("spec_no")):
            raise Refusal(2900, "缺少必填参数")
        spec = {"spec_no": code, "barcode": self.barcodes.get(code, ""), "deleted": "0"}
        found = [{"goods_name": self.goods_names[code], "spec_list": [spec]}] if code in self.goods_names else []
        return {"total_count": len(found), "goods_list": found}

    def query(self, params: Mapping[str, str]) -> Json:
        """The codes are those of the vendor's web edition, and the texts of all but 2180 are invented."""
        behaviour = self._server.behaviour
        page, size = _integer(params, "page_no", 0), _integer(params, "page_size", 40)
        if size < 1 or exceeds(size, self._server.limits.page_size):
            raise Refusal(2220, "page_size超出范围")
        found = self._select(params)
        key = {"id": "stockin_id", "shuffled": "shuffled_rank"}.get(behaviour.order, "modified")
        found.sort(key=attrgetter(key), reverse=behaviour.order == "modified_desc")
        reply: Json = {}
        if page == 0 or behaviour.later_total_count != "absent":
            reply["total_count"] = behaviour.later_total_count if page else len(found)
        rows = [self._row(order) for order in found[page * size : (page + 1) * size]]
        if rows or not behaviour.empty_list_absent:
            reply["stockin_list"] = rows
        return reply

    def _select(self, params: Mapping[str, str]) -> list[Stockin]:
        if "status" in params and "order_type" not in params:
            raise Refusal(2900, "按status查询时order_type不能为空")
        unstated = PURCHASE if self._server.behaviour.order_type_omitted == "purchase" else 0
        order_type, status = _integer(params, "order_type", unstated), _integer(params, "status", COMPLETED)
        if "start_time" in params or "end_time" in params or not params.keys() & _NUMBER_FILTERS:
            orders = self.timeline.between(*self._window(params))
        elif "stockin_no" in params:
            orders = [order] if (order := self.by_number.get(params["stockin_no"])) else []
        else:
            orders = list(self.by_number.values())
        for name in params.keys() & {*_NUMBER_FILTERS, "warehouse_no"}:
            orders = [order for order in orders if getattr(order, name) == params[name]]
        now = self._server.clock()
        return [
            order
            for order in orders
            if order.status == status
            and order_type in (0, order.order_type)
            and order.order_type != SALES_RETURN  # those have an endpoint of their own
            and order.visible_from <= now
        ]

    def _window(self, params: Mapping[str, str]) -> tuple[datetime, datetime]:
        try:
            first, last = parse_wall_text(params["start_time"]), parse_wall_text(params["end_time"])
        except KeyError, ValueError:
            raise Refusal(2160, "start_time或end_time为空或格式不正确") from None
        if first > last:
            raise Refusal(2160, "start_time不能晚于end_time")
        if exceeds((last - first) / timedelta(days=1), self._server.limits.window_days):
            raise Refusal(2180, "start_time与end_time时间跨度不能超过最大范围30天")
        return first, last

    def _row(self, order: Stockin) -> Json:
        behaviour = self._server.behaviour
        lines_key = "stock_in_order_detail_list" if behaviour.web_edition else "details_list"
        row = {
            "stockin_id": self._number(order.stockin_id),
            **_either_or_both(behaviour.number_fields, ("stockin_no", "order_no"), order.stockin_no),
            "order_type": self._number(order.order_type),
            "status": self._number(order.status),
            "warehouse_no": order.warehouse_no,
            "src_order_no": order.src_order_no,
            "outer_no": order.outer_no,
            "stockin_reason": order.reason,
            "remark": order.remark,
            "created_time": wall_text(order.created),
            "check_time": wall_text(order.check_time) if order.check_time else _NO_TIME,
            "stockin_time": wall_text(order.modified),
            "goods_count": self._number(sum((detail.qty for detail in order.details), Decimal(0))),
            lines_key: [self._detail(detail) for detail in order.details],
        }
        return row | ({"modified": row["stockin_time"]} if behaviour.has_modified else {})

    def _detail(self, detail: Detail) -> Json:
        quantity_fields = self._server.behaviour.quantity_fields
        return {
            "rec_id": self._number(detail.rec_id),
            "spec_no": detail.spec_no,
            "goods_no": detail.spec_no.partition("-")[0],
            "goods_name": self.goods_names.get(detail.spec_no, detail.spec_no),
            **_either_or_both(quantity_fields, ("goods_count", "num"), self._number(detail.qty)),
            "right_num": self._number(detail.qty if detail.right_num is None else detail.right_num),
            "goods_unit": "个",
            "cost_price": self._number(detail.cost_price),
            "total_cost": self._number(detail.cost_price * detail.qty),
            "batch_no": detail.batch_no,
            "production_date": _NO_TIME,
            "expire_date": _NO_TIME,
            "remark": detail.remark,
        }

    def _number(self, value: int | Decimal) -> object:
        shown = round(value, 4)
        return str(shown) if self._server.behaviour.numbers_as_text else shown


def _either_or_both(choice: str, names: tuple[str, str], value: object) -> Json:
    return {name: value for name in names if choice in ("both", name)}


def _integer(params: Mapping[str, str], name: str, default: int) -> int:
    text = params.get(name, str(default))
    if not text.isdecimal():
        raise Refusal(2830, f"{name}的值无效")
    return int(text)
