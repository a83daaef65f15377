"""A state with years of documents in it: a few are really delivered, and their rows are then copied."""

import asyncio
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from benchmarks.support.runs import qsyncd
from qsyncd.sandbox import Line
from tests.support.site import Site

DAY = 86400
# The sources do not have the copies, so all are older than what a poll reads again.
YOUNGEST, OLDEST = 60 * DAY, 1100 * DAY
ONE_HELD_IN = 1000


async def fill(site: Site, documents: int) -> None:
    """Bring the state to this many documents. One in a thousand waits for a mapping or is dead."""
    site.retailer.history(days=4, per_day=1)
    site.jushuitan.add_sku("NEW-1", "未对应的新品")
    for line in (Line("NEW-1", 1), Line("CUP-RED", 0)):
        site.jushuitan.add_document([line], site=20001, category=1)
    await qsyncd(site, "sync", status=1)
    await asyncio.to_thread(_multiply, site.folder / "state" / "state.db", documents)


def _multiply(path: Path, documents: int) -> None:
    with closing(sqlite3.connect(path, isolation_level=None)) as link:
        link.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -1000000; BEGIN")
        _plan(link, documents)
        moment = {"received_at": "copy.at", "effective_at": "copy.at", "since": "copy.at"}
        own = {"key": "'9' || copy.id", "number": "one.number || '.' || copy.id"}
        day = "date(copy.at, 'unixepoch', '+8 hours')"
        _copy(link, "documents", "id", id="copy.id", day=day, due="NULL", watch_until="NULL", **own, **moment)
        _copy(link, "records", "document_id", document_id="copy.id")
        _copy(link, "parts", "document_id", document_id="copy.id", number=own["number"])
        _copy(link, "events", "document_id", document_id="copy.id", id="NULL", at="copy.at")
        link.executescript("""
            CREATE VIRTUAL TABLE temp.words USING fts5vocab (main, item_codes, instance);
            CREATE TEMP TABLE codes AS SELECT doc, group_concat(term, ' ') AS codes FROM words GROUP BY doc;
            INSERT INTO item_codes (rowid, codes) SELECT id, codes FROM copy CROSS JOIN codes ON doc = original;
            PRAGMA journal_mode = WAL;
        """)


def _plan(link: sqlite3.Connection, documents: int) -> None:
    """Makes the table `copy`: each new document's id, its original, and when it arrived."""

    def originals(*states: str) -> list[int]:
        return [one for one, state in link.execute("SELECT id, state FROM documents") if state in states]

    delivered, held = originals("delivered"), originals("waiting", "dead")
    [(last,)] = link.execute("SELECT max(id) FROM documents")
    first, step = time.time() - OLDEST, (OLDEST - YOUNGEST) / documents

    def original(turn: int) -> int:
        lap, place = divmod(turn, ONE_HELD_IN)
        return delivered[turn % len(delivered)] if place else held[lap % len(held)]

    link.execute("CREATE TEMP TABLE copy (id INTEGER PRIMARY KEY, original, at)")
    link.executemany(
        "INSERT INTO copy VALUES (?, ?, ?)",
        ((turn, original(turn), first + turn * step) for turn in range(last + 1, documents + 1)),
    )


def _copy(link: sqlite3.Connection, table: str, owner: str, /, **changed: str) -> None:
    """Every column that is not `changed` keeps the original's value, so a new one needs nothing here."""
    columns = [name for (name,) in link.execute("SELECT name FROM pragma_table_info(?)", [table])]
    values = ", ".join(changed.get(column, f"one.{column}") for column in columns)
    link.execute(f"CREATE TEMP TABLE {table}_originals AS SELECT * FROM {table}")
    link.execute(f"CREATE INDEX {table}_by_owner ON {table}_originals ({owner})")
    link.execute(
        f"""INSERT INTO {table} ({", ".join(columns)})
        SELECT {values} FROM copy CROSS JOIN {table}_originals AS one ON one.{owner} = copy.original"""
    )
