"""One shop's stock beside the books', by mapped item and warehouse, in the shop's pieces."""

from collections import defaultdict
from decimal import Decimal
from itertools import batched
from typing import Any

from qsyncd.codec import Json, to_decimal
from qsyncd.connectors.connection import Connection
from qsyncd.connectors.targets import Books, Movement
from qsyncd.documents import Document, Stage, State
from qsyncd.engine.posting.plan import make_plan
from qsyncd.engine.strategy import Strategy
from qsyncd.engine.walk import OnStep
from qsyncd.language import phrase
from qsyncd.store import Store
from qsyncd.store.mappings import Cells

MATERIALS_AT_ONCE = 100
DOCUMENTS_AT_ONCE = 200

type Place = tuple[str, str]
"""A material and a warehouse, by the books' codes: several of the shop's can map to one."""


class StockTake:
    def __init__(self, shop: Connection[Any], books: Connection[Any], store: Store) -> None:
        self.notes: list[Json] = []
        self._shop = shop
        self._books = books
        self._system = shop.gate.name
        self._store = store
        self._on_the_way: dict[str, list[Movement]] = {"to_shop": [], "to_books": []}
        self._unmapped = 0

    async def allow_for(self, strategy: Strategy, target: Books) -> None:
        """Count what the strategy's undelivered documents will still do to the target's stock."""
        movements = self._on_the_way["to_shop" if strategy.target == self._system else "to_books"]
        async for documents in self._store.outbox.undelivered(strategy.name, DOCUMENTS_AT_ONCE):
            for document in documents:
                movements += self._still_to_come(document, strategy, target)

    def _still_to_come(self, document: Document, strategy: Strategy, target: Books) -> list[Movement]:
        # What is in conflict has a bill already, as a rule.
        if document.posted or document.state is State.CONFLICT:
            return []
        done = {part.number for part in document.parts if part.stage is Stage.DONE}
        # Split, so that the good lines of a held document count too.
        plan = make_plan(document, strategy, target, self._store.mappings.find, {}, split=True)
        self._unmapped += bool(plan.faults)
        return [
            one for number, part in plan.parts.items() if number not in done for one in target.movements(part.payload)
        ]

    async def compare(self, on_step: OnStep) -> list[Json]:
        items, warehouses = await self._rows("items"), await self._countable(await self._rows("warehouses"))
        skus: dict[str, list[str]] = defaultdict(list)
        for code, row in items.items():
            skus[row["kingdee"]].append(code)
        places = sorted({row["kingdee"] for row in warehouses.values()})
        totals: dict[Place, dict[str, Decimal]] = defaultdict(lambda: defaultdict(Decimal))
        unconverted: set[str] = set()

        def add_shops(column: str, movements: list[Movement]) -> None:
            for one in movements:
                if one.item in items and one.warehouse in warehouses:
                    row = items[one.item]
                    add(column, row["kingdee"], warehouses[one.warehouse]["kingdee"], row.get("unit", ""), one.quantity)

        def add_books(column: str, movements: list[Movement]) -> None:
            for one in movements:
                if one.item in skus and one.warehouse in places:
                    add(column, one.item, one.warehouse, one.unit, one.quantity)

        def add(column: str, material: str, warehouse: str, unit: str, quantity: Decimal) -> None:
            if (factor := self._factor(material, unit, items[skus[material][0]].get("unit", ""))) is None:
                unconverted.add(material)
            else:
                totals[material, warehouse][column] += quantity * factor

        for done, materials in enumerate(batched(skus, MATERIALS_AT_ONCE, strict=False) if places else (), 1):
            codes = [code for material in materials for code in skus[material]]
            add_shops("shop", await self._shop.on_hand(codes, [*warehouses]) or [])
            add_books("books", await self._books.on_hand(materials, places) or [])
            await on_step(min(done * MATERIALS_AT_ONCE, len(skus)), len(skus))
        add_shops("to_shop", self._on_the_way["to_shop"])
        add_books("to_books", self._on_the_way["to_books"])
        if unconverted:
            self._note(phrase(t"Left out, for want of a row in the units table: {', '.join(sorted(unconverted))}."))
        if self._unmapped:
            self._note(phrase(t"Held documents with lines that cannot be allowed for: {self._unmapped}."))
        return [
            {"system": self._system, "item": material, "codes": " ".join(skus[material]), "warehouse": warehouse}
            | {"unit": items[skus[material][0]].get("unit", "")}
            | {column: own[column] for column in ("shop", "to_shop", "books", "to_books")}
            | {"difference": own["shop"] + own["to_shop"] - own["books"] - own["to_books"]}
            for (material, warehouse), own in sorted(totals.items())
            if any(own.values()) and material not in unconverted
        ]

    async def _rows(self, table: str) -> dict[str, Cells]:
        rows = await self._store.mappings.rows(table)
        return {row["code"]: row for row in rows if row["system"] == self._system and "kingdee" in row}

    async def _countable(self, warehouses: dict[str, Cells]) -> dict[str, Cells]:
        """A warehouse of the books is compared only if the shop can count all of its own that map to it."""
        shops = {code: row for code, row in warehouses.items() if "/" in code}
        blind = {row["kingdee"] for code, row in shops.items() if not self._shop.counts_stock_of(code)}
        if blind:
            self._note(
                phrase(t"Left out, because {self._system} does not tell their stock: {', '.join(sorted(blind))}.")
            )
        return {code: row for code, row in shops.items() if row["kingdee"] not in blind}

    def _factor(self, material: str, unit: str, piece: str) -> Decimal | None:
        """How many pieces one `unit` is."""
        if not unit or not piece or unit == piece:
            return Decimal(1)
        for one, other, power in ((unit, piece, 1), (piece, unit, -1)):
            for row in self._store.mappings.find("units", (("item", material), ("unit", one))):
                if "factor" in row and row.get("of", piece) == other:
                    return to_decimal(row["factor"]) ** power
        return None

    def _note(self, text: Any) -> None:
        self.notes.append({"detail": text, "zh": text.zh})
