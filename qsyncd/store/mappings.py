"""The mapping tables that all strategies share."""

from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import batched, takewhile

from qsyncd import clock, codec
from qsyncd.codec import Json
from qsyncd.store import remapped
from qsyncd.store.database import EACH, Database, Row, Session, as_json

type Cells = dict[str, str]
type Criteria = tuple[tuple[str, str], ...]

CACHED_LOOKUPS = 20_000
ROWS_AT_ONCE = 2000
MOST_EXAMPLES = 50
FILLED = "filled"
"""In a person's row, names the cells that a strategy has added."""


@dataclass(frozen=True, slots=True)
class Edit:
    key: str
    before: Cells | None
    after: Cells | None
    by_person: bool = True


@dataclass
class Changes:
    added: int = 0
    changed: int = 0
    removed: int = 0
    unchanged: int = 0
    examples: dict[str, list[Json]] = field(default_factory=lambda: {"added": [], "changed": [], "removed": []})
    posted_with_old_row: Json = field(default_factory=lambda: {"count": 0, "numbers": []})

    def count(self, edit: Edit) -> None:
        kind = (
            "unchanged"
            if edit.before == edit.after
            else "added"
            if not edit.before
            else "changed"
            if edit.after
            else "removed"
        )
        setattr(self, kind, getattr(self, kind) + 1)
        if kind in self.examples and len(self.examples[kind]) < MOST_EXAMPLES:
            self.examples[kind].append({"key": codec.decode(edit.key), "before": edit.before, "after": edit.after})


@dataclass(frozen=True)
class Filling:
    """All the rows that one strategy has for a table."""

    table: str
    origin: str
    rows: Sequence[Cells]
    system: str | None
    completes: Sequence[str]
    """Columns that it may also fill where a person's row for the same Kingdee code has left them empty."""


class Mappings:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.revision = 0
        """Rises with every change while this process runs."""
        self.find = lru_cache(CACHED_LOOKUPS)(self._find)
        self.on_change: Callable[[], None] | None = None

    def tables(self) -> dict[str, list[str]]:
        """Each table's key columns."""
        rows = self._database.read_now("SELECT name, key_columns FROM mapping_tables")
        return {name: codec.decode(columns) for name, columns in rows}

    def _find(self, table: str, criteria: Criteria) -> list[Cells]:
        """The matching rows that people have set, or else those that a strategy has."""
        wanted, key_columns = dict(criteria), self.tables().get(table, [])
        index, where, values = "", "", [table]
        if wanted.keys() >= set(key_columns):
            where, values = "AND key = ?", [table, _key(wanted, key_columns)]
        elif "kingdee" in wanted:
            index, where, values = "INDEXED BY mappings_kingdee", "AND kingdee = ?", [table, wanted["kingdee"]]
        elif leading := list(takewhile(wanted.__contains__, key_columns)):
            first = _key(wanted, leading).removesuffix("]")
            where, values = "AND key > ? AND key < ?", [table, f"{first},", f"{first}-"]
        sql = f"SELECT cells, by_person FROM mappings {index} WHERE table_name = ? {where}"
        rows = [(codec.decode(cells), by_person) for cells, by_person in self._database.read_now(sql, values)]
        rows = [(row, by_person) for row, by_person in rows if all(row.get(name) == code for name, code in criteria)]
        return [row for row, by_person in rows if by_person] or [row for row, _ in rows]

    async def rows(self, table: str, *, by_people: bool = False) -> list[Cells]:
        sql = "SELECT cells FROM mappings WHERE table_name = ? AND by_person >= ? ORDER BY key"
        return [codec.decode(cells) for (cells,) in await self._database.read(sql, [table, by_people])]

    async def filled(self, table: str, origin: str) -> list[Cells]:
        sql = "SELECT cells FROM mappings WHERE table_name = ? AND origin = ? AND NOT by_person"
        return [codec.decode(cells) for (cells,) in await self._database.read(sql, [table, origin])]

    async def update(
        self, table: str, key_columns: list[str], rows: Sequence[Cells], origin: str, *, dry_run: bool, claim: bool
    ) -> Changes:
        """A person's rows, by key. A column that they lack is left as it is, and an empty cell clears its column.

        With `claim`, a strategy's row becomes the person's even if nothing in it changes.
        """
        async with self._editing(table, origin, dry_run) as editor:
            if not dry_run:
                await editor.session.all(
                    "INSERT OR IGNORE INTO mapping_tables VALUES (?, ?)", [table, as_json(key_columns)]
                )
            for batch in batched(rows, ROWS_AT_ONCE, strict=False):
                keyed = {_key(row, key_columns): row for row in batch}
                stored = await editor.stored(f"AND key IN {EACH}", as_json(list(keyed)))
                edits = []
                for key, row in keyed.items():
                    before = codec.decode(stored[key]["cells"]) if key in stored else None
                    theirs = key not in stored or bool(stored[key]["by_person"])
                    after = _restated(before or {}, row, key_columns, by_person=theirs)
                    # A sheet that was exported and comes back has not made every row in it a person's.
                    edits.append(Edit(key, before, after, by_person=theirs or claim or after != before))
                await editor.apply(edits, stored)
        return editor.changes

    async def fill(self, filling: Filling, *, dry_run: bool) -> Changes:
        """Replace the strategy's own rows. A row that a person or another strategy has set stays theirs."""
        key_columns = self.tables()[filling.table]
        keyed = {_key(row, key_columns): row for row in filling.rows}
        by_code = {row.get("kingdee"): row for row in filling.rows}
        async with self._editing(filling.table, filling.origin, dry_run) as editor:
            stored = await editor.stored()
            edits = [Edit(key, None, row, by_person=False) for key, row in keyed.items() if key not in stored]
            for key, old in stored.items():
                before = codec.decode(old["cells"])
                if not old["by_person"] and old["origin"] == filling.origin:
                    edits.append(Edit(key, before, keyed.get(key), by_person=False))
                elif old["by_person"] and before.get("system") == filling.system and "kingdee" in before:
                    master = by_code.get(before["kingdee"], {})
                    if gaps := {name: master[name] for name in filling.completes if name in master.keys() - before}:
                        edits.append(Edit(key, before, before | gaps | {FILLED: " ".join(gaps)}))
            await editor.apply(edits, stored)
        return editor.changes

    @asynccontextmanager
    async def _editing(self, table: str, origin: str, dry_run: bool) -> AsyncIterator[Editor]:
        """All or nothing. The waiting documents then go round again."""
        try:
            async with self._database.transaction() as session:
                yield (editor := Editor(session, table, origin, dry_run))
                if editor.wrote:
                    await session.all(
                        """UPDATE documents SET state = 'pending', due = 0
                        WHERE strategy IN (SELECT name FROM strategies) AND state = 'waiting'"""
                    )
        finally:
            self.revision += 1
            self.find.cache_clear()
        if self.on_change:
            self.on_change()
        if editor.restated:
            numbers = await remapped.mark(self._database, table, self.tables()[table], editor.restated, dry_run=dry_run)
            editor.changes.posted_with_old_row = {"count": len(numbers), "numbers": numbers[:MOST_EXAMPLES]}


class Editor:
    def __init__(self, session: Session, table: str, origin: str, dry_run: bool) -> None:
        self.session = session
        self.changes = Changes()
        self.wrote = False
        self.restated: dict[str, tuple[Cells, Cells]] = {}
        """By key, the rows that now mean something else, before and after."""
        self._table = table
        self._origin = origin
        self._dry_run = dry_run

    async def stored(self, where: str = "", *values: str) -> dict[str, Row]:
        sql = f"SELECT key, cells, origin, by_person FROM mappings WHERE table_name = ? {where}"
        return {row["key"]: row for row in await self.session.all(sql, [self._table, *values])}

    async def apply(self, edits: Iterable[Edit], stored: dict[str, Row]) -> None:
        table, origin, now = self._table, self._origin, clock.steady()
        upserts, removals, history = [], [], []
        for edit in edits:
            self.changes.count(edit)
            old = stored.get(edit.key)
            if old and edit.before == edit.after and edit.by_person == old["by_person"]:
                continue
            if edit.before and edit.after and remapped.outdated(edit.before, edit.after):
                self.restated[edit.key] = edit.before, edit.after
            after = as_json(edit.after) if edit.after else None
            history.append((table, edit.key, now, origin, old and old["cells"], after))
            if edit.after:
                upserts.append((table, edit.key, after, edit.after.get("kingdee"), origin, edit.by_person))
            else:
                removals.append((table, edit.key))
        if history and not self._dry_run:
            self.wrote = True
            await self.session.many("INSERT OR REPLACE INTO mappings VALUES (?, ?, ?, ?, ?, ?)", upserts)
            await self.session.many("DELETE FROM mappings WHERE table_name = ? AND key = ?", removals)
            await self.session.many("INSERT INTO mapping_changes VALUES (NULL, ?, ?, ?, ?, ?, ?)", history)


def _restated(before: Cells, row: Cells, key_columns: Sequence[str], *, by_person: bool) -> Cells:
    """What a strategy took from one Kingdee record does not carry over to another."""
    if row.get("kingdee", before.get("kingdee")) != before.get("kingdee"):
        derived = [FILLED, *before.get(FILLED, "").split()] if by_person else before.keys() - {*key_columns, "name"}
        before = {column: value for column, value in before.items() if column not in derived}
    return {column: value for column, value in (before | row).items() if value}


def _key(row: Cells, key_columns: Sequence[str]) -> str:
    return as_json([row[column] for column in key_columns])
