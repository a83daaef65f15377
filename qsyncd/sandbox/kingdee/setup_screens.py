"""What an administrator sets up in Kingdee: master data, opening stock, fields and periods."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from qsyncd.sandbox.kingdee import master_forms as master
from qsyncd.sandbox.kingdee.books import Record
from qsyncd.sandbox.kingdee.schema import Field, Kind
from qsyncd.sandbox.kingdee.server import KingdeeServer
from qsyncd.sandbox.kingdee.stock import adjust_stock
from qsyncd.sandbox.line import Number

type Orgs = Iterable[str] | None  # None is every organization added so far


class SetupScreens(KingdeeServer):
    def add_org(self, number: str, name: str = "") -> None:
        self._books.add_master(master.ORG, number, name)

    def add_unit(self, number: str, name: str = "") -> None:
        self._books.add_master(master.UNIT, number, name, precision=10)

    def add_cost_item(self, number: str, name: str = "") -> None:
        self._books.add_master(master.COST_ITEM, number, name)

    def add_stock_status(self, number: str, name: str = "") -> None:
        self._books.add_master(master.STOCK_STATUS, number, name)

    def add_bill_type(self, number: str, name: str = "") -> None:
        self._books.add_bill_type(number, name)

    def add_supplier(self, number: str, name: str = "", *, orgs: Orgs = None) -> None:
        self._allocate(master.SUPPLIER, number, name, orgs, modified=self.moment())

    def add_customer(self, number: str, name: str = "", *, orgs: Orgs = None) -> None:
        self._allocate(master.CUSTOMER, number, name, orgs)

    def add_department(self, number: str, name: str = "", *, orgs: Orgs = None) -> None:
        self._allocate(master.DEPARTMENT, number, name, orgs)

    def add_material(
        self,
        number: str,
        name: str = "",
        *,
        unit: str = "Pcs",
        units: Mapping[str, Number] | None = None,
        default_unit: str = "",
        lot_managed: bool = False,
        barcode: str = "",
        orgs: Orgs = None,
        at: datetime | None = None,
    ) -> None:
        """`units` says how many of the base `unit` each other unit holds. New units are created."""
        books = self._books
        factors = {unit: Decimal(1)} | {code: Decimal(factor) for code, factor in (units or {}).items()}
        for code, factor in factors.items():
            books.factors[number, code] = factor
            if not books.table(master.UNIT).numbered(code):
                self.add_unit(code)
        base = self._find(master.UNIT, unit)
        materials = self._allocate(
            master.MATERIAL,
            number,
            name,
            orgs,
            unit=base,
            store_unit=self._find(master.UNIT, default_unit or unit),
            store_numerator=factors[default_unit or unit],
            store_denominator=Decimal(1),
            lot_managed=lot_managed,
            barcode=barcode,
            modified=self.moment(at),
        )
        for material in materials:
            for code in units or {}:
                ratio = {"numerator": factors[code], "denominator": Decimal(1), "type": "0"}
                ends = {"unit": self._find(master.UNIT, code), "base_unit": base}
                org = material.values["org"]
                books.add_master(master.CONVERSION, "", "", org=org, material=material, **ends, **ratio)

    def add_warehouse(
        self,
        number: str,
        name: str = "",
        *,
        org: str,
        locations: Iterable[str] = (),
        dimension: str = "FF100001",
        allow_negative: bool = False,
    ) -> None:
        books, key = self._books, dimension.lower()
        places = []
        for code in locations:
            field = master.reference(dimension, key, "仓位", master.LOCATION_VALUE)
            books.table(master.LOCATION).form.header.add([field])
            value = {key: books.add_master(master.LOCATION_VALUE, code)}
            places.append(books.add_master(master.LOCATION, code, code, dimension=key, **value))
        settings = {"locations": places, "has_locations": bool(places), "allow_negative": allow_negative}
        self._allocate(master.WAREHOUSE, number, name, [org], **settings)

    def disable(self, form: str, number: str, *, disabled: bool = True) -> None:
        self._find(form, number)
        for record in self._books.table(form).numbered(number):
            record.values["forbid_status"] = "B" if disabled else "A"

    def add_field(
        self,
        form: str,
        key: str,
        *,
        on_line: bool = False,
        kind: Kind = "text",
        lookup: str = "",
        required: bool = False,
    ) -> None:
        """A customer's own field. With `lookup`, it is a reference to that form."""
        declared = self._books.table(form).form
        entity = declared.entry if on_line and declared.entry else declared.header
        entity.add([Field(key, key, key, "reference" if lookup else kind, lookup, required)])

    def close_period(self, org: str, through: date | None) -> None:
        """Close the organization's stock books up to and including a day. None reopens them."""
        self._books.closed_through[org] = through or date.min

    def add_stock(
        self,
        material: str,
        warehouse: str,
        qty: Number,
        *,
        lot: str = "",
        location: str = "",
        status: str = master.AVAILABLE,
    ) -> None:
        """In base units; a negative quantity takes stock away."""
        store = self._find(master.WAREHOUSE, warehouse)
        locations = {place.values["number"]: place for place in store.values["locations"]}
        place = (
            store,
            self._find(master.MATERIAL, material, store.values["org"]),
            locations[location] if locations else None,
            self._books.lot(lot) if lot else None,
            self._find(master.STOCK_STATUS, status),
        )
        adjust_stock(self._books, place, Decimal(qty))

    def on_hand(self, material: str, warehouse: str, *, lot: str | None = None) -> Decimal:
        wanted = {"material": material, "warehouse": warehouse} | ({"lot": lot} if lot else {})
        rows = (row.values for row in self._books.on_hand.values())
        matching = (r for r in rows if all(r[n] and r[n].values["number"] == c for n, c in wanted.items()))
        return sum((row["base_qty"] for row in matching), Decimal(0))

    def _find(self, form: str, number: str, org: Record | None = None) -> Record:
        for record in self._books.table(form).numbered(number):
            if org is None or record.values["org"] is org:
                return record
        raise LookupError(f"{form} has no {number!r}")

    def _allocate(self, form: str, number: str, name: str, orgs: Orgs, **values: Any) -> list[Record]:
        every_org = self._books.table(master.ORG).from_id()
        users = list(every_org) if orgs is None else [self._find(master.ORG, org) for org in orgs]
        if not users:
            raise LookupError(f"add an organization before {form} {number!r}")
        return [self._books.add_master(form, number, name, org=org, **values) for org in users]
