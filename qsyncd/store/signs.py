"""What the alert rules ask of the state. Each is a short walk of an index, too quick to hand to a thread."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from qsyncd import clock, codec
from qsyncd.documents import Reason, State
from qsyncd.store.database import EACH, Database, as_json
from qsyncd.store.outbox import read_reasons
from qsyncd.store.tallies import HOUR


@dataclass(frozen=True)
class Held:
    id: int
    number: str
    reasons: list[Reason]


@dataclass(frozen=True)
class Polls:
    watermark: float | None = None
    last: float | None = None
    empty: int = 0


@dataclass(frozen=True)
class PollHour:
    fruitful: bool
    longest_empty: int


class Signs:
    def __init__(self, database: Database) -> None:
        self._read = database.read_now

    def counts(self) -> dict[tuple[str, str], int]:
        """By strategy and state."""
        return {(name, state): count for name, state, count in self._read("SELECT * FROM counts WHERE documents")}

    def polls(self) -> dict[str, Polls]:
        rows = self._read("SELECT name, watermark, polled_at, empty_polls FROM strategies")
        return {name: Polls(*rest) for name, *rest in rows}

    def remembered(self, key: str) -> Any:
        rows = self._read("SELECT value FROM memory WHERE key = ?", [key])
        return codec.decode(rows[0][0]) if rows else None

    def first_hold(self, strategy: str, state: State, after: int = 0) -> float | None:
        """When the first unresolved hold began, of those after that serial."""
        sql = "SELECT since FROM unresolved WHERE strategy = ? AND state = ? AND serial > ? ORDER BY serial LIMIT 1"
        return next((since for (since,) in self._read(sql, [strategy, state.value, after])), None)

    def last_hold(self, strategy: str, state: State, began_by: float) -> int:
        """Its serial, or 0."""
        sql = (
            "SELECT serial FROM unresolved WHERE strategy = ? AND state = ? AND since <= ? ORDER BY serial DESC LIMIT 1"
        )
        return next((serial for (serial,) in self._read(sql, [strategy, state.value, began_by])), 0)

    def held(self, strategy: str, state: State, *, after: int, through: int, most: int) -> list[Held]:
        rows = self._read(
            """SELECT id, number, reasons FROM unresolved CROSS JOIN documents ON id = document_id
            WHERE unresolved.strategy = ?1 AND unresolved.state = ?2 AND documents.state = ?2
            AND serial > ?3 AND serial <= ?4 ORDER BY serial LIMIT ?5""",
            [strategy, state.value, after, through, most],
        )
        return [Held(document_id, number, read_reasons(reasons)) for document_id, number, reasons in rows]

    def failures(self, strategy: str, window: int) -> tuple[int, int]:
        """How many failed, of how many: the last batches that make up `window`, in this hour and the one before."""
        failed = total = 0
        for good, bad in self._read(
            "SELECT delivered, failed FROM outcomes WHERE strategy = ? AND hour >= ? ORDER BY batch DESC",
            [strategy, int(clock.steady() // HOUR) - 1],
        ):
            failed, total = failed + bad, total + good + bad
            if total >= window:
                break
        return failed, total

    def same_hour(self, strategy: str, moment: float, days_ago: Iterable[int]) -> dict[int, PollHour]:
        """By how many days ago, for the days on which it polled in that hour."""
        hours = {int(moment // HOUR) - 24 * days: days for days in days_ago}
        rows = self._read(
            f"SELECT hour, fruitful, longest_empty FROM poll_hours WHERE strategy = ? AND hour IN {EACH}",
            [strategy, as_json(list(hours))],
        )
        return {hours[hour]: PollHour(bool(fruitful), longest) for hour, fruitful, longest in rows}
