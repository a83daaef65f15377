"""Things that go wrong in an ordinary week, each of which needs a bookkeeper."""

import asyncio
from datetime import timedelta
from decimal import Decimal

from qsyncd.sandbox.box import Sandbox
from qsyncd.sandbox.line import Line
from qsyncd.sandbox.retailer.catalogue import PRODUCTS, WAREHOUSES

NEW_PRODUCT = ("SKU-88", "01.0088", "景德镇手绘盖碗")
NEW_SUPPLIER = (304, "VEN00004", "德化白瓷工坊")
CLOSED_DAYS_AGO = 8


class Mishaps:
    """Sets them up when created."""

    def __init__(self, box: Sandbox) -> None:
        self._box, self._store = box, WAREHOUSES[0]
        self._launch_a_product()
        self._return_to_a_new_supplier()
        box.kingdee.close_period(self._store.org, (box.kingdee.moment() - timedelta(CLOSED_DAYS_AGO)).date())
        for product in PRODUCTS[5:7]:
            self._outbound([Line(product.code, 6)], days_ago=CLOSED_DAYS_AGO)
        self._edited = self._outbound([Line(PRODUCTS[0].code, 12), Line(PRODUCTS[8].code, 2)], days_ago=1)

    def mappings(self) -> dict[str, list[dict[str, str]]]:
        """The new product has been mapped for one shop, and forgotten for the other."""
        code, material, name = NEW_PRODUCT
        return {"items": [{"system": "wangdiantong", "code": code, "kingdee": material, "unit": "Pcs", "name": name}]}

    async def edit_once_posted(self) -> None:
        def posted() -> bool:
            bills = self._box.kingdee.bills("STK_MisDelivery")
            return any(bill["number"] == f"JST-{self._edited}" and bill["status"] == "C" for bill in bills)

        while not posted():  # noqa: ASYNC110 (the simulator announces nothing)
            await asyncio.sleep(0.25)
        self._box.jushuitan.edit(self._edited, qty={0: 10})

    def _launch_a_product(self) -> None:
        code, material, name = NEW_PRODUCT
        self._box.jushuitan.add_sku(code, name)
        self._box.kingdee.add_material(material, name)
        self._box.kingdee.add_stock(material, self._store.kingdee, 500)
        for days_ago in (3, 3, 2, 2, 1, 1, 1):
            self._outbound([Line(PRODUCTS[days_ago].code, 4), Line(code, 2 * days_ago)], days_ago)

    def _return_to_a_new_supplier(self) -> None:
        code, number, name = NEW_SUPPLIER
        self._box.jushuitan.add_supplier(code, name)
        self._box.kingdee.add_supplier(number, name)
        self._box.jushuitan.add_purchase_return(
            [Line(PRODUCTS[23].code, 5, price=Decimal("23.10"))],
            supplier=code,
            site=self._store.site,
            category=self._store.category,
            remark=f"来货破损，退{name}（金蝶编码 {number}）",
            at=self._box.kingdee.moment() - timedelta(2),
        )

    def _outbound(self, lines: list[Line], days_ago: int) -> int:
        at = self._box.kingdee.moment() - timedelta(days_ago)
        return self._box.jushuitan.add_document(lines, site=self._store.site, category=self._store.category, at=at)
