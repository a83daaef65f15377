"""What each target should hold, worked out from the simulators' own books and with none of qsyncd's code."""

from collections import Counter
from decimal import Decimal

from qsyncd.sandbox.retailer.catalogue import BOX, BOX_SIZE, PRODUCTS, SUPPLIERS, WAREHOUSES

OUTBOUND, INBOUND, PURCHASE_RETURN = "STK_MisDelivery", "STK_MISCELLANEOUS", "PUR_MRB"
SALES_RETURN, TRANSFER = "SAL_RETURNSTOCK", "STK_TRANSFEROUT"
FORMS = {"other_outbound": OUTBOUND, "purchase_returns": PURCHASE_RETURN, "other_inbound": INBOUND}

MATERIAL = {product.code: product.material for product in PRODUCTS}
SKU = {material: code for code, material in MATERIAL.items()}
SUPPLIER = {partner.code: partner.kingdee for partner in SUPPLIERS}
STORE = {
    key: store for store in WAREHOUSES for key in ((store.site, store.category), store.wangdiantong, store.kingdee)
}


def expected(site, strategy):
    """By source number: the content of each target document, by target number. Empty if it is not in effect."""
    records, key = {
        "other_outbound": (lambda: [one for one in site.jushuitan.documents() if one["type"] == "其它出库"], "io_id"),
        "purchase_returns": (site.jushuitan.purchase_returns, "io_id"),
        "other_inbound": (site.wangdiantong.stockins, "stockin_no"),
        "sales_returns": (lambda: site.kingdee.bills(SALES_RETURN), "number"),
    }[strategy]
    return {str(record[key]): parts_of(strategy, record) for record in records()}


def parts_of(strategy, record):
    readers = {"other_inbound": _from_wangdiantong, "sales_returns": _from_sales_return}
    return readers.get(strategy, _from_jushuitan)(record)


def actual(site, strategy):
    """(target number, whether it is approved, content) for each document in the target that is not voided."""
    if strategy == "sales_returns":
        return [
            (one["so_id"], one["status"] in ("Confirmed", "Archive"), _uploaded(one))
            for one in site.jushuitan.uploads()
            if one["status"] not in ("Cancelled", "Delete")
        ]
    bills = site.kingdee.bills(FORMS[strategy])
    return [(bill["number"], bill["status"] == "C", _posted(bill)) for bill in bills if bill["cancel_status"] != "B"]


def assert_exact(site, *strategies):
    """Every eligible document is in its target once, approved and equal line by line, and nothing else is."""
    for strategy in strategies or site.strategies:
        if strategy == "transfers":
            assert_mirrored(site, site.table("stock_transfer_out"), site.table("stock_transfer_out_line"))
            continue
        wanted = [
            (number, True, content) for parts in expected(site, strategy).values() for number, content in parts.items()
        ]
        assert sorted(actual(site, strategy), key=lambda one: one[0]) == sorted(wanted, key=lambda one: one[0])


def assert_mirrored(site, headers, lines):
    bills = site.kingdee.bills(TRANSFER)
    assert [
        (row["id"], row["bill_no"], str(row["bill_date"]), row["stock_org"], row["stock_in_org"], row["status"])
        for row in headers
    ] == [
        (bill["id"], bill["number"], str(bill["date"]), bill["org"], bill["to_org"], bill["status"]) for bill in bills
    ]
    assert [
        (
            row["id"],
            row["bill_id"],
            row["material"],
            row["unit"],
            Decimal(row["qty"]),
            row["src_stock"],
            row["dest_stock"],
        )
        for row in lines
    ] == sorted(
        (line["id"], bill["id"], line["material"], line["unit"], line["qty"], line["warehouse"], line["to_warehouse"])
        for bill in bills
        for line in bill["lines"]
    )


def _totals(pairs):
    totals = Counter()
    for key, quantity in pairs:
        totals[key] += quantity
    return dict(totals)


def _lots(item):
    return (item["lots"] or {"": item["qty"]}).items()


def _from_jushuitan(document):
    if document["status"] not in ("Confirmed", "Archive"):
        return {}
    store = STORE[document["wms_co_id"], document["wh_id"]]
    lines = [
        ((MATERIAL.get(item["sku_id"]), store.kingdee, lot), quantity)
        for item in document["items"]
        for lot, quantity in _lots(item)
    ]
    content = document["io_date"].date(), store.org, SUPPLIER.get(document["seller_id"]), _totals(lines)
    return {f"JST-{document['io_id']}": content}


def _from_wangdiantong(order):
    if (order["status"], order["order_type"]) != (80, 6):
        return {}
    store = STORE[order["warehouse_no"]]
    lines = [((MATERIAL.get(one["spec_no"]), store.kingdee, one["batch_no"]), one["qty"]) for one in order["details"]]
    return {f"WDT-{order['stockin_no']}": (order["check_time"].date(), store.org, None, _totals(lines))}


def _from_sales_return(bill):
    if (bill["status"], bill["cancel_status"]) != ("C", "A"):
        return {}
    stores = {}
    for line in bill["lines"]:
        if line["row_type"] not in ("Service", "Parent"):
            pieces = line["qty"] * (BOX_SIZE if line["unit"] == BOX else 1)
            stores.setdefault(STORE[line["warehouse"]], []).append(
                ((SKU.get(line["material"]), line["lot"] or ""), pieces)
            )
    return {
        bill["number"] + (f"-{position}" if position > 1 else ""): (
            "其它退货",
            store.site,
            store.category,
            _totals(lines),
        )
        for position, (store, lines) in enumerate(stores.items(), 1)
    }


def _posted(bill):
    lines = [((line["material"], line["warehouse"], line["lot"] or ""), line["qty"]) for line in bill["lines"]]
    return bill["date"], bill["org"], bill.get("supplier"), _totals(lines)


def _uploaded(document):
    lines = [((item["sku_id"], lot), quantity) for item in document["items"] for lot, quantity in _lots(item)]
    return document["type"], document["wms_co_id"], document["wh_id"], _totals(lines)
