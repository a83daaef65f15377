"""A Kingdee connection: the client, and what is asked of the account as a whole."""

from collections.abc import Sequence
from contextlib import suppress

from qsyncd.connectors.findings import Finding
from qsyncd.connectors.kingdee import stock
from qsyncd.connectors.kingdee.client import Kingdee
from qsyncd.connectors.kingdee.codes import Tables, inspect_codes
from qsyncd.connectors.kingdee.query import Form
from qsyncd.connectors.targets import Movement
from qsyncd.errors import Blocked


class KingdeeConnection(Kingdee):
    async def greet(self) -> None:
        # Even a refusal of this form shows that the login works.
        with suppress(Blocked):
            await Form(self, "BD_STOCK", "", []).shows_anything("FStockId")

    async def on_hand(self, items: Sequence[str], warehouses: Sequence[str]) -> list[Movement]:
        return await stock.on_hand(self, items, warehouses)

    async def inspect_codes(self, tables: Tables, org: str | None) -> list[Finding]:
        return await inspect_codes(self, tables, org)
