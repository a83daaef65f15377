"""What the state remembers of each strategy, and which accounts its ledger is true of."""

import time
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass

from qsyncd import clock, codec
from qsyncd.codec import Json
from qsyncd.errors import ConfigError
from qsyncd.store import runs
from qsyncd.store.database import Database, Row, Session, as_json

DOCUMENTS = "SELECT id FROM documents WHERE strategy = :name"
UNPOSTED = "NOT posted AND id NOT IN (SELECT document_id FROM parts)"


@dataclass(frozen=True)
class Binding:
    source: str
    target: str
    form: str
    number_pattern: str


@dataclass(frozen=True)
class Profile:
    name: str
    binding: Binding
    selection: str
    start: float


@dataclass(frozen=True)
class Progress:
    watermark: float | None
    cursor: Json
    polled_at: float | None
    completed: bool
    empty_polls: int = 0
    """How many polls in a row have found nothing new or changed."""


class Strategies:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def progress(self, name: str) -> Progress:
        for row in await self._database.read("SELECT * FROM strategies WHERE name = ?", [name]):
            position = row["watermark"], codec.decode(row["cursor"])
            return Progress(*position, row["polled_at"], bool(row["completed"]), row["empty_polls"])
        return Progress(None, {}, None, completed=False)

    async def incomplete(self, names: Iterable[str]) -> list[str]:
        """Those of the strategies that have never completed a run."""
        return [name for name in names if not (await self.progress(name)).completed]

    async def note_poll(self, name: str, at: float, *, empty: bool = False, read_everything: bool = False) -> None:
        sql = """UPDATE strategies SET polled_at = ?1, watermark = iif(?2, ?1, watermark),
        empty_polls = iif(?3, empty_polls + 1, 0) WHERE name = ?4"""
        async with self._database.transaction() as session:
            await session.all(sql, [at, read_everything, empty, name])

    async def note_completion(self, name: str) -> None:
        async with self._database.transaction() as session:
            await session.all("UPDATE strategies SET completed = 1 WHERE name = ?", [name])

    async def is_bound_to(self, profile: Profile) -> bool:
        sql = "SELECT 1 FROM strategies WHERE name = ? AND binding = ?"
        return bool(await self._database.read(sql, [profile.name, as_json(profile.binding)]))

    async def check(self, profile: Profile) -> None:
        """Raises ConfigError if the ledger is about other accounts, and nobody has said what to do."""
        async with self._database.transaction() as session:
            await _verdict(session, profile, await _row(session, profile.name))

    async def decide(self, profile: Profile, *, keep: bool) -> list[str]:
        """Record a person's answer for the next start or reload. Returns the changes that it is about."""
        async with self._database.transaction() as session:
            row = await _row(session, profile.name)
            changes = await _changes(session, profile, row) if row else []
            if changes:
                decision = as_json({"binding": profile.binding, "keep": keep})
                await session.all("UPDATE strategies SET decision = ? WHERE name = ?", [decision, profile.name])
            return changes

    async def activate(self, profile: Profile, configured: Collection[str]) -> bool:
        """Bring the state in line with the config. True if the source is to be read again from `start`."""
        values = asdict(profile) | {"binding": as_json(profile.binding), "now": clock.steady()}
        async with self._database.transaction() as session:
            row = await _row(session, profile.name) or await _follow_rename(session, profile, configured)
            verdict = await _verdict(session, profile, row)
            if verdict == "afresh":
                retired = f"{profile.name}~{time.time_ns()}"
                await session.all("UPDATE strategies SET name = ? WHERE name = ?", [retired, profile.name])
                row = None
            elif verdict == "keep":
                await session.all(
                    f"UPDATE OR REPLACE parts SET account = :account WHERE document_id IN ({DOCUMENTS})",
                    {"name": profile.name, "account": profile.binding.target},
                )
            await session.all(
                """INSERT INTO strategies (name, binding, selection, start) VALUES (:name, :binding, :selection, :start)
                ON CONFLICT DO UPDATE SET binding = :binding, selection = :selection, start = :start,
                decision = NULL""",
                values,
            )
            if row is None or row["binding"] != values["binding"]:
                # History that was asked for in a rehearsal is not wanted in other accounts.
                await runs.abandon_backfills(session, profile.name)
            if row is None:
                return False
            reread = await _follow_changes(session, profile, row, values)
            await _resume(session, values)
            return reread


async def _row(session: Session, name: str) -> Row | None:
    return await session.one("SELECT * FROM strategies WHERE name = ?", [name])


async def _follow_rename(session: Session, profile: Profile, configured: Collection[str]) -> Row | None:
    """A strategy that differs from a vanished one in its name alone takes over that one's ledger."""
    alike = await session.all(
        "SELECT name FROM strategies WHERE binding = ? AND selection = ? AND name NOT LIKE '%~%'",
        [as_json(profile.binding), profile.selection],
    )
    if len(gone := [name for (name,) in alike if name not in configured]) == 1:
        await session.all("UPDATE strategies SET name = ? WHERE name = ?", [profile.name, gone[0]])
        await session.all("UPDATE OR IGNORE pauses SET strategy = ? WHERE strategy = ?", [profile.name, gone[0]])
    return await _row(session, profile.name)


async def _changes(session: Session, profile: Profile, row: Row) -> list[str]:
    old, new = codec.decode(row["binding"]), asdict(profile.binding)
    if old == new:
        return []
    # Nothing is at stake before the first write, so mending a mistyped address needs no decision.
    if not await session.one(f"{DOCUMENTS} AND NOT ({UNPOSTED}) LIMIT 1", {"name": profile.name}):
        return []
    return [
        f'its {key.replace("_", " ")} was "{old[key]}" and is now "{new[key]}"' for key in new if old[key] != new[key]
    ]


async def _verdict(session: Session, profile: Profile, row: Row | None) -> str | None:
    if row is None:
        return None
    if not (changes := await _changes(session, profile, row)):
        return "afresh" if codec.decode(row["binding"])["source"] != profile.binding.source else None
    decision = codec.decode(row["decision"] or "{}")
    if decision.get("binding") == asdict(profile.binding):
        return "keep" if decision["keep"] else "afresh"
    raise ConfigError(
        f"strategies.{profile.name}: has delivered documents, but {' and '.join(changes)}. "
        f"If those documents still count as delivered, run: qsyncd ledger keep {profile.name}. "
        f"To deliver everything from start again, run: qsyncd ledger afresh {profile.name}"
    )


async def _follow_changes(session: Session, profile: Profile, row: Row, values: Json) -> bool:
    if profile.start > row["start"]:
        await session.all(
            f"""UPDATE documents SET state = 'ignored', due = NULL, reasons = '[]', since = :now
            WHERE strategy = :name AND effective_at < :start AND NOT set_aside AND {UNPOSTED}
            AND repairs ->> 'from_history' IS NULL""",
            values,
        )
    other_source = codec.decode(row["binding"])["source"] != profile.binding.source
    reread: bool = profile.start < row["start"] or profile.selection != row["selection"] or other_source
    if reread:
        await session.all(
            "UPDATE strategies SET watermark = NULL, cursor = '{}', polled_at = NULL WHERE name = :name",
            values,
        )
    return reread


async def _resume(session: Session, values: Json) -> None:
    # A write that was on the wire when the last process ended is timed from now.
    await session.all(
        """UPDATE parts SET stage = iif(stage = 'intent', 'unknown', stage), unsure_since = :now
        WHERE (stage = 'intent' OR unsure_since IS NOT NULL)
        AND (SELECT strategy FROM documents WHERE id = document_id) = :name""",
        values,
    )
    # The recipe may have changed, and so may the clock that the back-offs were set by.
    await session.all("UPDATE documents SET due = 0 WHERE strategy = :name AND due > 0", values)
    await session.all("UPDATE documents SET due = 0 WHERE strategy = :name AND state = 'waiting'", values)
