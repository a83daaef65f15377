"""The errors that qsyncd expects, each defined by what happens next."""

from enum import StrEnum


class QsyncError(Exception):
    """A failure whose message names the cause and the mend. It is shown without a traceback."""


class ConfigError(QsyncError):
    """The configuration cannot be used. A start is refused; a reload keeps the old one."""


class StateError(QsyncError):
    """The state directory cannot be read or written. Work stops until it can."""


class Blocked(QsyncError):
    """The vendor works but refuses what one strategy asks. That strategy stops; the connection goes on."""


class Condition(StrEnum):
    UNTRIED = "untried"
    OK = "ok"
    DOWN = "down"
    THROTTLED = "throttled"
    REFUSED = "refused"


class Unavailable(QsyncError):
    """A whole connection is at fault. It pauses, and no document loses an attempt."""

    def __init__(
        self,
        message: str,
        condition: Condition = Condition.DOWN,
        *,
        maybe_done: bool = False,
        wait: float = 0,
    ) -> None:
        super().__init__(message)
        self.condition = condition
        self.maybe_done = maybe_done
        """The request may have run, or may yet run."""
        self.wait = wait
        """The shortest pause that the vendor asks for, in seconds."""

    def before_the_call(self) -> Unavailable:
        """The same fault, met while logging in: the call itself was never sent."""
        return Unavailable(str(self), self.condition, wait=self.wait)


class LoginExpired(Unavailable):
    """A write met an expired login, which has been renewed. It presumably did not run. Once, that needs no pause."""

    def __init__(self, message: str) -> None:
        super().__init__(message, Condition.REFUSED, maybe_done=True)


class VendorCrash(Unavailable):
    """The vendor's own code failed on a request. Of a write, the document may be the cause."""

    def __init__(self, message: str) -> None:
        super().__init__(message, maybe_done=True)


class Paused(QsyncError):
    """The strategy is paused, so a pass ends early. It goes on when it is resumed."""


class Stopping(Exception):
    """The process is stopping or reloading, so a call that had to wait was not made."""
