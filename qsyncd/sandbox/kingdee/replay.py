"""A Model, typed into its form key by key as the server does it."""

from typing import Any

from qsyncd.sandbox.kingdee import master_forms as master
from qsyncd.sandbox.kingdee.bill_forms import OWNER_FORMS, PRICES
from qsyncd.sandbox.kingdee.books import Books, Record, Values
from qsyncd.sandbox.kingdee.options import Options, bad_parameter
from qsyncd.sandbox.kingdee.replies import MsgCode
from qsyncd.sandbox.kingdee.schema import Entity, Field, Form, convert
from qsyncd.sandbox.server import Refusal
from qsyncd.sandbox.wire import Json


def folded(model: object, name: str) -> Json:
    if not isinstance(model, dict):
        raise bad_parameter(name)
    return {key.lower(): value for key, value in model.items()}


class Replay:
    """Fills `header` and `lines`, and leaves the stored bill alone."""

    def __init__(self, books: Books, form: Form, options: Options, existing: Record | None) -> None:
        self.header: Values = dict(existing.values) if existing else {}
        self.lines: list[Values] = [dict(line) for line in existing.lines] if existing else []
        self.errors: list[tuple[str | None, str]] = []
        self._books = books
        self._form = form
        self._verify = options.flag("IsVerifyBaseDataField", default=False)
        self._delete_omitted = options.flag("IsDeleteEntry", default=True)
        self._only = {key.lower() for key in options.texts("NeedUpDateFields")} if existing else set()
        self._missing = books.missing_keys(form)
        self._reorder = not books.behaviour.key_order_matters or options.flag("IsAutoAdjustField", default=False)

    def run(self, model: Json) -> Replay:
        form = self._form
        blocks = {entity.key.lower(): entity for entity in form.entities if entity is not form.header}
        for key in self._keys(model, [*form.header.fields, *blocks]):
            if field := form.header.fields.get(key):
                self._set(self.header, field, model[key], "单据头")
            elif (block := blocks.get(key)) and block is form.entry:
                self._fill_lines(block, model[key])
            elif block:
                self._fill(self.header, block, folded(model[key], block.key), "单据头")
                for line in self.lines:  # a currency chosen after the lines clears their new prices
                    if "id" not in line:
                        line.update(dict.fromkeys(PRICES))
        return self

    def _keys(self, model: Json, screen_order: list[str] | dict[str, Field]) -> list[str]:
        keys = [key for key in screen_order if key in model] if self._reorder else model
        return [key for key in keys if key not in self._missing and (not self._only or key in self._only)]

    def _fill(self, values: Values, entity: Entity, model: Json, where: str) -> None:
        for key in self._keys(model, entity.fields):
            if field := entity.fields.get(key):
                self._set(values, field, model[key], where)

    def _fill_lines(self, entity: Entity, rows: object) -> None:
        if not isinstance(rows, list):
            raise bad_parameter(entity.key)
        existing = {str(line["id"]): line for line in self.lines if "id" in line}
        named = []
        for position, row in enumerate(rows, 1):
            model = folded(row, entity.key)
            entry_id = str(model.get("fentryid") or 0)
            if entry_id != "0" and entry_id not in existing:
                raise Refusal(MsgCode.NOT_FOUND, f"分录内码{entry_id}不存在")  # invented text
            line = existing.get(entry_id, {})
            self._fill(line, entity, model, f"单据体第{position}行")  # the wording for a line is invented
            if line.get("material") or "fmaterialid" not in model:  # a bad material costs the line
                named.append(line)
        if self._delete_omitted:
            self.lines = named
        else:
            self.lines += [line for line in named if "id" not in line]

    def _set(self, values: Values, field: Field, raw: object, where: str) -> None:
        if not field.writable:
            return
        if raw is None or raw == "":
            value = None
        elif field.kind == "reference":
            value = self._reference(values, field, raw, where)
        else:
            value = _scalar(field, raw)
        if field.resets and value is not values.get(field.name):
            values.update(dict.fromkeys(field.resets))
        if field.name in PRICES:
            values["priced_by"] = field.name
        values[field.name] = value

    def _reference(self, values: Values, field: Field, raw: object, where: str) -> Record | None:
        if field.lookup == master.LOCATION:
            code, record = _location(field, values.get("warehouse"), raw)
        else:
            code = _code(field, raw)
            record = self._resolve(values, field, code) if code else None
        if code and record is None and self._verify:
            self.errors.append((field.key, f"{where}中的{field.label}值为:【{code}】不存在"))
        return record

    def _resolve(self, values: Values, field: Field, code: str) -> Record | None:
        if field.lookup == master.LOT:
            return self._books.lot(code)
        if field.typed_by and not values.get(field.typed_by):
            raise _exception(field, "多类别基础资料实际指向基础资料不明！")
        lookup = OWNER_FORMS[values[field.typed_by]] if field.typed_by else field.lookup
        org = self.header.get("to_org") if field.name == "to_warehouse" else None
        return self._books.resolve(lookup, code, org or self.header.get("org"))


def _exception(field: Field, detail: str) -> Refusal:
    message = f"ResolveFiled_InnerEx解析字段(Key:{field.key},name:{field.label})时发生异常,异常信息:{detail}"
    return Refusal(MsgCode.EXCEPTION, message)


def _malformed(field: Field) -> Refusal:
    return _exception(field, "输入的值格式不正确。")  # invented detail


def _scalar(field: Field, raw: object) -> Any:
    try:
        value = convert(field.kind, raw)
    except ValueError:
        raise _malformed(field) from None
    if field.options and value not in field.options:
        raise _malformed(field)
    return value


def _code(field: Field, raw: object) -> str:
    if isinstance(raw, dict):
        for key, code in raw.items():
            if key.lower() == "fnumber" and isinstance(code, str):
                return code
    raise _malformed(field)


def _location(field: Field, warehouse: Record | None, raw: object) -> tuple[str, Record | None]:
    """A location is named by its dimension's key, or by its bare id."""
    locations: list[Record] = warehouse.values["locations"] if warehouse else []
    if not isinstance(raw, dict):
        return str(raw or ""), next((found for found in locations if str(found.id) == str(raw)), None)
    named = {key.lower().removeprefix("fstocklocid__"): _code(field, value) for key, value in raw.items()}
    matching = (found for found in locations if named == {found.values["dimension"]: found.values["number"]})
    return ".".join(named.values()), next(matching, None)
