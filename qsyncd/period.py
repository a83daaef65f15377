"""A run of whole days."""

import time
from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo

from qsyncd.codec import to_datetime


@dataclass(frozen=True)
class Period:
    """Both days are included."""

    first: date
    last: date

    @classmethod
    def of(cls, first: str, last: str | None = None) -> Period:
        return cls(date.fromisoformat(first), date.fromisoformat(last or first))

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    def __contains__(self, day: str) -> bool:
        return self.first.isoformat() <= day <= self.last.isoformat()

    def part(self, skipped: int, most: int) -> Period:
        first = self.first + timedelta(skipped)
        return Period(first, min(first + timedelta(most - 1), self.last))

    def seconds(self, zone: tzinfo) -> tuple[int, int]:
        """Its first and its last second, in Unix time."""
        begin, end = (
            datetime.combine(day, datetime.min.time(), zone) for day in (self.first, self.last + timedelta(1))
        )
        return int(begin.timestamp()), int(end.timestamp()) - 1


def day_at(moment: float, zone: tzinfo) -> date:
    return datetime.fromtimestamp(moment, zone).date()


def today(zone: tzinfo) -> date:
    return day_at(time.time(), zone)


def day_of(wall_clock: object) -> str:
    """The day in a vendor's time, or "" if there is none."""
    try:
        moment = to_datetime(wall_clock)
    except ValueError:
        return ""
    return moment.date().isoformat() if moment else ""
