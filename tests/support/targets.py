"""One way to drive a strategy into either system of record, so that a test runs against both."""

import pytest

from qsyncd.sandbox import Line
from tests.support.processes import until
from tests.support.scripts import named
from tests.support.truth import MATERIAL, OUTBOUND, SALES_RETURN


class Flow:
    def __init__(self, site, name):
        self.site, self.simulator, self.connection = site, getattr(site, name), site.connections[name]

    async def first_write(self):
        """Returns just after the next create has reached the target."""
        before = len(named(self.simulator, self.creates))
        await until(lambda: len(named(self.simulator, self.creates)) > before, seconds=3600, every=0.5)


class IntoKingdee(Flow):
    strategy, creates = "other_outbound", "Save BatchSave"

    def add(self, *skus, **keys):
        return self.site.jushuitan.add_document([Line(sku, 2) for sku in skus or ("CUP-RED", "0017")], **keys)

    def edit(self, number, **change):
        self.site.jushuitan.edit(number, **change)

    def void(self, number):
        self.site.jushuitan.void(number)

    def remove_from_target(self):
        self.simulator.delete(OUTBOUND, self.simulator.bills(OUTBOUND)[-1]["id"])


class IntoJushuitan(Flow):
    strategy, creates = "sales_returns", "upload"

    def add(self, *skus, **keys):
        lines = [Line(MATERIAL[sku], 2) for sku in skus or ("CUP-RED", "0017")]
        return self.site.kingdee.add_bill(SALES_RETURN, lines, warehouse="CK001", customer="CUST0001", **keys)

    def edit(self, number, **change):
        self.site.kingdee.edit(SALES_RETURN, number, **change)

    def void(self, number):
        self.site.kingdee.void(SALES_RETURN, number)

    def remove_from_target(self):
        self.simulator.void(self.simulator.uploads()[-1]["io_id"])


async def kingdee(site, **keys):
    site.kingdee.behaviour.repeated_number = "accept"
    await site.use(IntoKingdee.strategy, **keys)
    return IntoKingdee(site, "kingdee")


async def jushuitan(site, **keys):
    await site.use(IntoJushuitan.strategy, **keys)
    return IntoJushuitan(site, "jushuitan")


both_targets = pytest.mark.parametrize("target", [kingdee, jushuitan])
