"""What outbound bills need, beside what Kingdee has on hand."""

from collections.abc import Sequence
from decimal import Decimal

import structlog

from qsyncd import clock
from qsyncd.codec import Json, to_decimal
from qsyncd.connectors.kingdee.client import Kingdee
from qsyncd.connectors.kingdee.content import flatten
from qsyncd.connectors.kingdee.lists import USABLE, matching, usable
from qsyncd.connectors.kingdee.query import Form, among
from qsyncd.connectors.kingdee.spec import Write
from qsyncd.connectors.targets import Movement, Need, Stock
from qsyncd.errors import Blocked
from qsyncd.language import phrase

log = structlog.get_logger()

MATERIAL, WAREHOUSE, LOT, STATUS = "FMaterialId.FNumber", "FStockId.FNumber", "FLot.FNumber", "FStockStatusId.FNumber"
BASE_UNIT, UNIT = "FBaseUnitId.FNumber", "FUnitID.FNumber"
ORG, USE_ORG = "FStockOrgId.FNumber", "FUseOrgId.FNumber"
RATIO = ("FCurrentUnitId.FNumber", "FDestUnitId.FNumber", "FConvertNumerator", "FConvertDenominator")
REMEMBERED = 60


class KingdeeStock:
    """Where it cannot tell, it holds nothing back: Kingdee makes its own check when the bill is approved."""

    def __init__(self, kingdee: Kingdee, spec: Write) -> None:
        self._spec = spec
        self._warehouses = Form(kingdee, "BD_STOCK", "", [])
        self._materials = Form(kingdee, "BD_MATERIAL", "", [])
        self._inventory = Form(kingdee, "STK_Inventory", "", [LOT, STATUS, BASE_UNIT])
        self._conversions = Form(kingdee, "BD_MATERIALUNITCONVERT", "", [])
        self._strict: dict[str, bool] = {}
        self._strict_until = 0.0
        self._warned = False

    async def read(self, payloads: Sequence[Json]) -> Stock:
        bills = [self._outbound_lines(payload) for payload in payloads]
        try:
            return await self._read(bills)
        except Blocked as error:
            if not self._warned:
                log.warning("stock is not checked", reason=str(error))
            self._warned = True
            return Stock([[] for _ in bills], {})

    async def readable(self) -> bool:
        """Raises Blocked if it may not be read, and is false if it looks empty."""
        await self._warehouses.shows_anything("FStockId", ["FAllowMinusQty"])
        return await self._inventory.shows_anything("FID", ["FBaseQty"])

    def _outbound_lines(self, payload: Json) -> list[Json]:
        header = flatten(payload)
        keys = (MATERIAL, WAREHOUSE, LOT, STATUS, UNIT, ORG, self._spec.quantity)
        lines = [] if header.get("fstockdirect") == "RETURN" else map(flatten, payload[self._spec.entry])
        return [{key: str(line.get(key.lower(), header.get(key.lower(), ""))) for key in keys} for line in lines]

    async def _read(self, bills: list[list[Json]]) -> Stock:
        strict = await self._forbidding_negative({line[WAREHOUSE] for lines in bills for line in lines})
        checked = [line for lines in bills for line in lines if line[WAREHOUSE] in strict]
        materials = {line[MATERIAL] for line in checked}
        keys = [MATERIAL, WAREHOUSE, LOT, STATUS, BASE_UNIT, "FBaseQty"]
        rows = await matching(self._inventory, "FID", keys, MATERIAL, materials, among(WAREHOUSE, sorted(strict)))
        # No stock of anything is how lost permission looks.
        if materials and not rows and not await self._inventory.shows_anything("FID"):
            raise Blocked("STK_Inventory shows no stock of anything")
        held: dict[tuple[str, str], list[Json]] = {}
        for row in rows:
            held.setdefault((row[MATERIAL], row[WAREHOUSE]), []).append(row)
        units = await self._base_units(materials, rows, {line[ORG] for line in checked})
        factors = await self._factors(
            {one[MATERIAL] for one in checked if units.get(one[MATERIAL], one[UNIT]) != one[UNIT]}
        )
        stock = Stock([], {})

        def need(line: Json) -> Need | None:
            place = material, warehouse, lot, _ = line[MATERIAL], line[WAREHOUSE], line[LOT], line[STATUS]
            unit = units.get(material, "")
            factor = 1 if unit == line[UNIT] else factors.get((material, line[UNIT], unit))
            if warehouse not in strict or not unit or not factor:
                return None
            alike = [row for row in held.get((material, warehouse), []) if _same_kind(row, line)]
            stock.on_hand[place] = sum((to_decimal(row["FBaseQty"] or 0) for row in alike), Decimal(0))
            name = phrase(t"{material}, lot {lot}, in {warehouse}") if lot else phrase(t"{material} in {warehouse}")
            return Need(place, to_decimal(line[self._spec.quantity]) * factor, name, unit)

        stock.needs += [[need(line) for line in lines] for lines in bills]
        return stock

    async def _base_units(self, materials: set[str], inventory: list[Json], orgs: set[str]) -> dict[str, str]:
        """A material that these organizations cannot use has none, and is left for Kingdee to refuse by name."""
        units = {row[MATERIAL]: row[BASE_UNIT] for row in inventory if row.get(BASE_UNIT)}
        keys = ["FNumber", BASE_UNIT, USE_ORG, *USABLE]
        rows = await matching(self._materials, "FMATERIALID", keys, "FNumber", materials - units.keys())
        return units | {row["FNumber"]: row[BASE_UNIT] for row in rows if usable(row) and row[USE_ORG] in orgs}

    async def _forbidding_negative(self, warehouses: set[str]) -> set[str]:
        if clock.steady() >= self._strict_until:
            self._strict, self._strict_until = {}, clock.steady() + REMEMBERED
        known = self._strict
        if unknown := warehouses - known.keys():
            rows = await matching(self._warehouses, "FStockId", ["FNumber", "FAllowMinusQty"], "FNumber", unknown)
            forbids = {row["FNumber"]: str(row["FAllowMinusQty"]).lower() in ("false", "0") for row in rows}
            known |= dict.fromkeys(unknown, False) | forbids
        return {warehouse for warehouse in warehouses if known[warehouse]}

    async def _factors(self, materials: set[str]) -> dict[tuple[str, str, str], Decimal]:
        rows = await matching(self._conversions, "FUNITCONVERTRATEID", [MATERIAL, *RATIO], MATERIAL, materials)
        ratios = [(row[MATERIAL], *(row[key] for key in RATIO)) for row in rows]
        return {(item, unit, base): to_decimal(up) / to_decimal(down) for item, unit, base, up, down in ratios if down}


async def on_hand(kingdee: Kingdee, materials: Sequence[str], warehouses: Sequence[str]) -> list[Movement]:
    """In base units, with a row for each location, lot and status."""
    inventory, keys = Form(kingdee, "STK_Inventory", "", [BASE_UNIT]), [MATERIAL, WAREHOUSE, BASE_UNIT, "FBaseQty"]
    rows = await matching(inventory, "FID", keys, MATERIAL, materials, among(WAREHOUSE, warehouses))
    return [
        Movement(row[MATERIAL], row[WAREHOUSE], row.get(BASE_UNIT) or "", to_decimal(row["FBaseQty"] or 0))
        for row in rows
    ]


def _same_kind(row: Json, line: Json) -> bool:
    """Locations are not told apart, and a lot or status that either side lacks matches any."""
    return all(
        not row.get(key) or not line[key] or row[key].casefold() == line[key].casefold() for key in (LOT, STATUS)
    )
