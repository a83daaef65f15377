"""What has been told, and what each channel has yet to be sent.

It is worked on in memory, so that an alert still goes out when the state cannot be written.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress

import msgspec
import structlog

from qsyncd.alerts.notice import Notice, Words
from qsyncd.errors import StateError
from qsyncd.store.memory import Memory

log = structlog.get_logger()

KEY = "alerts"
MOST_QUEUED = 100


class Told(msgspec.Struct, frozen=True):
    """The last that was said of one rule and subject."""

    at: float
    cause: str
    streak: int
    """How many alerts have followed closely on each other."""
    recovery: Words | None
    """What to say when it is over. None once that has been said."""


class Letter(msgspec.Struct):
    notice: Notice
    channels: set[str]


class Contents(msgspec.Struct):
    told: dict[str, Told] = {}
    queue: list[Letter] = []


class Logbook:
    def __init__(self, memory: Memory, contents: Contents) -> None:
        self._memory = memory
        self._contents = contents
        self._unsaved = False

    @classmethod
    async def open(cls, memory: Memory) -> Logbook:
        return cls(memory, msgspec.convert(await memory.recall(KEY) or {}, Contents))

    def last(self, key: str) -> Told | None:
        return self._contents.told.get(key)

    def tell(self, key: str, told: Told, notice: Notice, channels: Collection[str]) -> None:
        self._contents.told[key] = told
        self._unsaved = True
        if channels:
            self._contents.queue.append(Letter(notice, set(channels)))
        if len(self._contents.queue) > MOST_QUEUED:
            dropped = self._contents.queue.pop(0)
            log.warning("alert dropped", channels=sorted(dropped.channels), reason="too many are waiting to be sent")

    def queued(self, channel: str) -> list[Notice]:
        return [letter.notice for letter in self._contents.queue if channel in letter.channels]

    def delivered(self, channel: str, notices: Sequence[Notice]) -> None:
        for letter in self._contents.queue:
            if letter.notice in notices:
                letter.channels.discard(channel)
        self._drop_finished()

    def keep_channels(self, channels: Collection[str]) -> None:
        for letter in self._contents.queue:
            if gone := letter.channels - set(channels):
                letter.channels -= gone
                self._drop_finished()

    def _drop_finished(self) -> None:
        self._contents.queue = [letter for letter in self._contents.queue if letter.channels]
        self._unsaved = True

    async def save(self) -> None:
        if self._unsaved:
            self._unsaved, saved = False, False
            try:
                with suppress(StateError):
                    await self._memory.remember(KEY, self._contents)
                    saved = True
            finally:
                self._unsaved |= not saved
