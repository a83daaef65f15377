"""The sample retailer's master data and opening stock, and the mapping tables that tie them together."""

from qsyncd.sandbox.box import Sandbox
from qsyncd.sandbox.kingdee.master_forms import AVAILABLE
from qsyncd.sandbox.retailer import catalogue
from qsyncd.sandbox.retailer.catalogue import (
    BOX,
    BOX_SIZE,
    BOXED,
    CUSTOMERS,
    LOTS,
    PIECE,
    PRODUCTS,
    SUPPLIERS,
    WAREHOUSES,
)

_SYSTEMS = ("jushuitan", "wangdiantong")
_AMPLE = 1_000_000


def set_up(box: Sandbox) -> None:
    _set_up_kingdee(box)
    _set_up_shops(box)


def mappings() -> dict[str, list[dict[str, str]]]:
    return {
        "items": [
            {"system": system, "code": product.code, "kingdee": product.material, "unit": PIECE}
            for system in _SYSTEMS
            for product in PRODUCTS
        ],
        "warehouses": [
            {
                "system": system,
                "code": f"{store.site}/{store.category}" if system == "jushuitan" else store.wangdiantong,
                "kingdee": store.kingdee,
                "org": store.org,
                "department": store.department,
                "cost_item": store.cost_item,
                "location": store.location,
                "stock_status": store.stock_status,
            }
            for system in _SYSTEMS
            for store in WAREHOUSES
        ],
        **{
            table: [{"system": "jushuitan", "code": str(p.code), "kingdee": p.kingdee} for p in partners]
            for table, partners in (("suppliers", SUPPLIERS), ("customers", CUSTOMERS))
        },
        "units": [{"item": product.material, "unit": BOX, "factor": str(BOX_SIZE)} for product in BOXED],
    }


def _set_up_kingdee(box: Sandbox) -> None:
    kingdee = box.kingdee
    for add, named in (
        (kingdee.add_org, catalogue.ORGS),
        (kingdee.add_unit, {PIECE: "个", BOX: "箱"}),
        (kingdee.add_cost_item, catalogue.COST_ITEMS),
        (kingdee.add_stock_status, {catalogue.DEFECTIVE: "不良品"}),
        (kingdee.add_department, catalogue.DEPARTMENTS),
        (kingdee.add_supplier, {partner.kingdee: partner.name for partner in SUPPLIERS}),
        (kingdee.add_customer, {partner.kingdee: partner.name for partner in CUSTOMERS}),
        (kingdee.add_material, dict([catalogue.SERVICE, catalogue.KIT])),
    ):
        for number, name in named.items():
            add(number, name)
    for product in PRODUCTS:
        units = {BOX: BOX_SIZE} if product.boxed else None
        kingdee.add_material(product.material, product.name, units=units, lot_managed=product.lot_managed)
    for store in WAREHOUSES:
        locations = [store.location] if store.location else []
        kingdee.add_warehouse(store.kingdee, store.name, org=store.org, locations=locations)
        for status in filter(None, (AVAILABLE, store.stock_status)):
            for product in PRODUCTS:
                for lot in LOTS if product.lot_managed else [""]:
                    kingdee.add_stock(
                        product.material,
                        store.kingdee,
                        _AMPLE,
                        lot=lot,
                        location=store.location,
                        status=status,
                    )


def _set_up_shops(box: Sandbox) -> None:
    jushuitan = box.jushuitan
    for site, name in catalogue.SITES.items():
        jushuitan.add_site(site, name)
    for supplier in SUPPLIERS:
        jushuitan.add_supplier(supplier.code, supplier.name)
    for product in PRODUCTS:
        jushuitan.add_sku(product.code, product.name, cost_price=product.cost)
        box.wangdiantong.add_goods(product.code, product.name)
        for store in WAREHOUSES:
            # As much as Kingdee has, over its lots and statuses.
            heaps = (len(LOTS) if product.lot_managed else 1) * (2 if store.stock_status else 1)
            jushuitan.add_stock(product.code, heaps * _AMPLE, site=store.site, category=store.category)
