"""An index by modification time, so that a window does not scan all history."""

from bisect import bisect_left, bisect_right
from datetime import datetime


class Timeline[T]:
    def __init__(self) -> None:
        self._times: list[datetime] = []
        self._items: list[T] = []

    def add(self, item: T, moment: datetime) -> None:
        position = bisect_right(self._times, moment)
        self._times.insert(position, moment)
        self._items.insert(position, item)

    def remove(self, item: T, moment: datetime) -> None:
        position = self._items.index(item, bisect_left(self._times, moment))
        del self._times[position], self._items[position]

    def between(self, first: datetime, last: datetime) -> list[T]:
        """Oldest first, both ends included."""
        return self._items[bisect_left(self._times, first) : bisect_right(self._times, last)]
