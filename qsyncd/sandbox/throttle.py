"""Limits on how fast and how many calls a server takes."""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

type Breach = Literal["second", "minute", "concurrency"]

# Calls paced exactly at a limit must not be refused over the rounding of float times.
_ROUNDING = 1e-4


@dataclass(slots=True)
class RateLimits:
    """None turns a limit off."""

    per_second: int | None = None
    per_minute: int | None = None
    concurrency: int | None = None
    clock_skew: float | None = 600


def exceeds(value: float, limit: float | None) -> bool:
    return limit is not None and value > limit


class Throttle:
    def __init__(self) -> None:
        self.in_flight = 0
        self._admitted: defaultdict[str, list[float]] = defaultdict(list)

    def admit(self, now: float, limits: RateLimits, *, counter: str = "", fixed_minute: bool = False) -> Breach | None:
        """Count a call, or name the limit that it breaks. A refused call is not counted."""
        if exceeds(self.in_flight + 1, limits.concurrency):
            return "concurrency"
        if limits.per_second is None and limits.per_minute is None:
            return None
        times = self._admitted[counter]
        del times[: bisect_left(times, now - 60 + _ROUNDING)]
        if exceeds(len(times) - bisect_left(times, now - 1 + _ROUNDING) + 1, limits.per_second):
            return "second"
        in_earlier_minute = bisect_left(times, now - now % 60) if fixed_minute else 0
        if exceeds(len(times) - in_earlier_minute + 1, limits.per_minute):
            return "minute"
        times.append(now)
        return None
