"""What a clerk does with bills in Kingdee. Stock, periods and locks do not stop these."""

import datetime as dt
from collections.abc import Iterable, Mapping
from typing import Any, cast

from qsyncd.sandbox.kingdee import master_forms as master
from qsyncd.sandbox.kingdee.books import Record, Table, Values
from qsyncd.sandbox.kingdee.lifecycle import Lifecycle
from qsyncd.sandbox.kingdee.options import Options
from qsyncd.sandbox.kingdee.save import Saver
from qsyncd.sandbox.kingdee.schema import Entity
from qsyncd.sandbox.kingdee.server import KingdeeServer
from qsyncd.sandbox.line import Line, Number
from qsyncd.sandbox.wire import Json

type Bill = str | int  # a bill's number, or its FID
type At = dt.datetime | None

_ORG_FIELDS = ("org", "pick_org", "sale_org", "require_org", "purchase_org", "to_org", "owner")


class BillScreens(KingdeeServer):
    def add_bill(
        self,
        form: str,
        lines: Iterable[Line],
        *,
        org: str = "100",
        warehouse: str = "",
        status: str = "C",
        at: At = None,
        **header: Any,
    ) -> str:
        """Key in a bill, take it to `status`, and return its number.

        `header` takes the names that `bills` shows, such as number, date, remark, supplier and to_org.
        """
        table = self._books.table(form)
        owned = dict.fromkeys(_ORG_FIELDS, org) | {"owner_type": "BD_OwnerOrg"}
        _check_names(table, header)
        usual = {
            "bill_type": table.form.bill_type,
            "date": self.moment(at).date(),
            "direction": "GENERAL",
            "transfer_type": "InnerOrgTransfer" if header.get("to_org", org) == org else "OverOrgTransfer",
        }
        rows = [self._row(table, line, org, warehouse) for line in lines]
        model = _model(table.form.header, owned | usual | header) | {_entry(table).key: rows}
        bill = self._save(table, model, at)
        steps = Lifecycle(self._books, table, None, at)
        path = {"Z": 0, "A": 0, "B": 1, "C": 2, "D": 3}[status]
        for step in (steps.submit, steps.audit, steps.unaudit)[:path]:
            step(bill)
        bill.values["status"] = status
        return str(bill.values["number"])

    def copy_bill(self, form: str, bill: Bill) -> None:
        """The same bill again under the next number, far faster than keying it in. It moves no stock."""
        (table, original), ids = self._open(form, bill), self._books.ids
        own: Values = {"id": next(ids), "number": table.next_number()}
        table.add(Record(own["id"], original.values | own, [line | {"id": next(ids)} for line in original.lines]))

    def edit(
        self,
        form: str,
        bill: Bill,
        *,
        qty: Mapping[int, Number] | None = None,
        remove_line: int | None = None,
        add_line: Line | None = None,
        at: At = None,
        **header: Any,
    ) -> None:
        """Lines are counted from 0. `header` is as in `add_bill`. The bill keeps its status."""
        table, record = self._open(form, bill)
        _check_names(table, header)
        rows: list[Json] = [{"FEntryID": line["id"]} for line in record.lines]
        for index, quantity in (qty or {}).items():
            rows[index] |= _model(_entry(table), {"qty": quantity})
        if remove_line is not None:
            del rows[remove_line]
        if add_line:
            warehouse = _plain(record.lines[0].get("warehouse")) if record.lines else ""
            rows.append(self._row(table, add_line, _plain(record.values["org"]), warehouse))
        self._save(table, {"FID": record.id, **_model(table.form.header, header), _entry(table).key: rows}, at)

    def submit(self, form: str, bill: Bill, *, at: At = None) -> None:
        table, record = self._open(form, bill)
        Lifecycle(self._books, table, None, at).submit(record)

    def audit(self, form: str, bill: Bill, *, at: At = None) -> None:
        """Submits first if need be."""
        table, record = self._open(form, bill)
        if record.values["status"] != "B":
            self.submit(form, bill, at=at)
        Lifecycle(self._books, table, None, at).audit(record)

    def unaudit(self, form: str, bill: Bill, *, at: At = None) -> None:
        table, record = self._open(form, bill)
        Lifecycle(self._books, table, None, at).unaudit(record)

    def void(self, form: str, bill: Bill, *, at: At = None) -> None:
        """Un-audits or withdraws first if need be."""
        steps, record = self._reopen(form, bill, at)
        steps.void(record)

    def delete(self, form: str, bill: Bill, *, at: At = None) -> None:
        """Un-audits or withdraws first if need be."""
        steps, record = self._reopen(form, bill, at)
        record.values["cancel_status"] = "A"
        steps.delete(record)

    def lock(self, form: str, bill: Bill, user: str = "张会计") -> None:
        self._open(form, bill)[1].locked_by = user

    def unlock(self, form: str, bill: Bill) -> None:
        self.lock(form, bill, "")

    def delay_visibility(self, form: str, bill: Bill, seconds: float) -> None:
        """Hide the bill from reads until `seconds` after its latest timestamp."""
        _, record = self._open(form, bill)
        latest = max(filter(None, (record.values["modified"], record.values.get("approved"))))
        record.visible_from = latest.timestamp() + seconds

    def bills(self, form: str) -> list[Json]:
        """Every bill of a form, oldest first, with codes in place of references and None where unset."""
        table = self._books.table(form)
        return [_shown(table, record) for record in table.from_id()]

    def bill(self, form: str, bill: Bill) -> Json:
        return _shown(*self._open(form, bill))

    def _open(self, form: str, bill: Bill) -> tuple[Table, Record]:
        table = self._books.table(form)
        if isinstance(bill, int):
            return table, table.by_id[bill]
        if len(found := table.numbered(bill)) != 1:
            raise LookupError(f"{form} has {len(found)} bills numbered {bill!r}")
        return table, found[0]

    def _reopen(self, form: str, bill: Bill, at: At) -> tuple[Lifecycle, Record]:
        table, record = self._open(form, bill)
        steps = Lifecycle(self._books, table, None, at)
        if step := {"B": steps.cancel_assign, "C": steps.unaudit}.get(record.values["status"]):
            step(record)
        return steps, record

    def _save(self, table: Table, model: Json, at: At) -> Record:
        saver = Saver(self._books, table, Options({"IsVerifyBaseDataField": True}, self.behaviour), at)
        return saver.store(saver.prepare(model))

    def _row(self, table: Table, line: Line, org: str, warehouse: str) -> Json:
        warehouse = line.warehouse or warehouse
        stores = self._books.table(master.WAREHOUSE).numbered(warehouse)
        locations = stores[0].values["locations"] if stores else []
        if line.location:
            locations = [place for place in locations if place.values["number"] == line.location]
        cost_item = next(self._books.table(master.COST_ITEM).from_id(), None)
        values = {
            "material": line.item,
            "unit": line.unit,
            "qty": line.qty,
            "row_type": line.row_type,
            "warehouse": warehouse,
            "location": locations[0].id if locations else line.location,
            "lot": line.lot,
            "to_warehouse": line.to_warehouse,
            "remark": line.remark,
            "owner_type": "BD_OwnerOrg",
            "owner": org,
            "cost_item": _plain(cost_item),
            "giveaway": not float(line.price or 0),
            "tax_rate": line.tax_rate,
            "price": line.price,
        }
        return _model(_entry(table), {name: value for name, value in values.items() if value not in ("", None)})


def _check_names(table: Table, header: Values) -> None:
    if unknown := header.keys() - {field.name for field in table.form.header.fields.values()}:
        raise TypeError(f"{table.form.id} has no {', '.join(sorted(unknown))}")


def _entry(table: Table) -> Entity:
    return cast("Entity", table.form.entry)


def _model(entity: Entity, values: Values) -> Json:
    """The values that this entity has a field for, under its keys and in screen order."""
    return {
        field.key: {"FNumber": value} if field.lookup and field.lookup != master.LOCATION else value
        for field in entity.fields.values()
        if (value := values.get(field.name)) is not None
    }


def _plain(value: Any) -> Any:
    return value.values["number"] if isinstance(value, Record) else value


def _shown(table: Table, record: Record) -> Json:
    def named(entity: Entity | None, values: Values) -> Json:
        return {f.name: _plain(values.get(f.name)) for f in entity.fields.values()} if entity else {}

    form = table.form
    shown = named(form.header, record.values) | named(form.finance, record.values)
    return shown | {"date": shown["date"].date(), "lines": [named(form.entry, line) for line in record.lines]}
