"""What a plain query may leave out: statuses other than confirmed, and sites other than the main one.

Jushuitan does not say whether it does. So those are also asked for by name, until a plain reply of the
same kind has shown that there is no need.
"""

from collections.abc import Iterable
from enum import StrEnum

from qsyncd.codec import Json
from qsyncd.connectors.connection import Memory

ARCHIVE = "Archive"
"""It may be kept apart from all the others, and has moved stock, so only an archived document proves anything of it."""


class Mode(StrEnum):
    CHANGES = "changes"
    NUMBERS = "numbers"


class BlindSpots:
    def __init__(self, memory: Memory, account: str) -> None:
        self._memory = memory
        self._key = f"plain replies of {account}"
        self._seen: Json | None = None

    async def _shown(self, path: str, mode: Mode) -> Json:
        if self._seen is None:
            recalled = await self._memory.recall(self._key)
            self._seen = self._seen or recalled or {}
        shown: Json = self._seen.setdefault(f"{path} {mode}", {"every_status": False, "sites": []})
        return shown

    async def learn(self, path: str, biz: Json, rows: list[Json]) -> None:
        if "so_ids" not in biz and "io_ids" not in biz:
            await self._learn(await self._shown(path, Mode.CHANGES), biz, rows)
        # A server that adds no filter to a window of time adds none to a list of numbers.
        if "start_ts" not in biz:
            await self._learn(await self._shown(path, Mode.NUMBERS), biz, rows)

    async def _learn(self, shown: Json, biz: Json, rows: list[Json]) -> None:
        learnt = dict(shown)
        statuses = {row.get("status") for row in rows if row.get("status")} if "status" not in biz else set()
        if statuses - {"Confirmed", ARCHIVE}:
            learnt["every_status"] = True
        if ARCHIVE in statuses:
            learnt["archive"] = True
        # The cursor takes no site, so it says nothing about the queries that do.
        if "wms_co_id" not in biz and "start_ts" not in biz:
            learnt["sites"] = sorted(
                {*shown["sites"], *(int(row["wms_co_id"]) for row in rows if row.get("wms_co_id"))}
            )
        if learnt != shown:
            shown |= learnt
            await self._memory.remember(self._key, self._seen or {})

    async def statuses(self, path: str, mode: Mode, wanted: Iterable[str]) -> list[str]:
        """Those of the statuses that must be asked for by name."""
        shown = await self._shown(path, mode)
        return [status for status in wanted if not shown.get("archive" if status == ARCHIVE else "every_status")]

    async def shows_every_site(self, path: str, mode: Mode) -> bool:
        return len((await self._shown(path, mode))["sites"]) > 1

    async def hides(self, path: str, mode: Mode, site: int) -> bool:
        return not await self.shows_every_site(path, mode) and site not in (await self._shown(path, mode))["sites"]
