"""Putting notices into one message that fits a channel."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from itertools import product

from qsyncd import clock
from qsyncd.alerts.notice import LONGEST, MOST_ITEMS, Item, Notice, Status, inert
from qsyncd.alerts.settings import Channel
from qsyncd.language import Language, phrase, say

LATE = 120
# How many documents to name and how much of each reason to give, from the fullest to the barest.
FULLNESS = [*product((MOST_ITEMS, 10, 5, 3), (LONGEST, 160)), (1, 160), (1, 80)]


@dataclass(frozen=True)
class Message:
    subject: str
    text: str
    notices: Sequence[Notice]
    """Those that it tells."""


@dataclass(frozen=True)
class Digest:
    channel: Channel
    zone: tzinfo
    console: str | None

    def compose(self, notices: Sequence[Notice], size: int) -> Message:
        """As many of the first notices as fit in `size` bytes, as fully as they fit."""
        taken, used = 0, len(self.channel.keyword.encode()) + 1
        for notice in notices:
            used += len("\n".join(self._lines(notice, *FULLNESS[-2])).encode()) + 2
            if taken and used > size:
                break
            taken += 1
        for most, longest in FULLNESS:
            text = "\n\n".join("\n".join(self._lines(notice, most, longest)) for notice in notices[:taken])
            message = self._message(text, notices[:taken], size)
            if message.text.endswith(text):
                break
        return message

    def headlines(self, notices: Sequence[Notice], size: int) -> Message:
        """For a channel that has refused the whole message: no links, and nobody else's words."""
        return self._message("\n".join(map(self._headline, notices)), notices, size)

    def link(self, page: str) -> str | None:
        return self.console + page if self.console and page else None

    def _message(self, text: str, notices: Sequence[Notice], size: int) -> Message:
        keyword = self.channel.keyword
        others = self._say(phrase(t" (and {len(notices) - 1} more)")) if len(notices) > 1 else ""
        cut = f"{keyword} {text}".encode()[:size].decode(errors="ignore")
        return Message(f"{keyword} {self._headline(notices[0])}{others}", cut, notices)

    def _headline(self, notice: Notice) -> str:
        label = {
            Status.FIRING: phrase("Alert: "),
            Status.REMINDER: phrase("Reminder: "),
            Status.RESOLVED: phrase("Recovered: "),
            Status.TEST: phrase("Test: "),
        }[notice.status]
        late = f" ({datetime.fromtimestamp(notice.at, self.zone):%m-%d %H:%M})"
        return self._say(label) + notice.title[self._language] + (late if clock.steady() - notice.at > LATE else "")

    def _lines(self, notice: Notice, most: int, longest: int) -> Iterator[str]:
        yield self._headline(notice)
        if notice.detail:
            yield inert(notice.detail[self._language], longest)
        named = notice.items[:most]
        for reason, numbers in self._by_reason(named).items():
            yield f"- {', '.join(numbers)}: {inert(reason, longest)}"
        if named and (others := notice.count - len(named)) > 0:
            yield self._say(phrase(t"…and {others} other document(s)."))
        if notice.advice:
            yield self._say(phrase("What to do: ")) + notice.advice[self._language]
        if link := self.link((len(notice.items) == 1 and notice.items[0].page) or notice.page):
            yield link

    def _by_reason(self, items: Sequence[Item]) -> dict[str, list[str]]:
        numbers: dict[str, list[str]] = {}
        for item in items:
            numbers.setdefault(item.reason[self._language], []).append(item.number)
        return numbers

    @property
    def _language(self) -> Language:
        return self.channel.language

    def _say(self, text: str) -> str:
        return say(text, self._language)
