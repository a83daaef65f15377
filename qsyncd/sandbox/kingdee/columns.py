"""Field keys of a query, dotted ones included, turned into functions that read a row."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any

import msgspec

from qsyncd.sandbox.kingdee.behaviour import Behaviour
from qsyncd.sandbox.kingdee.books import Books, Values
from qsyncd.sandbox.kingdee.replies import MsgCode
from qsyncd.sandbox.kingdee.schema import Field, Form, Kind
from qsyncd.sandbox.server import Refusal

type Reader = Callable[[Values, Values], Any]  # of a header and one of its lines

_UNSET: dict[Kind, object] = {"text": "", "integer": 0, "decimal": Decimal(0), "flag": False, "reference": 0}


@dataclass(frozen=True, slots=True)
class Column:
    read: Reader
    kind: Kind
    on_line: bool
    is_dotted: bool
    header_name: str  # set if this is a header field itself, which an index may cover


def column(books: Books, form: Form, key: str) -> Column:
    first, *rest = key.strip().split(".")
    field, on_line = _find(books, form, first)
    names = [field.name]
    for part in rest:
        if field.kind != "reference":
            raise _unknown(part)
        field, _ = _find(books, books.table(field.lookup).form, part)
        names.append(field.name)
    kind = field.kind
    if kind == "reference":
        names.append("id")
        kind = next(iter(books.table(field.lookup).form.header.fields.values())).kind
    read = _reader(names, on_line, None if rest else _UNSET.get(kind))
    return Column(read, kind, on_line, bool(rest), "" if on_line or len(names) > 1 else names[0])


def cell_format(kind: Kind, behaviour: Behaviour) -> Callable[[Any], object]:
    """How a stored value of this kind is written in a reply."""
    match kind:
        case "text":
            return lambda text: behaviour.empty_text if text == "" else text
        case "decimal":
            places = ".10f" if behaviour.ten_decimal_places else "f"
            return lambda number: None if number is None else msgspec.Raw(format(number, places))
        case "time":
            return lambda moment: moment and _time_text(moment)
        case _:
            return lambda value: value


def _time_text(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds")[:23].rstrip("0").removesuffix(".")


def _find(books: Books, form: Form, key: str) -> tuple[Field, bool]:
    if key.lower() not in books.missing_keys(form):
        for entity in form.entities:
            if field := entity.fields.get(key.lower()):
                return field, entity is form.entry
    raise _unknown(key)


def _unknown(key: str) -> Refusal:
    return Refusal(MsgCode.NO_SUCH_FIELD, f"元数据中标识为{key}的字段不存在")


def _reader(names: list[str], on_line: bool, unset: object) -> Reader:
    first, *rest = names

    def read(header: Values, line: Values) -> Any:
        value = (line if on_line else header).get(first)
        for name in rest:
            if value is None:
                break
            value = value.values.get(name)
        return unset if value is None else value

    return read
