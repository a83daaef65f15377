"""Signals, and stopping without cutting a write short."""

import asyncio
import signal

import structlog

from qsyncd.service import Service

log = structlog.get_logger()

GRACE = 60
PATIENCE = 30
"""How long to wait for another process to let go of the state."""


class Signals:
    """Caught from the first moment, because an unhandled SIGHUP or SIGTERM kills the process."""

    def __init__(self) -> None:
        self.stop = asyncio.Event()
        self.reload = asyncio.Event()
        self.hurry = asyncio.Event()
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGHUP, self.reload.set)
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, lambda: (self.hurry if self.stop.is_set() else self.stop).set())


async def stop(service: Service, signals: Signals) -> None:
    """Finish the writes in flight, unless a second signal comes."""
    log.info("stopping", reason="finishing the writes in flight")
    stopping, hurry = asyncio.create_task(service.stop(GRACE)), asyncio.create_task(signals.hurry.wait())
    await asyncio.wait([stopping, hurry], return_when=asyncio.FIRST_COMPLETED)
    hurry.cancel()
    stopping.cancel()
    await asyncio.wait([stopping])
