"""The other in/outbound upload, and the call that changes a document's status."""

from decimal import Decimal

from qsyncd.sandbox.jushuitan.documents import (
    CATEGORIES,
    INBOUND,
    OUTBOUND,
    RETURN,
    Document,
    Item,
    Merchant,
)
from qsyncd.sandbox.jushuitan.schema import NUMBER, Shape, check_shape, check_size, check_that, require
from qsyncd.sandbox.server import Refusal
from qsyncd.sandbox.wire import Json

_ITEM: dict[str, Shape] = {
    "qty": int,
    "sku_sns": [str],
    **dict.fromkeys(("sku_id", "batch_id", "produced_date", "expiration_date", "remark"), str),
    **dict.fromkeys(("cost_price", "sale_price", "supplier_id"), NUMBER),
}
_UPLOAD: dict[str, Shape] = {
    "items": [_ITEM],
    "labels": [str],
    **dict.fromkeys(("type", "external_id", "remark", "drp_co_name", "lock_wh_name", "l_id", "lc_id"), str),
    **dict.fromkeys(("is_return", "is_confirm", "excute_confirming"), bool),
    **dict.fromkeys(("wms_co_id", "warehouse", "lock_wh_id"), int),
}
_STATUS_CHANGE: dict[str, Shape] = {"io_ids": [str], "so_ids": [str], "wms_co_id": int, "operate_type": str}
_UNCONFIRMED = ("WaitConfirm", "Confirming")
# By operate_type: the statuses that it starts from, and the one it gives. Voiding gives one of two.
_TRANSITIONS = {
    "1": (("WaitConfirm",), "Confirming"),
    "2": (("Confirming",), "WaitConfirm"),
    "3": ((*_UNCONFIRMED, "Confirmed"), None),
    "4": (_UNCONFIRMED, "Confirmed"),
}


def upload(merchant: Merchant, biz: Json) -> Json:
    behaviour = merchant.server.behaviour
    _check_upload(merchant, biz)
    items = _items(merchant, biz["items"])
    earlier = next(iter(merchant.other.by_so_id.get(biz["external_id"], [])), None)
    policy = behaviour.repeated_external_id
    if earlier is None or policy == "create":
        kind = OUTBOUND if biz["type"] == "out" else RETURN if biz.get("is_return", True) else INBOUND
        site = biz.get("wms_co_id") or merchant.main_site
        document = merchant.create(kind, site, biz.get("warehouse", 1), items, None)
        merchant.name(document, biz["external_id"])
        document.uploaded = True
        document.visible_from = merchant.server.clock() + behaviour.upload_visible_after
    elif policy == "return_first":
        return _receipt(earlier)
    elif policy == "overwrite" and earlier.status in _UNCONFIRMED:
        document = earlier
        document.items = items
        merchant.touch(document)
    else:
        raise Refusal(130, f"外部单号[{earlier.so_id}]已存在")  # invented text
    document.remark, document.reason = biz.get("remark", ""), biz.get("drp_co_name", "")
    document.labels = biz.get("labels", [])
    if biz["is_confirm"]:
        _confirm_upload(merchant, document)
    elif biz.get("excute_confirming"):
        merchant.set_status(document, "Confirming")
    return _receipt(document)


def change_status(merchant: Merchant, biz: Json) -> Json:
    check_shape(biz, _STATUS_CHANGE)
    operation = biz.get("operate_type", "3")
    check_that("operate_type", operation in _TRANSITIONS)
    starts, status = _TRANSITIONS[operation]
    for document in _named(merchant, biz):
        if document.status not in starts:
            raise Refusal(130, f"单据[{document.io_id}]当前状态不允许此操作")  # invented text
        if status == "Confirmed" and merchant.lacks_stock(document):
            raise _short_of_stock()
        if status:
            merchant.set_status(document, status)
        else:
            merchant.void(document)
    return {"issuccess": True}


def _named(merchant: Merchant, biz: Json) -> list[Document]:
    names = biz.get("io_ids") or biz.get("so_ids")
    if not names:
        raise Refusal(130, "传输数据不能为空")
    check_size("io_ids", names, merchant.server.limits.status_change_ids)
    register, site = merchant.other, biz.get("wms_co_id") or merchant.main_site
    if biz.get("io_ids"):
        found = [register.by_id.get(int(name)) for name in names if name.isdecimal()]
    else:
        found = [document for name in names for document in register.by_so_id.get(name, [])]
    if documents := [document for document in found if document and document.wms_co_id == site]:
        return documents
    raise Refusal(130, "没有相应的单据")


def _check_upload(merchant: Merchant, biz: Json) -> None:
    limits = merchant.server.limits
    check_shape(biz, _UPLOAD)
    require(biz, "type", "external_id", "is_confirm", "items")
    check_that("type", biz["type"] in ("in", "out"))
    check_that("warehouse", biz.get("warehouse", 1) in CATEGORIES)
    check_size("external_id", biz["external_id"], limits.external_id_length)
    check_size("remark", biz.get("remark", ""), limits.remark_length)
    check_size("labels", ",".join(biz.get("labels", [])), limits.labels_length)
    check_size("items", biz["items"], limits.upload_lines)
    for item in biz["items"]:
        require(item, "sku_id", "qty")
        check_that("items.qty", item["qty"] > 0)
        check_that("items.cost_price", 0 <= item.get("cost_price", 0) <= 99999999)
        check_size("items.remark", item.get("remark", ""), limits.line_remark_length)
    if not biz["items"]:
        raise Refusal(130, "传输数据不能为空")
    if merchant.server.behaviour.bin_level_stock:
        raise Refusal(130, "已经开通了精细仓位库存管理，当前功能禁用，请使用手持模块进行相应操作")
    if (biz.get("wms_co_id") or merchant.main_site) not in merchant.sites:
        raise Refusal(170, "公司绑定验证失败")


def _items(merchant: Merchant, lines: list[Json]) -> list[Item]:
    policy = merchant.server.behaviour.repeated_sku
    items: dict[object, Item] = {}
    for position, line in enumerate(lines):
        code, lot = line["sku_id"], line.get("batch_id")
        if code not in merchant.skus:
            raise Refusal(130, f"选择的商品编码[{code}]在商品资料库中不存在")
        key = position if policy == "keep" else (code, lot)
        if key not in items:
            price = round(Decimal(line.get("cost_price", merchant.skus[code].cost_price)), 4)
            items[key] = Item(next(merchant.line_ids), code, 0, price, remark=line.get("remark", ""))
        elif policy == "refuse":
            raise Refusal(130, f"商品编码[{code}]重复")  # invented text
        items[key].qty += line["qty"]
        if lot:
            items[key].lots[lot] = items[key].qty
    return list(items.values())


def _confirm_upload(merchant: Merchant, document: Document) -> None:
    behaviour = merchant.server.behaviour
    if behaviour.unconfirmed_next_uploads > 0:
        behaviour.unconfirmed_next_uploads -= 1
        raise _short_of_stock()
    if merchant.lacks_stock(document):
        if not behaviour.short_stock_leaves_draft:
            merchant.remove(document)
        raise _short_of_stock()
    if behaviour.is_confirm_works:
        merchant.set_status(document, "Confirmed")


def _short_of_stock() -> Refusal:
    return Refusal(130, "通用暂存位中不存在商品；不允许移出或移入负数")


def _receipt(document: Document) -> Json:
    return {"msg": "", "data": {"data": {"external_id": document.so_id, "io_id": document.io_id}}}
