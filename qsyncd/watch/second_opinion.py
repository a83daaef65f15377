"""Telling an outage from one lost call, sooner than the connection's own next probe would."""

import asyncio
from contextlib import suppress

from qsyncd import clock
from qsyncd.connectors.gate import Gate
from qsyncd.errors import Condition, QsyncError, Unavailable
from qsyncd.service import Service

WAIT = 10


class SecondOpinions:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._asked: dict[str, tuple[Unavailable, asyncio.Task[bool]]] = {}

    def confirms(self, gate: Gate) -> bool:
        """Whether the connection has failed again since its fault. The first call about a fault starts the look."""
        if not gate.fault:
            return False
        fault, look = self._asked.get(gate.name, (None, None))
        if look and fault is gate.fault:
            return look.done() and look.result()
        if look:
            look.cancel()
        self._asked[gate.name] = gate.fault, asyncio.create_task(self._still_down(gate))
        return False

    async def close(self) -> None:
        looks = [look for _, look in self._asked.values()]
        for look in looks:
            look.cancel()
        await asyncio.gather(*looks, return_exceptions=True)

    async def _still_down(self, gate: Gate) -> bool:
        await asyncio.sleep(WAIT)
        if gate.paused_until > clock.steady() and gate.name in self._service.links:
            with suppress(QsyncError):
                async with self._service.trial(self._service.config) as links:
                    try:
                        await links[gate.name].greet()
                    except Unavailable as fault:
                        return fault.condition is Condition.DOWN
        return False
