"""The service manager's notification protocol. Outside systemd it does nothing."""

import asyncio
import os
import socket
import time

import structlog

log = structlog.get_logger()


def notify(*fields: str) -> None:
    address = os.environ.get("NOTIFY_SOCKET")
    if not address:
        return
    if address.startswith("@"):
        address = "\0" + address[1:]
    try:
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.setblocking(False)
            channel.sendto("\n".join(field.replace("\n", " ") for field in fields).encode(), address)
    except OSError as error:
        log.warning("cannot notify systemd", reason=str(error))


def notify_reloading() -> None:
    notify("RELOADING=1", f"MONOTONIC_USEC={time.clock_gettime_ns(time.CLOCK_MONOTONIC) // 1000}")


async def feed_watchdog() -> None:
    """Show that the event loop still turns, three times in each watchdog period."""
    period = int(os.environ.get("WATCHDOG_USEC", "0")) / 1e6
    if not period or int(os.environ.get("WATCHDOG_PID", os.getpid())) != os.getpid():
        return
    while True:
        notify("WATCHDOG=1")
        await asyncio.sleep(period / 3)
