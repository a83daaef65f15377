"""Finding out whether a plain query shows every status, which saves six calls in each look-up."""

import asyncio
import time
from datetime import timedelta

from qsyncd import clock, codec
from qsyncd.connectors.jushuitan.blind_spots import Mode
from qsyncd.connectors.jushuitan.client import INOUT_QUERY, Jushuitan

DAY = 86400
TELLING = ("WaitConfirm", "Cancelled")
SECOND = timedelta(seconds=1)


class Survey:
    def __init__(self, jushuitan: Jushuitan) -> None:
        self._jushuitan = jushuitan
        self._turn = asyncio.Lock()
        self._due = 0.0

    async def make(self) -> None:
        """At most once a day, look for a draft or a voided document and ask for it plainly. The blind spots learn."""
        jushuitan = self._jushuitan
        async with self._turn:
            if clock.steady() < self._due:
                return
            self._due, now = clock.steady() + DAY, time.time()
            week = {"modified_begin": jushuitan.wall_clock(now - 6 * DAY), "modified_end": jushuitan.wall_clock(now)}
            for status in await jushuitan.blind_spots.statuses(INOUT_QUERY, Mode.NUMBERS, TELLING):
                rows, _ = await jushuitan.query(INOUT_QUERY, week | {"status": status})
                if rows and (at := codec.to_datetime(rows[0].get("modified"))):
                    around = {"modified_begin": f"{at - SECOND:%F %T}", "modified_end": f"{at + SECOND:%F %T}"}
                    await jushuitan.query(INOUT_QUERY, around)
                    return
