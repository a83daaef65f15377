"""Running a recipe on a source document: is it eligible, is it valid, and what are the target's fields?"""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Any

import msgspec

from qsyncd.codec import Json, to_datetime
from qsyncd.documents import Reason, Standing
from qsyncd.engine.environment import environment, tidy
from qsyncd.engine.expressions import Attributes, Failure, Program, Step
from qsyncd.engine.lookups import Lookups, Missing, Used
from qsyncd.engine.recipe import Check, Lines, Recipe
from qsyncd.errors import ConfigError
from qsyncd.language import both

WAITS = ("no_mapping", "empty_mapping", "ambiguous_mapping", "wait", "stock")
"""Codes of the faults that mend themselves when a mapping, an option or stock arrives."""


@dataclass(slots=True)
class Line:
    key: str
    position: int
    group: str
    fields: Json
    used: Used


@dataclass(slots=True)
class Draft:
    """A document in the target's terms. Bad lines are left out of `lines`, and explained in `line_faults`."""

    headers: dict[str, Json] = field(default_factory=dict)
    """By group: lines of different groups cannot share a target document."""
    source_lines: list[Any] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    used: Used = field(default_factory=dict)
    header_faults: list[Reason] = field(default_factory=list)
    line_faults: list[Reason] = field(default_factory=list)
    warnings: list[Reason] = field(default_factory=list)

    @property
    def faults(self) -> list[Reason]:
        return self.header_faults + self.line_faults


class Transform:
    def __init__(
        self, recipe: Recipe, constants: Json, zone: tzinfo, fields: Callable[[Json], Attributes] | None = None
    ) -> None:
        """Raises ConfigError for a bad expression.

        `constants` holds `options` and the connections' names. `fields` tells from the `read` table what
        the source's records hold, if it can.
        """
        self._recipe = recipe
        self._zone = zone
        self._constants = {**environment.globals, **constants}

        attributes = {"options": constants["options"]}

        def program(steps: list[Step], *names: str) -> Program:
            return Program(steps, names, attributes)

        tables = program([Step("_read", "read", recipe.read), Step("_write", "write", recipe.write)], *constants)
        try:
            computed = tables.run(self._constants)
        except Failure as failure:
            raise ConfigError(str(failure)) from None
        self.read: Json = tidy(computed["_read"]) or {}
        self.write: Json = tidy(computed["_write"]) or {}
        attributes |= fields(self.read) if fields else {}
        if recipe.lines.each != Lines().each:
            attributes.pop("line", None)

        eligible = [
            Step(f"_{key}", f"eligible.{key}", value, None if key == "when" else "_when")
            for key, value in recipe.eligible
        ]
        self._eligible = program(eligible, *constants, "doc")
        self._number = program([Step("_number", "number", recipe.number)], *constants, "doc")
        lines = recipe.lines
        steps = [
            *_lets("let", recipe.let),
            *_checks("checks", recipe.checks),
            Step("_each", "lines.each", lines.each),
        ]
        self._document = program(steps, *constants, "doc", "lookup", "lookup_all")
        self._header = program(_fields("header", recipe.header), *self._document.names, "group")
        steps = [
            Step("_keep", "lines.keep", lines.keep),
            *_lets("line_let", recipe.line_let, "_keep"),
            *_checks("line_checks", recipe.line_checks, "_keep"),
            *(Step(f"_{key}", f"lines.{key}", getattr(lines, key), "_keep") for key in ("key", "expand", "group")),
        ]
        self._line = program(steps, *self._document.names, "line", "position")
        self._share = program(_fields("line", recipe.line), *self._line.names, "share")

    def standing(self, doc: Json) -> tuple[Standing, float | None] | None:
        """Its standing and when it took effect, or None if it is not the recipe's kind. Raises Failure."""
        values = self._eligible.run(self._constants | {"doc": doc})
        if not values["_when"]:
            return None
        try:
            since = to_datetime(values["_since"] or None)
        except ValueError as error:
            raise Failure("eligible.since", error) from None
        effective_at = (since if since.tzinfo else since.replace(tzinfo=self._zone)).timestamp() if since else None
        if values["_void"]:
            return Standing.VOID, effective_at
        return (Standing.IN_EFFECT, effective_at) if values["_in_effect"] else (Standing.IDLE, None)

    def number(self, doc: Json) -> str:
        """Raises Failure."""
        if number := str(self._number.run(self._constants | {"doc": doc})["_number"]).strip():
            return number
        raise Failure("number", ValueError("it is empty"))

    def draft(self, doc: Json, lookups: Lookups) -> Draft:
        draft = Draft()
        scope = self._constants | {"doc": doc, "lookup": lookups, "lookup_all": lookups.all}
        values = _attempt(self._document, scope, draft.header_faults)
        if values is not None:
            _judge(self._recipe.checks, values, draft.header_faults, draft.warnings)
        misses, draft.used = lookups.collect()
        draft.header_faults += misses
        if values is None:
            return draft

        scope |= values
        draft.source_lines = list(values["_each"] or [])
        for position, line in enumerate(draft.source_lines, 1):
            self._add_line(draft, scope | {"line": line, "position": position}, lookups)
        # With no good line there is no group, but the header's own faults are still reported.
        for group in dict.fromkeys(line.group for line in draft.lines) or [Missing([], None)]:
            values = _attempt(self._header, scope | {"group": group}, draft.header_faults)
            draft.headers[str(group)] = _tidy_fields(self._recipe.header, values, draft.header_faults)
        misses, used = lookups.collect()
        draft.header_faults = list(dict.fromkeys(draft.header_faults + misses))
        # A gap in the header's own row, such as the warehouse's, is told once and not for every line.
        told = {fault.text for fault in draft.header_faults}
        draft.line_faults = [fault for fault in draft.line_faults if fault.text not in told]
        draft.used |= used
        return draft

    def _add_line(self, draft: Draft, scope: Json, lookups: Lookups) -> None:
        faults: list[Reason] = []
        warnings: list[Reason] = []
        shares: list[Json] = []
        values = _attempt(self._line, scope, faults)
        if values is not None and values["_keep"]:
            _judge(self._recipe.line_checks, values, faults, warnings)
            scope |= values
            for share in values["_expand"] or [{}]:
                scope["share"] = share
                shares.append(_tidy_fields(self._recipe.line, _attempt(self._share, scope, faults), faults))
        group = str(tidy(values["_group"]) or "") if values else ""
        misses, used = lookups.collect()
        position = scope["position"]
        if faults or misses:
            # A check's own words say more than the failure that follows from the same fault.
            faults = [fault for fault in faults if fault.code != "expression"] or faults
            draft.line_faults += [_on_line(fault, position) for fault in dict.fromkeys(faults + misses)]
        elif values is not None:
            key = values["_key"] or position
            draft.lines += [
                Line(f"{key}/{index}", position, group, fields, used) for index, fields in enumerate(shares)
            ]
            draft.warnings += [_on_line(warning, position) for warning in warnings]


def _on_line(reason: Reason, position: int) -> Reason:
    return msgspec.structs.replace(reason, line=position)


def _lets(table: str, lets: Json, only_if: str | None = None) -> list[Step]:
    return [Step(name, f"{table}.{name}", value, only_if) for name, value in lets.items()]


def _checks(table: str, checks: dict[str, Check], only_if: str | None = None) -> list[Step]:
    return [
        step
        for name, check in checks.items()
        for step in (
            Step(f"_that_{name}", f"{table}.{name}.that", check.that, only_if),
            Step(f"_says_{name}", f"{table}.{name}.message", check.model_dump()["message"], only_if, f"_that_{name}"),
        )
    ]


def _fields(table: str, fields: Json) -> list[Step]:
    return [Step(f"_field{index}", f"{table}.{key}", value) for index, (key, value) in enumerate(fields.items())]


def _attempt(program: Program, scope: Json, faults: list[Reason]) -> Json | None:
    try:
        return program.run(scope)
    except Failure as failure:
        faults.append(Reason("expression", str(failure)))
        return None


def _judge(checks: dict[str, Check], values: Json, faults: list[Reason], warnings: list[Reason]) -> None:
    for name, check in checks.items():
        passed = values[f"_that_{name}"]
        if isinstance(passed, Missing):
            passed.use()
        elif not passed:
            code = "wait" if check.otherwise == "wait" else f"check.{name}"
            says = values[f"_says_{name}"]
            text = str(says) if isinstance(check.message, str) else both(str(says["en"]), str(says["zh"]))
            (warnings if check.otherwise == "warn" else faults).append(Reason(code, text))


def _tidy_fields(keys: Json, values: Json | None, faults: list[Reason]) -> Json:
    fields: Json = {}
    value: Any
    for key, value in zip(keys, values.values(), strict=True) if values else ():
        try:
            if (value := tidy(value)) is not None:
                fields[key] = value
        except ValueError as error:
            faults.append(Reason("expression", str(Failure(key, error))))
    return fields
