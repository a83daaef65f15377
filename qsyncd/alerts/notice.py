"""One thing to tell, in both languages, with all of its text made harmless."""

import unicodedata
from enum import StrEnum

import msgspec

from qsyncd.language import Language, say

LONGEST = 400
MOST_ITEMS = 20
# In a robot's plain text, these can mention everyone or make a link.
LOOK_ALIKES = str.maketrans("<>@[]", "＜＞＠［］")

type Words = dict[Language, str]


def inert(text: str, longest: int = LONGEST) -> str:
    """One line that mentions nobody and links nowhere."""
    visible = "".join(" " if unicodedata.category(one)[0] == "C" else one for one in text[: 4 * longest])
    line = " ".join(visible.split()).translate(LOOK_ALIKES).replace("://", "：//")
    return line if len(line) <= longest else f"{line[: longest - 1]}…"


def words(text: str) -> Words:
    return {language: inert(say(text, language)) for language in Language}


class Status(StrEnum):
    FIRING = "firing"
    REMINDER = "reminder"
    RESOLVED = "resolved"
    TEST = "test"


class Item(msgspec.Struct, frozen=True):
    """A document."""

    number: str
    reason: Words
    page: str = ""

    @classmethod
    def of(cls, number: str, reason: str, page: str = "") -> Item:
        return cls(inert(number, 60), words(reason), page)


class Notice(msgspec.Struct, frozen=True, kw_only=True):
    rule: str
    status: Status
    subject: str = ""
    """The name of a strategy, a connection or a channel."""
    at: float
    title: Words
    """Never holds a document's or a vendor's text."""
    detail: Words | None = None
    items: list[Item] = []
    count: int = 0
    """How many documents there are, named or not."""
    advice: Words | None = None
    page: str = ""
    """Its path in the console."""
