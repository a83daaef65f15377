"""What the console calls things. Whatever has no entry here is shown by its own name."""

import re
from collections.abc import Mapping

import msgspec

from qsyncd.codec import Json
from qsyncd.config.loader import Config
from qsyncd.documents import MOST_REASONS, Gap, Reason
from qsyncd.labels import COLUMNS, TABLES, VENDORS
from qsyncd.language import both, catalog, joined, phrase

STATES = {
    "delivered": phrase("Delivered"),
    "pending": phrase("Queued"),
    "sending": phrase("Sending"),
    "waiting": phrase("Waiting"),
    "dead": phrase("Failed"),
    "conflict": phrase("Conflict"),
    "skipped": phrase("Skipped"),
    "ignored": phrase("Not eligible"),
}
CONDITIONS = {
    "ok": phrase("Working"),
    "untried": phrase("Not tried yet"),
    "down": phrase("Unreachable"),
    "throttled": phrase("Slowed by the vendor"),
    "refused": phrase("Credentials refused"),
}
IN_KINGDEE = {
    "items": phrase("material"),
    "warehouses": phrase("warehouse"),
    "suppliers": phrase("supplier"),
    "customers": phrase("customer"),
}
CAUSES = {
    "changed": phrase("Changed after it was posted"),
    "taken": phrase("The target has another bill with this number"),
    "claimed": phrase("Two documents claim one number"),
    "gone": phrase("The bill has gone from the target"),
    "withdrawn": phrase("Withdrawn at the source"),
    "hidden": phrase("No longer visible at the source"),
    "twin": phrase("The target has the number twice"),
    "unapproved": phrase("No longer approved in the target"),
    "no_such_bill": phrase("The linked bill is not in the target"),
    "lookalike": phrase("May have been keyed by hand already"),
    "closed_period": phrase("Dated in a closed period"),
    "stock": phrase("Too little stock"),
    "unknown_code": phrase("The target does not know a code"),
    "required_field": phrase("A required field is empty"),
    "permission": phrase("A permission is missing"),
    "refused": phrase("Refused by the target"),
    "out_of_attempts": phrase("Out of attempts"),
    "no_lines": phrase("No lines to post"),
    "expression": phrase("The recipe cannot work out a value"),
    "wait": phrase("Waiting for a setting"),
}
DECISIONS = {
    "retry": phrase("Retry"),
    "skip": phrase("Skip"),
    "accept": phrase("Accept the difference"),
    "repost": phrase("Post again"),
    "link": phrase("Link to a bill"),
    "redate": phrase("Post on another date"),
}
RUNS = {"reconcile": phrase("Reconciliation"), "backfill": phrase("Backfill"), "stock": phrase("Stock comparison")}
EVENTS = STATES | DECISIONS
EVENTS |= {
    "read": phrase("Read from the source"),
    "changed": phrase("Changed at the source"),
    "asked": phrase("Asked the target"),
    "refused": phrase("Refused by the target"),
    "unanswered": phrase("No answer"),
    "absent": phrase("Not in the target"),
    "found": phrase("Found in the target"),
    "adopted": phrase("Adopted"),
}
OPERATIONS = {
    "pause": phrase("Paused"),
    "resume": phrase("Resumed"),
    "run_now": phrase("Ran now"),
    "backfill": phrase("Started a backfill"),
    "reconcile": phrase("Started a reconciliation"),
    "stock": phrase("Compared stock"),
    "runs.stop": phrase("Stopped a run"),
    "mappings.set": phrase("Set a mapping"),
    "mappings.import": phrase("Uploaded mappings"),
    "users.add": phrase("Set a user's password"),
    "users.remove": phrase("Removed a user"),
    "sign_in": phrase("Signed in"),
}


def named(words: Mapping[str, str], name: str) -> str:
    return words.get(name, name)


def translated(english: str) -> str:
    """For text from a recipe, which has Chinese only if the recipe is built in."""
    return both(english, catalog().get(english))


def connection(config: Config, name: str) -> str:
    return VENDORS[name] if name in VENDORS and name in config.connections else name


def connections(config: Config) -> dict[str, str]:
    return {name: connection(config, name) for name in config.connections}


def delivering(config: Config) -> dict[str, str]:
    """The strategies that have documents, as options."""
    return {name: name for name, strategy in config.strategies.items() if not strategy.fills}


def reasons(listed: list[Json]) -> list[Reason]:
    return msgspec.convert(listed[:MOST_REASONS], list[Reason])


def gap_title(config: Config, gap: Gap, need: str, fields: list[str]) -> str:
    where = dict(gap.where)
    system = connection(config, where.pop("system", ""))
    code, table = " / ".join(where.values()), named(TABLES, gap.table)
    if need == "choice":
        return phrase(t"{code} matches several rows")
    if need == "cells":
        return phrase(t"{code} is missing: {joined([named(COLUMNS, name) for name in fields], ', ', '、')}")
    if need == "nothing":
        return phrase(t"{code} is mapped now")
    if gap.table in IN_KINGDEE and where.keys() == {"code"}:
        return phrase(t"{code} has no {IN_KINGDEE[gap.table]} in Kingdee")
    if system and where.keys() == {"kingdee"}:
        return phrase(t"Kingdee's {code} has no code in {system}")
    return phrase(t"{code} has no row in {table}")


def wording(config: Config, reason: Reason) -> str:
    """The engine words a gap in the table's own terms, for whoever writes the command."""
    if not reason.gap:
        return reason.words
    need = {"ambiguous_mapping": "choice", "empty_mapping": "cells"}.get(reason.code, "row")
    title = gap_title(config, reason.gap, need, list(reason.gap.columns))
    return joined([title, both(".", "。")], "")


def origin(text: str) -> str:
    """Of a change to a mapping row."""
    if found := re.fullmatch(r"(.+?) imported (.+)", text):
        return phrase(t"{found[1]} uploaded {found[2]}")
    return text.removesuffix(" set it")


def row_name(config: Config, row: Mapping[str, str], key: list[str]) -> str:
    return joined([connection(config, row[name]) if name == "system" else row[name] for name in key], " / ", " / ")


def key_of(row: Mapping[str, str], columns: list[str]) -> list[str]:
    return [row[column] for column in columns]
