"""Held documents grouped by what holds them, and the mend for each group."""

from dataclasses import dataclass, field
from enum import StrEnum

from qsyncd import codec, operations
from qsyncd.codec import Json
from qsyncd.documents import Gap, Reason
from qsyncd.engine.lookups import preferred
from qsyncd.errors import QsyncError
from qsyncd.language import phrase
from qsyncd.operations import mapping_search
from qsyncd.operations.mappings import key_of
from qsyncd.operations.missing import lacking
from qsyncd.service import Service
from qsyncd.store.causes import Causes, Held
from qsyncd.store.mappings import Cells

MOST_AT_ONCE = 5000


class Need(StrEnum):
    """What a mapping table lacks now."""

    ROW = "row"
    CELLS = "cells"
    CHOICE = "choice"
    NOTHING = "nothing"
    """It has been mended, and the documents have yet to be tried again."""


@dataclass
class Mend:
    gap: Gap
    need: Need
    key: list[str]
    rows: list[Cells]
    fields: list[str] = field(default_factory=list)
    """The cells to ask for."""
    likely: Cells | None = None
    """Another system's row for the same code."""


@dataclass
class Cause:
    key: str
    count: int
    documents: list[tuple[Held, Reason]]
    """The newest, each with its reason that is this cause."""
    mend: Mend | None


def _causes(service: Service) -> Causes:
    return Causes(service.store.database, list(service.config.strategies))


async def largest(service: Service, most: int, offset: int, examples: int) -> list[Cause]:
    groups = [
        await _described(service, key, count, await _causes(service).ids(key, examples))
        for key, count in await _causes(service).largest(most, offset)
    ]
    return [group for group in groups if group]


async def one(service: Service, key: str, most: int, before: int | None) -> Cause | None:
    count = sum((await _causes(service).sizes(key)).values())
    return await _described(service, key, count, await _causes(service).ids(key, most, before))


async def decide(service: Service, key: str, newest: int, arguments: Json) -> Json:
    """`documents.decide` for this cause's documents, but none newer than the person saw. `left` counts the rest."""
    if not (ids := await _causes(service).ids(key, MOST_AT_ONCE, newest + 1)):
        raise QsyncError(phrase("Those documents are no longer held for that reason."))
    result = await operations.perform(service, "documents.decide", arguments | {"ids": ids})
    return result | {"left": sum((await _causes(service).sizes(key)).values()) if len(ids) == MOST_AT_ONCE else 0}


async def mend(service: Service, key: str, cells: Cells, actor: str) -> Json:
    """Give the table what it lacks. For a choice, `cells` is the key of the chosen row."""
    cause = await one(service, key, 1, None)
    if not cause or not cause.mend or cause.mend.need is Need.NOTHING:
        raise QsyncError(phrase("That has been mended already."))
    gap, need, rows = cause.mend.gap, cause.mend.need, cause.mend.rows

    async def put(row: Cells, *, new: bool = False) -> Json:
        arguments = {"table": gap.table, "cells": row, "actor": actor, "new": new}
        return await operations.perform(service, "mappings.set", arguments)

    keys = [{column: row[column] for column in cause.mend.key} for row in rows]
    if need is Need.CHOICE:
        if cells not in keys:
            raise QsyncError(phrase("Choose one of the rows."))
        for row, row_key in zip(rows, keys, strict=True):
            if row.get("preferred") and row_key != cells:
                await put(row_key | {"preferred": ""})
        return await put(cells | {"preferred": "1"})
    filled = {column: text for column in cause.mend.fields if (text := cells.get(column, "").strip())}
    if not filled:
        raise QsyncError(phrase("Type or pick a code first."))
    if need is Need.CELLS:
        return [await put(row_key | filled) for row_key in keys][-1]
    return await put(filled | dict(gap.where) | ({"name": gap.label} if gap.label else {}), new=True)


async def _described(service: Service, key: str, count: int, ids: list[int]) -> Cause | None:
    """None, if its documents have moved on since they were counted."""
    found = await _causes(service).documents(ids)
    matches = [(found[number], _reasons_of(found[number], key)) for number in ids]
    if not (documents := [(held, reasons[0]) for held, reasons in matches if reasons]):
        return None
    gaps = [reason.gap for _, reasons in matches for reason in reasons if reason.gap]
    return Cause(key, count, documents, await _mend_for(service, gaps) if gaps else None)


def _reasons_of(held: Held, key: str) -> list[Reason]:
    match codec.decode(key):
        case [table, list(where)]:
            asked = (table, tuple(map(tuple, where)))
            return [reason for reason in held.reasons if reason.gap and (reason.gap.table, reason.gap.where) == asked]
        case [_, _, code]:
            return [reason for reason in held.reasons if reason.code == code]
    return []


async def _mend_for(service: Service, gaps: list[Gap]) -> Mend | None:
    table, where = gaps[0].table, dict(gaps[0].where)
    if table not in service.store.mappings.tables():
        return None
    columns = tuple(dict.fromkeys(column for gap in gaps for column in gap.columns))
    gap, key = Gap(table, gaps[0].where, columns, max(gap.label for gap in gaps)), key_of(service, table)
    rows = service.store.mappings.find(table, gap.where)
    if not rows:
        fields = [column for column in await mapping_search.usual_columns(service, table) if column not in where]
        return Mend(gap, Need.ROW, key, [], fields, _likely(service, table, where))
    best = preferred(rows)
    wanting = lacking(best, columns)
    if any(len({row.get(column) for row in best}) > 1 for column in wanting):
        return Mend(gap, Need.CHOICE, key, rows)
    return Mend(gap, Need.CELLS if wanting else Need.NOTHING, key, best, wanting)


def _likely(service: Service, table: str, where: Cells) -> Cells | None:
    # Shops tend to share their codes for goods. A warehouse's or a supplier's number means nothing elsewhere.
    if table != "items" or where.keys() != {"system", "code"}:
        return None
    find = service.store.mappings.find
    rows = [
        row for name in service.config.connections for row in find(table, (("system", name), ("code", where["code"])))
    ]
    return rows[0] if len({row.get("kingdee") for row in rows}) == 1 and "kingdee" in rows[0] else None
