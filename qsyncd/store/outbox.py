"""Handing documents to workers, and recording what they did."""

import math
from collections import Counter
from collections.abc import AsyncIterator, Collection, Iterable, Sequence
from dataclasses import dataclass

import msgspec

from qsyncd import clock, codec
from qsyncd.documents import UNDELIVERED, Document, Part, Reason, Repairs, Stage, Standing, State, lookalike_among
from qsyncd.store import item_codes
from qsyncd.store.database import EACH, Database, Row, Session, as_json
from qsyncd.store.history import add_events
from qsyncd.store.mappings import Mappings
from qsyncd.store.tallies import tally

read_reasons = msgspec.json.Decoder(list[Reason]).decode
read_repairs = msgspec.json.Decoder(Repairs).decode

COLUMNS = """id, key, number, standing, state, repairs, accepted, lookalike, reasons, strategy, day, version, since,
attempts, struck_at, watch_until, posted, digest, posted_from, past_voids, set_aside, due"""
"""Then comes the record."""
NO_REPAIRS = Repairs()

SAVE = """UPDATE documents
SET (state, since, due, reasons, attempts, struck_at, watch_until, posted, past_voids, accepted, posted_from, lookalike)
= (column1, column2, column3, column4, column5, column6, column7, column8, column9, column10, column11, column12)
FROM (VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)) WHERE id = column13"""

# The source or a person got there first, so the worker's verdict is dropped. The ledger is still kept.
SAVE_STALE = """UPDATE documents SET
    state = CASE WHEN ?1 THEN 'sending' WHEN state = 'sending' THEN 'pending' ELSE state END,
    due = CASE WHEN ?1 OR state = 'sending' THEN 0 ELSE due END,
    watch_until = ?2, posted = ?3, past_voids = ?4
WHERE id = ?5 AND NOT set_aside"""


@dataclass(frozen=True)
class Book:
    """Where a target number is unique."""

    account: str
    form: str


@dataclass(frozen=True)
class Claim:
    document_id: int
    strategy: str
    number: str


class Outbox:
    def __init__(self, database: Database, mappings: Mappings) -> None:
        self._database = database
        self._mappings = mappings
        self.reserved: set[tuple[Book, str]] = set()
        """Numbers that workers are about to claim."""
        self.holds = 0
        """Rises whenever a document is held for want of a mapping."""

    async def take(self, strategy: str, most: int, busy: Collection[int], states: Iterable[State]) -> list[Document]:
        """Documents that were made due, or in these states have fallen due, in the order in which they took effect."""
        rows = await self._database.read(
            f"""SELECT {COLUMNS}, raw FROM documents INDEXED BY documents_due LEFT JOIN records ON document_id = id
            WHERE strategy = ? AND due <= ? AND id NOT IN {EACH} AND (due = 0 OR state IN {EACH})
            ORDER BY due, effective_at LIMIT ?""",
            [strategy, clock.steady(), as_json(list(busy)), as_json(list(states)), most],
        )
        return await self._with_parts(rows)

    async def by_key(self, strategy: str, keys: Iterable[str], *, with_records: bool = False) -> dict[str, Document]:
        """To look at."""
        raw = "(SELECT raw FROM records WHERE document_id = id)" if with_records else "NULL"
        rows = await self._database.read(
            f"SELECT {COLUMNS}, {raw} FROM documents WHERE strategy = ? AND key IN {EACH}",
            [strategy, as_json(list(keys))],
        )
        return {document.key: document for document in await self._with_parts(rows)}

    async def undelivered(self, strategy: str, most: int) -> AsyncIterator[list[Document]]:
        """To look at, `most` at a time."""
        for state in UNDELIVERED:
            last = 0
            while rows := await self._database.read(
                f"""SELECT {COLUMNS}, raw FROM documents INDEXED BY documents_state JOIN records ON document_id = id
                WHERE strategy = ? AND state = ? AND id > ? ORDER BY id LIMIT ?""",
                [strategy, state.value, last, most],
            ):
                yield await self._with_parts(rows)
                last = rows[-1]["id"]

    async def _with_parts(self, rows: Sequence[Row]) -> list[Document]:
        documents = {row[0]: document_from(row) for row in rows}
        if documents:
            for row in await self._database.read(
                f"SELECT * FROM parts WHERE document_id IN {EACH} ORDER BY document_id, position",
                [as_json(list(documents))],
            ):
                documents[row["document_id"]].parts.append(part_from(row))
        return list(documents.values())

    async def next_due(self, strategy: str, states: Iterable[State], busy: Collection[int] = ()) -> float | None:
        rows = await self._database.read(
            f"""SELECT due FROM documents INDEXED BY documents_due
            WHERE strategy = ? AND due IS NOT NULL AND state IN {EACH} AND id NOT IN {EACH} ORDER BY due LIMIT 1""",
            [strategy, as_json(list(states)), as_json(list(busy))],
        )
        return rows[0][0] if rows else None

    async def look_again(self, strategy: str, states: Iterable[State], *, only_overdue: bool = False) -> None:
        """Bring forward the checks that are only waiting for the target to change."""
        async with self._database.transaction() as session:
            await session.all(
                f"UPDATE documents SET due = 0 WHERE strategy = ? AND due > 0 AND due <= ? AND state IN {EACH}",
                [strategy, clock.steady() if only_overdue else math.inf, as_json(list(states))],
            )

    async def has_conflict(self, strategy: str, code: str) -> bool:
        sql = """SELECT 1 FROM documents INDEXED BY documents_state
        WHERE strategy = ? AND state = 'conflict' AND json_extract(reasons, '$[0].code') = ? LIMIT 1"""
        return bool(await self._database.read(sql, [strategy, code]))

    async def claims(self, book: Book, numbers: Iterable[str]) -> dict[str, Claim]:
        """Who holds these target numbers, by number in lower case."""
        rows = await self._database.read(
            f"""SELECT parts.number, id, strategy, documents.number FROM parts JOIN documents ON id = document_id
            WHERE parts.number IN {EACH} AND account = ? AND form = ?""",
            [as_json(list(numbers)), book.account, book.form],
        )
        return {row[0].lower(): Claim(*row[1:]) for row in rows}

    async def save(self, documents: Sequence[Document], revision: int, book: Book | None = None) -> set[int]:
        """Record states, history and, for a `book`, the ledger. Returns the ids that changed under the worker.

        `revision` is that of the mappings which the worker used.
        """
        if not documents:
            return set()
        async with self._database.transaction() as session:
            stale = await _stale(session, documents)
            # An import that came in meanwhile could not wake these, as they were not waiting yet.
            wake = revision != self._mappings.revision
            await session.many(SAVE, [_columns(one, wake) for one in documents if one.id not in stale])
            await session.many(
                SAVE_STALE,
                [
                    (_state(one) is State.SENDING, one.watch_until, one.posted, one.past_voids, one.id)
                    for one in documents
                    if one.id in stale
                ],
            )
            await add_events(session, "qsyncd", [(one.id, event) for one in documents for event in one.events])
            await _tally(session, [one for one in documents if one.id not in stale])
            await item_codes.index(session, documents)
            if book:
                await _replace_parts(session, documents, book)
        for document in documents:
            document.events.clear()
            document.items.clear()
            self.holds += any(reason.gap for reason in document.reasons)
        return stale


async def _stale(session: Session, documents: Sequence[Document]) -> set[int]:
    """The ids of those that have changed. The worker's copy does not bring back bills that a person had forgotten."""
    sql = """SELECT documents.id, afresh_since FROM json_each(?) AS held CROSS JOIN documents ON documents.id = held.key
    WHERE version != held.value"""
    stale = {row[0]: row[1] for row in await session.all(sql, [as_json({one.id: one.version for one in documents})])}
    for one in documents if stale else ():
        if stale.get(one.id, 0) > one.version:
            one.parts = [part for part in one.parts if part.unsure_since or part.stage not in (Stage.SAVED, Stage.DONE)]
            one.posted, one.past_voids = False, True
    return set(stale)


async def _tally(session: Session, documents: Sequence[Document]) -> None:
    # A look-alike is what a backfill is expected to find.
    if verdicts := Counter(event.name for one in documents if not lookalike_among(one.reasons) for event in one.events):
        failed = verdicts[State.DEAD] + verdicts[State.CONFLICT]
        await tally(session, documents[0].strategy, delivered=verdicts[State.DELIVERED], failed=failed)


def _state(one: Document) -> State:
    return State.SENDING if one.in_flight else one.state


def _columns(one: Document, wake: bool) -> tuple[object, ...]:
    due = 0 if wake and one.state is State.WAITING else one.due
    accepted = as_json(one.accepted) if one.accepted else None
    lookalike = one.lookalike and as_json([one.lookalike])
    outcome = (_state(one).value, one.since, due, as_json(one.reasons), one.attempts)
    return (
        *outcome,
        one.struck_at,
        one.watch_until,
        one.posted,
        one.past_voids,
        accepted,
        one.posted_from,
        lookalike,
        one.id,
    )


async def _replace_parts(session: Session, documents: Sequence[Document], book: Book) -> None:
    await session.all(f"DELETE FROM parts WHERE document_id IN {EACH}", [as_json([one.id for one in documents])])
    await session.many(
        "INSERT INTO parts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [
            (
                *(one.id, part.position, part.number, book.account, book.form),
                *(part.stage.value, part.target_id, part.edited, part.unsure_since, part.lands_by, part.adopted),
                *map(codec.encode, (part.lines, part.payload, part.mappings)),
            )
            for one in documents
            for part in one.parts
        ],
    )


def document_from(row: Row) -> Document:
    # By position: finding twenty cells by name would take longer than decoding the record.
    document_id, key, number, standing, state, repairs, accepted, lookalike, reasons, strategy, day, version, *rest = (
        row
    )
    since, attempts, struck_at, watch_until, posted, digest, posted_from, past_voids, set_aside, due, raw = rest
    return Document(
        id=document_id,
        key=key,
        number=number,
        raw=codec.decode(raw) if raw else {},
        standing=Standing(standing),
        strategy=strategy,
        day=day,
        repairs=read_repairs(repairs) if repairs else NO_REPAIRS,
        version=version,
        state=State(state),
        since=since,
        attempts=attempts,
        struck_at=struck_at,
        watch_until=watch_until,
        posted=bool(posted),
        digest=digest,
        posted_from=posted_from,
        past_voids=bool(past_voids),
        accepted=read_reasons(accepted) if accepted else [],
        lookalike=read_reasons(lookalike)[0] if lookalike else None,
        set_aside=bool(set_aside),
        reasons=read_reasons(reasons),
        due=due,
    )


def part_from(row: Row) -> Part:
    return Part(
        position=row["position"],
        number=row["number"],
        lines=codec.decode(row["lines"]),
        payload=codec.decode(row["payload"]),
        mappings=codec.decode(row["mappings"]),
        stage=Stage(row["stage"]),
        target_id=row["target_id"],
        edited=row["edited"],
        unsure_since=row["unsure_since"],
        lands_by=row["lands_by"],
        adopted=bool(row["adopted"]),
    )
