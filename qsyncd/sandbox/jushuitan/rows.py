"""A document as the two queries return it."""

from datetime import datetime

from qsyncd.sandbox.clock import wall_text
from qsyncd.sandbox.jushuitan.documents import CATEGORIES, PURCHASE_RETURN, Document, Item, Merchant
from qsyncd.sandbox.wire import Json


def row(merchant: Merchant, document: Document) -> Json:
    behaviour = merchant.server.behaviour

    def time_text(moment: datetime) -> str:
        return wall_text(moment) + (".000" if behaviour.times_with_fraction else "")

    is_return = document.type == PURCHASE_RETURN
    shown: Json = {
        "io_id": document.io_id,
        "status": document.status,
        "io_date": time_text(document.io_date),
        "modified": time_text(document.modified),
        "wms_co_id": str(document.wms_co_id) if is_return else document.wms_co_id,
        "wh_id": document.wh_id,
        "warehouse": merchant.sites[document.wms_co_id] + CATEGORIES[document.wh_id],
        "creator_name": "开放平台" if document.uploaded else "仓管员",
        "items": [_item(merchant, document, item) for item in document.items],
    }
    texts = {
        "so_id": document.so_id,
        "remark": document.remark,
        "labels": ",".join(document.labels),
        "f_status": "",
    }
    if is_return:
        shown |= {"seller_id": document.seller_id, "tax_rate": document.tax_rate, "po_id": None}
        texts["seller_name"] = merchant.suppliers.get(document.seller_id or 0, "")
    else:
        shown |= {"type": document.type, "created": time_text(document.created)}
        texts["drop_co_name"] = document.reason
        if behaviour.rows_have_ts:
            shown["ts"] = document.ts
    batches = [
        {"batch_no": lot, "sku_id": item.sku_id, "ioi_id": str(item.ioi_id), "qty": qty}
        for item in document.items
        # A line drawn from several lots cannot say so itself.
        if behaviour.lots_in != "items" or len(item.lots) > 1
        for lot, qty in item.lots.items()
    ]
    return shown | ({"batchs": batches} if batches else {}) | _optional(merchant, texts)


def _item(merchant: Merchant, document: Document, item: Item) -> Json:
    sku = merchant.skus.get(item.sku_id)
    shows_lot = len(item.lots) == 1 and merchant.server.behaviour.lots_in != "batchs"
    lot = next(iter(item.lots)) if shows_lot else ""
    shown: Json = {
        "ioi_id": item.ioi_id,
        "io_id": document.io_id,
        "sku_id": item.sku_id,
        "i_id": item.sku_id,
        "qty": item.qty,
        "cost_price": item.cost_price,
        "cost_amount": item.cost_price * item.qty,
    }
    texts = {"name": sku.name if sku else "", "remark": item.remark}
    if document.type == PURCHASE_RETURN:
        shown["tax_rate"] = item.tax_rate
        texts["batch_no"] = lot
    else:
        texts |= {"batch_id": lot, "unit": sku.unit if sku else ""}
    return shown | _optional(merchant, texts)


def _optional(merchant: Merchant, texts: dict[str, str]) -> Json:
    style = merchant.server.behaviour.unset_text
    unset = "" if style == "empty" else None
    return {name: text or unset for name, text in texts.items() if text or style != "absent"}
