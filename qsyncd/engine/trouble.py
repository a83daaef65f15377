"""What keeps a strategy from polling or delivering, and when it tries again."""

import structlog

from qsyncd import clock
from qsyncd.connectors.gate import LONGEST_PAUSE
from qsyncd.connectors.settings import Retry
from qsyncd.errors import QsyncError, Unavailable
from qsyncd.language import phrase

log = structlog.get_logger()


def explain(error: Exception) -> str:
    return (
        str(error)
        if isinstance(error, QsyncError)
        else phrase(t"unexpected {type(error).__name__}; the log has the details")
    )


class Trouble:
    def __init__(self, activity: str, retry: Retry) -> None:
        self.message: str | None = None
        self.resume_at = 0.0
        self._activity = activity
        self._retry = retry
        self._failures = 0

    def note(self, error: Exception) -> None:
        self.message = explain(error)
        self._failures += 1
        # An unavailable connection has its own pause.
        failures = 1 if isinstance(error, Unavailable) else self._failures
        self.resume_at = clock.steady() + self._retry.delay(failures, LONGEST_PAUSE)
        log.error(
            f"{self._activity} failed",
            reason=self.message,
            exc_info=None if isinstance(error, QsyncError) else error,
        )

    def try_now(self) -> None:
        self.resume_at = 0

    def clear(self) -> None:
        self.message, self._failures = None, 0
