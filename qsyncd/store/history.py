"""What happened to each document, and the writes that were made for it."""

import zlib
from collections.abc import Iterable

from qsyncd import clock, codec
from qsyncd.codec import Json
from qsyncd.documents import Event
from qsyncd.language import Phrase, both
from qsyncd.store.database import EACH, Database, Session, as_json


async def add_events(session: Session, actor: str, events: Iterable[tuple[int, Event]]) -> None:
    now, rows = clock.steady(), []
    for document_id, (name, detail, exchange) in events:
        if exchange and exchange.operation and not exchange.id:
            packed = zlib.compress(codec.encode({"request": exchange.request, "reply": exchange.reply}), 1)
            [(exchange.id,)] = await session.all(
                "INSERT INTO calls VALUES (NULL, ?, ?, ?) RETURNING id", [now, exchange.operation, packed]
            )
        chinese = detail.zh if isinstance(detail, Phrase) and detail.zh != detail else None
        rows.append((document_id, now, actor, name, detail, chinese, exchange and exchange.id))
    await session.many(
        "INSERT INTO events (document_id, at, actor, event, detail, zh, call_id) VALUES (?, ?, ?, ?, ?, ?, ?)", rows
    )


async def events_of(database: Database, document_id: int) -> list[Json]:
    rows = await database.read(
        "SELECT at, actor, event, detail, zh, call_id FROM events WHERE document_id = ? ORDER BY id", [document_id]
    )
    return [
        {"at": at, "actor": actor, "event": event, "detail": both(detail, chinese), "call": call}
        for at, actor, event, detail, chinese, call in rows
    ]


async def calls_of(database: Database, events: Iterable[Json]) -> list[Json]:
    ids = [event["call"] for event in events if event["call"]]
    rows = await database.read(f"SELECT * FROM calls WHERE id IN {EACH} ORDER BY id", [as_json(ids)])
    return [
        {"id": row["id"], "at": row["at"], "operation": row["operation"]}
        | codec.decode(zlib.decompress(row["exchange"]))
        for row in rows
    ]
