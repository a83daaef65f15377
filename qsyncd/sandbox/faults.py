"""What a simulator's `intercept` hook can make of a call."""

from dataclasses import dataclass


@dataclass(frozen=True)
class HttpStatus:
    """A proxy answers with an HTML page, and the call is not executed."""

    status: int = 502


@dataclass(frozen=True)
class ReplyLost:
    """The call is executed, and the connection then drops."""


@dataclass(frozen=True)
class ReplyGarbled:
    """The call is executed, and its reply is cut off in the middle."""


@dataclass(frozen=True)
class LandsLate:
    """HTTP 504 at once, and the call is executed `seconds` later."""

    seconds: float


@dataclass(frozen=True)
class Hang:
    """The call is executed after `seconds`, even if the client has gone by then."""

    seconds: float


@dataclass(frozen=True)
class Throttled:
    """The vendor's own reply to too many calls. The call is not executed."""

    per_minute: bool = False


@dataclass(frozen=True)
class InternalError:
    """The vendor's own reply to an exception on its side."""

    executed: bool = False


@dataclass(frozen=True)
class LoginExpired:
    """Every session or token lapses, and this call is told so.

    Wangdiantong has neither, and refuses the credentials of this one call.
    """

    executed: bool = False


@dataclass(frozen=True)
class HugeReply:
    """The call is executed, and its reply is padded with `size` bytes of white space."""

    size: int = 256 * 2**20


type Fault = (
    HttpStatus | ReplyLost | ReplyGarbled | LandsLate | Hang | Throttled | InternalError | LoginExpired | HugeReply
)
