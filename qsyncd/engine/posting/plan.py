"""The target documents that one source document should become."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from qsyncd.connectors.content import NO_LINE
from qsyncd.connectors.targets import Bill, Books
from qsyncd.documents import Document, Part, Reason, Stage, Standing
from qsyncd.engine.drafts import draft_of
from qsyncd.engine.expressions import Failure
from qsyncd.engine.lookups import Finder, as_record
from qsyncd.engine.posting import stock
from qsyncd.engine.posting.stock import Shortages
from qsyncd.engine.strategy import Strategy
from qsyncd.engine.transform import Draft, Line
from qsyncd.engine.verdicts import WITHDRAWN, unclear
from qsyncd.language import phrase

NO_LINES = Reason("no_lines", phrase("It has no lines to post."))


@dataclass(slots=True)
class Plan:
    number: str | None = None
    parts: dict[str, Part] = field(default_factory=dict)
    faults: list[Reason] = field(default_factory=list)
    withdrawn: Reason | None = None
    """Why the target should hold nothing at all."""
    warnings: list[Reason] = field(default_factory=list)
    positions: dict[str, int] = field(default_factory=dict)
    """By key, each line's number in the source."""
    splittable: Draft | None = None
    """The lines, if it depends on when they became good how they are shared among parts."""


def make_plan(
    document: Document, strategy: Strategy, books: Books, find: Finder, short: Shortages, *, split: bool = False
) -> Plan:
    """`short` has the lines that must wait for stock."""
    plan = _by_the_recipe(document, strategy, books, find, short, split or strategy.recipe.on_bad_line == "split")
    whole = document.posted and all(part.stage is Stage.DONE and part.payload for part in document.parts)
    if whole and document.posted_from == document.digest and document.standing is Standing.IN_EFFECT:
        # Its source has not changed, so a recipe or an option that has makes no conflict of it.
        return Plan(plan.number, {part.number: replace(part) for part in document.parts}, warnings=plan.warnings)
    return plan


def _by_the_recipe(
    document: Document, strategy: Strategy, books: Books, find: Finder, short: Shortages, split: bool
) -> Plan:
    transform, plan = strategy.transform, Plan()
    try:
        plan.number = _base_number(document) or transform.number(document.raw)
    except Failure as failure:
        plan.faults.append(Reason("expression", str(failure)))
        return plan
    if document.standing is Standing.UNCLEAR:
        plan.faults.append(unclear(document, transform))
    plan.withdrawn = WITHDRAWN.get(document.standing)
    if plan.faults or plan.withdrawn:
        return plan

    draft = draft_of(document, strategy, find)
    if day := document.repairs.day:
        draft.headers = {group: books.redated(header, day) for group, header in draft.headers.items()}
    plan.positions = {line.key: line.position for line in draft.lines}
    draft.line_faults += stock.reasons(short, plan.positions)
    draft.lines = [line for line in draft.lines if line.key not in short]
    plan.faults, plan.warnings = draft.faults, draft.warnings
    # Only a whole document can be compared with the bills that were keyed by hand.
    unchecked = document.repairs.may_be_keyed and not document.parts and not short
    if draft.header_faults or (draft.line_faults and (unchecked or not split)):
        return plan
    plan.splittable = draft if split else None
    if not draft.lines and not plan.faults:
        plan.withdrawn = NO_LINES
    try:
        for position, lines in _share_out(draft, books, document.parts if split else []).items():
            number = document.repairs.links.get(position) or part_number(plan.number, position)
            part = _part(number, position, lines, draft, books)
            plan.parts[part.number] = part
    except ValueError as error:
        plan.parts.clear()
        plan.faults.append(Reason("invalid", phrase(t"The target cannot take it: {error}.")))
    return plan


def recognise(plan: Plan, planned: Part, bill: Bill, recorded: Sequence[Part], books: Books) -> Part | None:
    """The part that a bill is, if a lost ledger had split the document otherwise than the plan does."""
    draft, number = plan.splittable, planned.number
    if not draft or not books.differences(planned.payload, bill.content):
        return None
    placed = {key for part in recorded for key in part.lines}

    def in_the_bill(line: Line) -> bool:
        differences = books.differences(_part(number, planned.position, [line], draft, books).payload, bill.content)
        return all(difference.actual != NO_LINE for difference in differences)

    for group in draft.headers:
        if lines := [
            line for line in draft.lines if line.group == group and line.key not in placed and in_the_bill(line)
        ]:
            part = _part(number, planned.position, lines, draft, books)
            if not books.differences(part.payload, bill.content):
                return part
    return None


def part_number(base: str, position: int) -> str:
    return base if position == 1 else f"{base}-{position}"


def _base_number(document: Document) -> str | None:
    """A document keeps the number that it was first sent under."""
    if not (parts := [part for part in document.parts if part.number not in document.repairs.links.values()]):
        return None
    return parts[0].number.removesuffix(f"-{parts[0].position}") if parts[0].position > 1 else parts[0].number


def _share_out(draft: Draft, books: Books, fixed: Sequence[Part]) -> dict[int, list[Line]]:
    """Lines by part. Those in a `fixed` part stay there, and the rest follow in line order."""
    homes = {key: part.position for part in fixed for key in part.lines}
    shares: dict[int, list[Line]] = {}
    groups: dict[str, list[Line]] = {}
    for line in draft.lines:
        home = shares.setdefault(homes[line.key], []) if line.key in homes else None
        if home is not None and (not home or home[0].group == line.group):
            home.append(line)
        else:
            groups.setdefault(line.group, []).append(line)
    packs = [
        [lines[index] for index in pack]
        for lines in groups.values()
        for pack in books.pack([line.fields for line in lines])
    ]
    order = {id(line): index for index, line in enumerate(draft.lines)}
    taken = {part.position for part in fixed}
    free = (position for position in count(1) if position not in taken)
    return shares | {next(free): pack for pack in sorted(packs, key=lambda pack: order[id(pack[0])])}


def _part(number: str, position: int, lines: list[Line], draft: Draft, books: Books) -> Part:
    payload = books.payload(number, draft.headers[lines[0].group], [line.fields for line in lines])
    used = draft.used | {key: rows for line in lines for key, rows in line.used.items()}
    return Part(position, number, [line.key for line in lines], payload, as_record(used))
