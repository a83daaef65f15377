"""Backfills, reconciliations and stock comparisons: how far each is, and what it found."""

import asyncio
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from qsyncd import clock, codec
from qsyncd.codec import Json
from qsyncd.language import Language, both, phrase, say
from qsyncd.period import Period
from qsyncd.store.database import Database, Row, Session, as_json

COLUMNS = "id, kind, strategies, first, last, actor, started_at, finished_at, done, total, error, summary"


class Kind(StrEnum):
    BACKFILL = "backfill"
    RECONCILE = "reconcile"
    STOCK = "stock"


class Abandoned(Exception):
    """A person has stopped the run."""


@dataclass(frozen=True)
class Run:
    id: int
    kind: Kind
    strategies: list[str]
    period: Period
    actor: str
    started_at: float
    finished_at: float | None
    done: int
    total: int
    error: str | None
    summary: Json


class Runs:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def begin(self, kind: Kind, strategies: Sequence[str], period: Period, actor: str) -> Run:
        async with self._database.transaction() as session:
            [row] = await session.all(
                f"""INSERT INTO runs (kind, strategies, first, last, actor, started_at, total)
                VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING {COLUMNS}""",
                [kind, as_json(strategies), str(period.first), str(period.last), actor, clock.steady(), period.days],
            )
        return _run(row)

    async def advance(self, run: int, done: int, total: int, summary: Json | None = None) -> None:
        """Raises Abandoned."""
        changes = "done = ?, total = ?, summary = coalesce(?, summary), error = NULL"
        if not await self._update(run, changes, done, total, summary and as_json(summary)):
            raise Abandoned

    async def note_error(self, run: int, error: str | None, *, final: bool) -> None:
        await self._update(
            run, "error = ?, finished_at = ?", error and _words(error), clock.steady() if final else None
        )

    async def finish(self, run: int, summary: Json, report: Json | None = None) -> None:
        packed = report and zlib.compress(codec.encode(report), 1)
        changes = "done = total, finished_at = ?, error = NULL, summary = ?, report = ?"
        await self._update(run, changes, clock.steady(), as_json(summary), packed)

    async def _update(self, run: int, changes: str, *values: object) -> bool:
        async with self._database.transaction() as session:
            sql = f"UPDATE runs SET {changes} WHERE id = ? AND finished_at IS NULL RETURNING id"
            return bool(await session.all(sql, [*values, run]))

    async def get(self, run: int) -> Run | None:
        return next(iter(await self._select("id = ?", run)), None)

    async def newest(self, most: int, *, nightly: bool) -> list[Run]:
        return await self._select("? OR actor != 'qsyncd' ORDER BY id DESC LIMIT ?", nightly, most)

    async def unfinished(self) -> list[Run]:
        return await self._select("finished_at IS NULL")

    async def report(self, run: int) -> Json:
        [(packed,)] = await self._database.read("SELECT report FROM runs WHERE id = ?", [run])
        report: Json = codec.decode(await asyncio.to_thread(zlib.decompress, packed)) if packed else {}
        return report

    async def _select(self, where: str, *values: object) -> list[Run]:
        return [_run(row) for row in await self._database.read(f"SELECT {COLUMNS} FROM runs WHERE {where}", values)]


async def abandon_backfills(session: Session, strategy: str) -> None:
    await session.all(
        "UPDATE runs SET finished_at = ?, error = ? WHERE finished_at IS NULL AND kind = ? AND strategies = ?",
        [clock.steady(), _words(phrase("its strategy now has other accounts")), Kind.BACKFILL, as_json([strategy])],
    )


def _words(text: str) -> str:
    return as_json([text, say(text, Language.ZH)])


def _run(row: Row) -> Run:
    return Run(
        *(row["id"], Kind(row["kind"]), codec.decode(row["strategies"]), Period.of(row["first"], row["last"])),
        *(row["actor"], row["started_at"], row["finished_at"], row["done"], row["total"]),
        error=row["error"] and both(*codec.decode(row["error"])),
        summary=codec.decode(row["summary"]),
    )
