"""The limit on guessing passwords."""

from collections import defaultdict

from qsyncd import clock

WINDOW = 15 * 60
# The first is the tight one, so that guessing from one machine does not lock a user out of their own.
MOST = {"name and address": 5, "name": 25, "address": 30}


class Attempts:
    def __init__(self) -> None:
        self._recent: list[tuple[float, str, str]] = []

    def admit(self, name: str, address: str) -> float:
        """Count an attempt and return 0, or return the seconds until one is allowed.

        It is counted before the password is checked, so that attempts made side by side count too.
        """
        now = clock.steady()
        self._recent = [attempt for attempt in self._recent if attempt[0] > now - WINDOW]
        times: dict[str, list[float]] = defaultdict(list)
        for at, their_name, their_address in self._recent:
            alike = (their_name, their_address) == (name, address), their_name == name, their_address == address
            for scope, counts in zip(MOST, alike, strict=True):
                times[scope] += [at] * counts
        waits = [times[scope][-most] + WINDOW - now for scope, most in MOST.items() if len(times[scope]) >= most]
        if not waits:
            self._recent.append((now, name, address))
        return max(waits, default=0)

    def forgive(self, name: str, address: str) -> None:
        self._recent = [attempt for attempt in self._recent if attempt[1:] != (name, address)]
