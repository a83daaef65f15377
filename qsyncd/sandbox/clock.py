"""The vendors' wall clock, which is UTC+8 wherever the host is."""

import re
import time
from collections.abc import Callable
from datetime import datetime, timedelta, timezone

type Clock = Callable[[], float]

CHINA = timezone(timedelta(hours=8))
_WALL_TEXT = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d")


def system_clock() -> float:
    # Looked up on each call, so that a test which patches `time.time` is obeyed.
    return time.time()


def in_china(moment: datetime) -> datetime:
    """A naive time is taken to be China's already."""
    return moment.astimezone(CHINA) if moment.tzinfo else moment.replace(tzinfo=CHINA)


def wall_text(moment: datetime) -> str:
    return moment.isoformat(" ")[:19]


def parse_wall_text(text: str) -> datetime:
    if not _WALL_TEXT.fullmatch(text):
        raise ValueError(f"{text!r} is not of the form 2026-01-31 08:00:00")
    return in_china(datetime.fromisoformat(text))
