"""Keeping a write's request and reply for its documents' history."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from qsyncd import codec
from qsyncd.documents import Exchange

_current: ContextVar[Exchange | None] = ContextVar("exchange", default=None)


@contextmanager
def recording() -> Iterator[Exchange]:
    with _current.set(exchange := Exchange()):
        yield exchange


def note_request(operation: str, request: object) -> None:
    if exchange := _current.get():
        exchange.operation, exchange.request = operation, request


def note_reply(reply: object, secrets: Iterable[str]) -> None:
    if exchange := _current.get():
        text = codec.encode(reply)
        # A vendor can echo a credential in its message.
        echoed = any(len(secret) > 3 and codec.encode(secret)[1:-1] in text for secret in secrets)
        exchange.reply = "not kept, because it quotes a secret" if echoed else reply
