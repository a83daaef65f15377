"""Time, and waiting for it."""

import asyncio
import time
from contextlib import suppress
from weakref import WeakKeyDictionary

_offsets: WeakKeyDictionary[asyncio.AbstractEventLoop, float] = WeakKeyDictionary()


def steady() -> float:
    """Unix time that never steps while the process runs, so setting the clock cannot cut a wait short."""
    loop = asyncio.get_running_loop()
    if loop not in _offsets:
        _offsets[loop] = time.time() - loop.time()
    return _offsets[loop] + loop.time()


async def nap(seconds: float | None, until: asyncio.Event) -> None:
    """Sleep for `seconds` (for ever if None), or until the event is set."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await until.wait()
