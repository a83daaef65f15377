"""View and QueryBusinessInfo, which show a bill and a form in Kingdee's other vocabulary."""

from qsyncd.sandbox.kingdee.books import Books, Record, Table, Values
from qsyncd.sandbox.kingdee.columns import cell_format
from qsyncd.sandbox.kingdee.options import Options
from qsyncd.sandbox.kingdee.replies import MsgCode, Outcome
from qsyncd.sandbox.kingdee.schema import Entity, Field, Form
from qsyncd.sandbox.server import Refusal
from qsyncd.sandbox.wire import Json


def view(books: Books, table: Table, options: Options) -> Json:
    by_id = table.by_id.get(options.count("Id"))
    number = options.text("Number")
    found = [by_id] if by_id else table.numbered(number) if number else []
    record = next(books.visible(found), None)
    if record is None or books.behaviour.no_data_permission:
        raise Refusal(MsgCode.NOT_FOUND, "传递的编码值不存在")
    form = table.form
    shown = _properties(books, form, form.header, record.values)
    for entity, rows in ((form.finance, [record.values]), (form.entry, record.lines)):
        if entity:
            shown[entity.entry_name] = [_properties(books, form, entity, row) for row in rows]
    return Outcome().result(old=books.behaviour.old_replies, Result=shown)


def business_info(books: Books, options: Options) -> Json:
    form = books.table(options.get("FormId")).form
    entities = [
        {
            "Key": entity.key,
            "EntryName": entity.entry_name,
            "ParentKey": None,
            # Ids and line numbers can be queried, but are not fields of the form.
            "Fields": [_metadata(f) for f in _fields(books, form, entity) if f.name not in ("id", "seq")],
        }
        for entity in form.entities
    ]
    described = {"Id": form.id, "Name": _localized(form.label), "Entrys": entities}
    return Outcome().result(old=books.behaviour.old_replies, NeedReturnData=described)


def _fields(books: Books, form: Form, entity: Entity) -> list[Field]:
    missing = books.missing_keys(form)
    return [field for key, field in entity.fields.items() if key not in missing]


def _localized(text: str) -> list[Json]:
    return [{"Key": 2052, "Value": text}]


def _metadata(field: Field) -> Json:
    return {
        "Key": field.key,
        "Name": _localized(field.label),
        "MustInput": int(field.required),
        "LookUpObjectFormId": field.lookup or None,
        "Extends": [{"Value": option, "Caption": option} for option in field.options] or None,
    }


def _properties(books: Books, form: Form, entity: Entity, values: Values) -> Json:
    shown: Json = {}
    for field in _fields(books, form, entity):
        name = {"id": "Id", "seq": "Seq"}.get(field.name) or field.key.removeprefix("F")
        value = values.get(field.name)
        if isinstance(value, Record):
            target = value.values
            shown[f"{name}_Id"] = target["id"]
            shown[name] = {"Id": target["id"], "Number": target["number"], "Name": _localized(target["name"])}
        else:
            shown[name] = cell_format(field.kind, books.behaviour)(value)
    return shown
