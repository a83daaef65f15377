"""Finding the documents that were posted with a mapping row that has changed since."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import batched

from qsyncd import codec
from qsyncd.codec import Json
from qsyncd.store import item_codes
from qsyncd.store.database import EACH, Database, as_json

ROWS_AT_ONCE = 200
DOCUMENTS_AT_ONCE = 500
REMARKS = {"name", "kingdee_name", "preferred", "matched", "filled"}
"""Columns that reach no bill."""

type Cells = dict[str, str]


def outdated(used: Cells, now: Cells) -> bool:
    """A column that was only added since is not what the bill was posted with."""
    return any(now.get(column) != value for column, value in used.items() if column not in REMARKS)


async def mark(
    database: Database,
    table: str,
    key_columns: Sequence[str],
    rows: Mapping[str, tuple[Cells, Cells]],
    *,
    dry_run: bool,
) -> list[str]:
    """`rows` are by key, before and after. Returns the target's numbers of the bills that have the old values."""
    candidates: set[int] = set()
    for batch in batched(rows.values(), ROWS_AT_ONCE, strict=False):
        codes = {before[column] for before, _ in batch for column in key_columns if column != "system"}
        sql = "SELECT rowid FROM item_codes WHERE item_codes MATCH ?"
        candidates |= {row[0] for row in await database.read(sql, [item_codes.any_of(codes)])} if codes else set()

    def keyed(mappings: list[Json]) -> Iterator[tuple[str, Cells]]:
        for row in (row for used in mappings if used["table"] == table for row in used["rows"]):
            if (key := as_json([row.get(column) for column in key_columns])) in rows:
                yield key, row

    numbers: list[str] = []
    touched = {f"{table} {key}" for key in rows}
    for ids in batched(sorted(candidates), DOCUMENTS_AT_ONCE, strict=False):
        marks: dict[int, set[str]] = {}
        for document_id, number, mappings, marked in await database.read(
            f"""SELECT id, parts.number, mappings, remapped FROM parts JOIN documents ON id = document_id
            WHERE document_id IN {EACH} AND stage = 'done' AND strategy NOT LIKE '%~%'""",
            [as_json(ids)],
        ):
            stale = {f"{table} {key}" for key, row in keyed(codec.decode(mappings)) if outdated(row, rows[key][1])}
            numbers += [number] if stale else []
            if stale or marked:
                # A row that is changed back takes its mark off again.
                marks.setdefault(document_id, set(codec.decode(marked or "[]")) - touched).update(stale)
        if marks and not dry_run:
            async with database.transaction() as session:
                await session.many(
                    "UPDATE documents SET remapped = nullif(?, '[]') WHERE id = ?",
                    [(as_json(sorted(keys)), document_id) for document_id, keys in marks.items()],
                )
    return numbers
