"""The other in/outbound query and the purchase return query."""

from collections.abc import Iterable, Iterator
from datetime import timedelta
from itertools import islice
from operator import attrgetter

from qsyncd.sandbox.clock import parse_wall_text
from qsyncd.sandbox.jushuitan.documents import INBOUND, OUTBOUND, RETURN, Document, Merchant, Register
from qsyncd.sandbox.jushuitan.rows import row
from qsyncd.sandbox.jushuitan.schema import Shape, check_shape, check_size, check_that
from qsyncd.sandbox.server import Refusal
from qsyncd.sandbox.throttle import exceeds
from qsyncd.sandbox.wire import Json

HTTP_400 = -400  # not a code of Jushuitan's: the refusal is sent as that HTTP status

_PAGING: dict[str, Shape] = {"page_index": int, "page_size": int}
_CURSOR: dict[str, Shape] = _PAGING | {"start_ts": int, "is_get_total": bool}
_FILTERS: dict[str, Shape] = {
    "modified_begin": str,
    "modified_end": str,
    "date_type": int,
    "status": str,
    "so_ids": [str],
    "owner_co_id": int,
}
_OTHER: dict[str, Shape] = _CURSOR | _FILTERS | {"types": [str], "io_ids": [(int, str)], "wms_co_id": int}
_PURCHASE_RETURN: dict[str, Shape] = _PAGING | _FILTERS | {"io_ids": [str]}
_STATUSES = ("WaitConfirm", "Confirming", "OuterConfirming", "Confirmed", "Cancelled", "Delete")
_STOCK = {1: "qty", 2: "return_qty", 3: "in_qty", 4: "defective_qty"} | {5 + n: f"customize_qty_{n}" for n in (1, 2, 3)}
_SECOND = timedelta(seconds=1)


def query_other(merchant: Merchant, biz: Json) -> Json:
    check_shape(biz, _OTHER)
    behaviour = merchant.server.behaviour
    query = _Query(merchant, merchant.other, biz)
    if "start_ts" in biz:
        # What a filter does to the cursor is unknown, so it is refused.
        check_that("start_ts", not biz.keys() & _OTHER.keys() - _CURSOR.keys())
        return query.by_cursor()
    types = biz.get("types")
    check_that("types", set(types or ()) <= {OUTBOUND, RETURN, INBOUND})
    site = biz.get("wms_co_id") or (merchant.main_site if behaviour.site_omitted == "main" else None)
    statuses = _STATUSES if behaviour.archive_filter_refused else (*_STATUSES, "Archive")
    found = query.select(statuses, merchant.server.limits.ids)
    return query.page([d for d in found if (not types or d.type in types) and site in (None, d.wms_co_id)])


def query_purchase_returns(merchant: Merchant, biz: Json) -> Json:
    check_shape(biz, _PURCHASE_RETURN)
    query = _Query(merchant, merchant.purchase_returns, biz)
    statuses = (*_STATUSES, "Creating", "Archive")
    return query.page(list(query.select(statuses, merchant.server.limits.purchase_return_ids)))


class _Query:
    def __init__(self, merchant: Merchant, register: Register, biz: Json) -> None:
        self._merchant = merchant
        self._register = register
        self._biz = biz
        self._behaviour = merchant.server.behaviour
        self._limits = merchant.server.limits
        self._index: int = biz.get("page_index", 1)
        self._size_asked: int = biz.get("page_size", 30)
        self._size = min(self._size_asked, self._limits.page_size or self._size_asked)
        check_that("page_index", self._index > 0)
        is_cut = self._size < self._size_asked
        check_that("page_size", self._size > 0 and not (is_cut and self._behaviour.oversized_page == "refuse"))

    def by_cursor(self) -> Json:
        lowest = self._biz["start_ts"] + (not self._behaviour.cursor_inclusive)
        return self._reply(self._visible(self._register.from_version(lowest)), {"has_next": False})

    def page(self, documents: list[Document]) -> Json:
        pages = -(-len(documents) // self._size_asked)
        counts = {"data_count": len(documents), "page_count": pages, "has_next": self._index < pages}
        return self._reply(documents, counts)

    def select(self, statuses: tuple[str, ...], most_io_ids: int | None) -> Iterator[Document]:
        biz, register = self._biz, self._register
        check_that("status", biz.get("status", "Confirmed") in statuses)
        check_that("date_type", biz.get("date_type", 0) in (0, 2))
        io_ids, so_ids = biz.get("io_ids", []), biz.get("so_ids", [])
        check_size("io_ids", io_ids, most_io_ids)
        check_size("so_ids", so_ids, self._limits.ids)
        check_that("io_ids", all(str(io_id).isdecimal() for io_id in io_ids))
        named = None
        if io_ids:
            by_id = (register.by_id.get(io_id) for io_id in set(map(int, io_ids)))
            named = [d for d in by_id if d and (not so_ids or d.so_id in so_ids)]
        elif so_ids:
            named = [d for so_id in set(so_ids) for d in register.by_so_id.get(so_id, [])]
        if named is not None:
            named.sort(key=attrgetter("modified", "io_id"))
        has_window = "modified_begin" in biz or "modified_end" in biz
        if named is None or has_window or (self._behaviour.io_ids_need_window and not so_ids):
            named = self._in_window(named)
        if self._behaviour.window_order == "io_id":
            named.sort(key=attrgetter("io_id"))
        elif self._behaviour.window_order == "modified_desc":
            named.reverse()
        return self._visible(named)

    def _in_window(self, among: list[Document] | None) -> list[Document]:
        # These texts are invented.
        try:
            first, last = (parse_wall_text(self._biz[end]) for end in ("modified_begin", "modified_end"))
        except KeyError, ValueError:
            raise self._bad_window("起止时间必须同时存在且格式正确，或者提供单号") from None
        if first > last or exceeds((last - first) / timedelta(days=1), self._limits.window_days):
            raise self._bad_window("时间间隔不能超过七天，且起始时间不能晚于结束时间")
        opening, closing = self._behaviour.window_ends[0], self._behaviour.window_ends[1]
        first, last = first + _SECOND * (opening == "("), last - _SECOND * (closing == ")")
        by_io_date = self._biz.get("date_type") == 2
        if among is None:
            if not by_io_date:
                return self._register.timeline.between(first, last)
            among = sorted(self._register.by_id.values(), key=attrgetter("modified"))
        return [d for d in among if first <= (d.io_date if by_io_date else d.modified) <= last]

    def _bad_window(self, message: str) -> Refusal:
        code = self._behaviour.bad_window
        return Refusal(HTTP_400 if code == "http_400" else code, message)

    def _visible(self, documents: Iterable[Document]) -> Iterator[Document]:
        now = self._merchant.server.clock()
        status = self._biz.get("status", "Confirmed" if self._behaviour.status_omitted == "confirmed" else None)
        return (d for d in documents if d.visible_from <= now and status in (None, d.status))

    def _reply(self, documents: Iterable[Document], counts: Json) -> Json:
        start = (self._index - 1) * self._size
        rows = [row(self._merchant, d) for d in islice(documents, start, start + self._size)]
        page = {"page_index": self._index, "page_size": self._size_asked, **counts}
        if rows or self._behaviour.empty_page != "absent":
            page["datas"] = rows if rows or self._behaviour.empty_page == "list" else None
        return {"data": page} if self._behaviour.envelope == "data" else page


def query_sites(merchant: Merchant, biz: Json) -> Json:
    """All on one page: no sample merchant has more sites than a page holds."""
    sites = [
        {"wms_co_id": site, "co_id": merchant.main_site, "name": name, "is_main": site == merchant.main_site}
        for site, name in merchant.sites.items()
    ]
    return {"data": {"datas": sites if biz.get("page_index", 1) == 1 else [], "has_next": False}}


def query_suppliers(merchant: Merchant, biz: Json) -> Json:
    """By id only."""
    check_shape(biz, _PAGING | {"supplier_ids": [int]})
    check_size("supplier_ids", ids := biz.get("supplier_ids", []), merchant.server.limits.ids)
    suppliers = [
        {"supplier_id": one, "supplier_code": merchant.supplier_codes[one] or None, "name": merchant.suppliers[one]}
        for one in ids
        if one in merchant.suppliers
    ]
    return {"data": {"datas": suppliers, "has_next": False}}


def query_stock(merchant: Merchant, biz: Json) -> Json:
    """By SKU only. Without a site, the totals over all."""
    check_shape(biz, _PAGING | {"sku_ids": str, "wms_co_id": int})
    check_size("sku_ids", skus := biz.get("sku_ids", "").split(","), 100)
    check_that("page_size", 0 < biz.get("page_size", 0) <= 100)
    sites = [biz["wms_co_id"]] if biz.get("wms_co_id") else merchant.sites
    rows = [
        {"sku_id": sku}
        | {field: sum(merchant.stock[sku, site, category] for site in sites) for category, field in _STOCK.items()}
        for sku in skus
        if sku in merchant.skus
    ]
    return {"data": {"inventorys": rows[: biz["page_size"]], "has_next": len(rows) > biz["page_size"]}}
