"""Why a channel did not take a message, and what is done about it."""

import ssl
from enum import Enum, auto

from qsyncd.alerts.settings import Channel
from qsyncd.errors import QsyncError


class Fault(Enum):
    PASSING = auto()
    """Tried again soon."""
    RATE = auto()
    """Tried again once the robot's block should be over."""
    SETUP = auto()
    """Tried again now and then, and at a reload."""
    MESSAGE = auto()
    """Its headlines are sent in its place."""


class Undelivered(QsyncError):
    """Its text never holds the channel's address or secret."""

    def __init__(self, message: str, fault: Fault, wait: float = 0) -> None:
        super().__init__(message)
        self.fault = fault
        self.wait = wait


def trust(channel: Channel) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=channel.ca_file)
    except OSError as error:
        raise Undelivered(f"ca_file cannot be used: {error}", Fault.SETUP) from None
