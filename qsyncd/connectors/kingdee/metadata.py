"""A recipe's field keys beside Kingdee's own description of the form."""

from collections.abc import AsyncIterator, Callable, Collection, Iterator
from dataclasses import dataclass

from qsyncd.codec import Json
from qsyncd.connectors.findings import Finding
from qsyncd.connectors.kingdee.client import Kingdee
from qsyncd.connectors.kingdee.spec import Write
from qsyncd.validation import suggest

HEADER = "fbillhead"


@dataclass(frozen=True)
class Field:
    key: str
    label: str
    required: bool


type Entity = dict[str, Field]
"""By key in lower case."""


async def describe(kingdee: Kingdee, form: str) -> dict[str, Entity]:
    def field(entry: Json) -> Field:
        names = entry.get("Name")
        label = names[0].get("Value") if isinstance(names, list) and names else names
        return Field(entry["Key"], str(label or entry["Key"]), str(entry.get("MustInput")).lower() in ("1", "true"))

    return {
        entity["Key"].lower(): {entry["Key"].lower(): field(entry) for entry in entity.get("Fields") or []}
        for entity in await kingdee.entities(form)
    }


def _unknown(form: str, where: str, key: str, fields: Entity, optional: Collection[str]) -> Finding:
    if key.lower() in {name.lower().partition(".")[0] for name in optional}:
        return Finding.note(f"{form} has no {key}, so {where} is left out.")
    hint = suggest(key, [field.key for field in fields.values()])
    return Finding.problem(f"{where}: {form} has no field {key} there. Correct the key in the strategy; {hint}")


async def inspect_reading(
    kingdee: Kingdee,
    form: str,
    entry: str,
    keys: dict[str, str],
    optional: Collection[str],
    first_rows: Callable[[], AsyncIterator[object]],
) -> list[Finding]:
    """`keys` are by where the recipe has them."""
    fields = {name: field for entity in (await describe(kingdee, form)).values() for name, field in entity.items()}
    # Ids and line numbers can be read, but are not fields.
    known = {*fields, "fid", f"{entry}_fentryid".lower(), f"{entry}_fseq".lower()}
    names = {where: key.partition(".")[0] for where, key in keys.items()}
    findings = [
        _unknown(form, where, key, fields, optional) for where, key in names.items() if key.lower() not in known
    ]
    if any(finding.is_problem for finding in findings):
        return findings
    if not await anext(first_rows(), None):
        return [*findings, Finding.note(f"{form} shows no records. If it has some, give the user data permission.")]
    return [*findings, Finding.fine(f"{form} can be read, with all {len(keys)} fields that are needed.")]


async def inspect_writing(kingdee: Kingdee, spec: Write, header: Json, line: Json) -> list[Finding]:
    entities = await describe(kingdee, spec.form)
    if spec.entry.lower() not in entities:
        return [Finding.problem(f"write.entry: {spec.form} has no lines {spec.entry}; {suggest(spec.entry, entities)}")]
    blocks = {key: value for key, value in header.items() if key.lower() in entities and isinstance(value, dict)}
    own = {key: value for key, value in header.items() if key not in blocks} | {"FBillNo": "the number"}
    tables = [
        ("header", HEADER, own),
        ("line", spec.entry, line),
        *((f"header.{key}", key, value) for key, value in blocks.items()),
    ]
    findings = [
        finding
        for where, entity, fields in tables
        for finding in _compare(spec, where, entities.get(entity.lower(), {}), fields)
    ]
    if not any(finding.is_problem for finding in findings):
        findings.append(Finding.fine(f"{spec.form} has the fields that are sent, and requires no others."))
    return findings


def _compare(spec: Write, where: str, entity: Entity, fields: Json) -> Iterator[Finding]:
    sent = {key.lower(): key for key, value in fields.items() if value != ""}
    for name, key in sent.items():
        if name not in entity:
            yield _unknown(spec.form, f"{where}.{key}", key, entity, spec.optional)
    filled = {key.lower() for key in spec.filled_by_kingdee}
    for name, field in entity.items():
        if field.required and name not in sent and name not in filled:
            yield Finding.problem(
                f"{spec.form} requires {field.key} ({field.label}), and the strategy does not send it. "
                f"Add {where}.{field.key} to the strategy or, if Kingdee fills it in, list it in write.filled_by_kingdee."
            )
