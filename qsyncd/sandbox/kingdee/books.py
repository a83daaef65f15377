"""An account set's data: every form's records, indexed by id and by number."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from itertools import count
from typing import Any

from qsyncd.sandbox.kingdee import master_forms as master
from qsyncd.sandbox.kingdee.behaviour import Behaviour, Limits
from qsyncd.sandbox.kingdee.bill_forms import BILL_FORMS
from qsyncd.sandbox.kingdee.replies import MsgCode
from qsyncd.sandbox.kingdee.schema import Form
from qsyncd.sandbox.server import Refusal, Simulator

type Values = dict[str, Any]  # by `Field.name`; a reference holds the Record that it points to
type Place = tuple[Record | None, ...]  # the records that `stock.PLACE` names


@dataclass(slots=True, eq=False)
class Record:
    id: int
    values: Values
    lines: list[Values] = field(default_factory=list)
    visible_from: float = 0
    locked_by: str = ""
    booked: dict[Place, Decimal] = field(default_factory=dict)  # the stock that this bill has moved


class Table:
    def __init__(self, form: Form) -> None:
        # Copied, because an account can add fields of its own.
        self.form = replace(form, header=form.header.copy(), entry=form.entry and form.entry.copy())
        self.by_id: dict[int, Record] = {}
        self.by_number: dict[str, list[Record]] = {}
        self._serials = count(1)
        self._ids: list[int] = []

    def add(self, record: Record) -> None:
        self.by_id[record.id] = record
        self._ids.insert(bisect_left(self._ids, record.id), record.id)
        self.by_number.setdefault(record.values.get("number", ""), []).append(record)

    def remove(self, record: Record) -> None:
        del self.by_id[record.id], self._ids[bisect_left(self._ids, record.id)]
        self.by_number[record.values["number"]].remove(record)

    def numbered(self, number: str) -> list[Record]:
        return self.by_number.get(number, [])

    def next_number(self) -> str:
        while self.numbered(number := f"{self.form.number_prefix}{next(self._serials):06}"):
            pass
        return number

    def from_id(self, lowest: int = 0) -> Iterator[Record]:
        ids = self._ids
        return (self.by_id[ids[i]] for i in range(bisect_left(ids, lowest), len(ids)))


class Books:
    def __init__(self, server: Simulator[Behaviour, Limits]) -> None:
        self.server = server
        self.ids = count(100001)
        self.closed_through: dict[str, date] = {}  # by organization
        self.factors: dict[tuple[str, str], Decimal] = {}  # base units in a (material, unit)
        self.on_hand: dict[Place, Record] = {}
        self._tables = {form.id.lower(): Table(form) for form in (*master.MASTER_FORMS, *BILL_FORMS)}
        for form in BILL_FORMS:
            self.add_bill_type(form.bill_type, f"标准{form.label}")
        self.add_master(master.STOCK_STATUS, master.AVAILABLE, "可用")
        self.add_master(master.CURRENCY, "PRE001", "人民币")

    @property
    def behaviour(self) -> Behaviour:
        return self.server.behaviour

    def table(self, form_id: object) -> Table:
        if not form_id:
            raise Refusal(MsgCode.NO_FORM_ID, "业务对象标识不能为空")  # invented text
        if table := self._tables.get(str(form_id).lower()):
            return table
        raise Refusal(MsgCode.EXCEPTION, f"标识为“{form_id}”的业务对象不存在，或者被删除。")

    def missing_keys(self, form: Form) -> set[str]:
        """In lower case, the keys that this account's edition of the form lacks."""
        per_form = self.behaviour.missing_keys.items()
        return {key.lower() for name, keys in per_form if name.lower() == form.id.lower() for key in keys}

    def add(self, form_id: str, **values: Any) -> Record:
        record_id = next(self.ids)
        record = Record(record_id, {"id": record_id, **values})
        self.table(form_id).add(record)
        return record

    def add_master(self, form_id: str, number: str, name: str = "", **values: Any) -> Record:
        return self.add(form_id, number=number, name=name or number, status="C", forbid_status="A", **values)

    def add_bill_type(self, number: str, name: str) -> None:
        bill_type = self.add_master(master.BILL_TYPE, number, name)
        bill_type.values["id"] = f"{bill_type.id:032x}"

    def resolve(self, form_id: str, number: str, org: Record | None = None) -> Record | None:
        """The audited, enabled record with this code that `org` may use."""
        elsewhere = None
        for record in self.table(form_id).numbered(number):
            values = record.values
            if values["status"] == "C" and values["forbid_status"] == "A":
                if values.get("org", org) is org:
                    return record
                elsewhere = record
        return None if self.behaviour.unallocated_counts_as_missing else elsewhere

    def lot(self, number: str) -> Record:
        """A lot comes into being when it is first named."""
        return self.resolve(master.LOT, number) or self.add_master(master.LOT, number)

    def visible(self, records: Iterable[Record]) -> Iterator[Record]:
        now = self.server.clock()
        return (record for record in records if record.visible_from <= now)
