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
    findings = []
    for where, entity, fields in _tables(spec, entities, header | {"FBillNo": "the number"}, [line]):
        sent = {key: value for key, value in fields.items() if value != ""}
        findings += [
            _unknown(spec.form, f"{where}.{key}", key, entity, spec.optional)
            for key in sent
            if key.lower() not in entity
        ]
        findings += [
            Finding.problem(
                f"{spec.form} requires {field.key} ({field.label}), and the strategy does not send it. "
                f"Add {where}.{field.key} to the strategy or, if Kingdee fills it in, "
                "list it in write.filled_by_kingdee."
            )
            for field in _lacking(spec, entity, sent)
        ]
    if not any(finding.is_problem for finding in findings):
        findings.append(Finding.fine(f"{spec.form} has the fields that are sent, and requires no others."))
    return findings


def empty_but_required(spec: Write, entities: dict[str, Entity], payload: Json) -> list[str]:
    tables = _tables(spec, entities, payload, payload[spec.entry])
    lacking = dict.fromkeys(field for _, entity, fields in tables for field in _lacking(spec, entity, fields))
    return [f"{field.key} ({field.label})" for field in lacking]


def _tables(
    spec: Write, entities: dict[str, Entity], header: Json, lines: list[Json]
) -> Iterator[tuple[str, Entity, Json]]:
    """Each group of fields, with where the recipe has it and what Kingdee says of it."""
    blocks = {key: value for key, value in header.items() if key.lower() in entities and isinstance(value, dict)}
    yield "header", entities.get(HEADER, {}), {key: value for key, value in header.items() if key not in blocks}
    for key, fields in blocks.items():
        yield f"header.{key}", entities[key.lower()], fields
    for line in lines:
        yield "line", entities.get(spec.entry.lower(), {}), line


def _lacking(spec: Write, entity: Entity, sent: Json) -> list[Field]:
    present = {key.lower() for key in (*sent, *spec.filled_by_kingdee)}
    return [field for name, field in entity.items() if field.required and name not in present]
