"""Jushuitan's other in/outbound documents and purchase returns as a source."""

import re
import time
from collections.abc import AsyncIterator, Sequence
from functools import partial
from itertools import batched, groupby
from operator import itemgetter

from qsyncd.codec import Json
from qsyncd.connectors.findings import Finding
from qsyncd.connectors.jushuitan.blind_spots import ARCHIVE, Mode
from qsyncd.connectors.jushuitan.client import INOUT_QUERY, MARK, PAGE_SIZE, Jushuitan
from qsyncd.connectors.jushuitan.spec import Read
from qsyncd.connectors.sources import Page, Position, Record, Sought
from qsyncd.connectors.windows import scan, windows
from qsyncd.period import Period, day_of

PATHS = {"other_inout": INOUT_QUERY, "purchase_returns": "/open/purchaseout/query"}
LONGEST_WINDOW = 7 * 86400 - 60
DRAFT_WINDOWS = 2
BY_DATE = {"date_type": 2}
IDS_AT_ONCE = 30
NEARBY = 2 * 86400
LATER_STATUSES = (ARCHIVE, "Cancelled", "Delete")
DRAFT_STATUSES = {
    "other_inout": ("WaitConfirm", "Confirming", "OuterConfirming"),
    "purchase_returns": ("Creating", "WaitConfirm", "Confirming"),
}

type Marks = list[tuple[int, int]]
"""The highest row version that had been read by each of some recent times."""


class JushuitanSource:
    def __init__(self, jushuitan: Jushuitan, spec: Read) -> None:
        self._jushuitan = jushuitan
        self._spec = spec
        self._path = PATHS[spec.documents]
        self.form = spec.documents

    async def inspect(self) -> list[Finding]:
        now = int(time.time())
        await self._fetch({}, now - 60, now, 0)
        await self._hidden_sites()
        return [Finding.fine(f"Jushuitan answers {self._path}.")]

    async def read(self, position: Position) -> AsyncIterator[Page]:
        """Follow the row version `ts` where rows have one, and windows of modified time otherwise.

        A slow transaction can surface below the cursor, so it starts from where it stood `overlap`
        before the watermark. Until it has stood that long, windows cover the gap.
        """
        began, overlap = self._jushuitan.stopwatch(), self._jushuitan.settings.overlap
        marks: Marks = [(at, version) for at, version in position.cursor.get("marks", [])]
        ripe = [mark for mark in marks if mark[0] <= min(position.watermark, began()) - overlap]
        marks = marks[max(len(ripe) - 1, 0) :]
        highest = max((version for _, version in marks), default=0)
        versioned = self._path == INOUT_QUERY

        if marks:
            async for records in self._from_version(marks[0][1]):
                versioned = versioned and all(record.raw.get("ts") for record in records)
                highest = max(highest, _highest_version(records))
                yield Page(records)
        by_window = not (ripe and versioned)

        for begin, end in windows(position.watermark, overlap, LONGEST_WINDOW):
            async for records in self._window(begin, end, whole=by_window):
                versioned = versioned and all(record.raw.get("ts") for record in records)
                # Rows that a filter showed may be ahead of others that the cursor has yet to reach.
                highest = max(highest, _highest_version(records)) if by_window else highest
                yield Page(records)
            if position.watermark < end < began() - 1:
                yield Page([], Position(end, position.cursor))

        now = int(self._jushuitan.stopwatch()())
        marks = [mark for mark in marks if mark[0] < now] + [(now, highest)]
        yield Page([], Position(began(), {"marks": marks} if highest and versioned else {}))

    async def read_before(self, start: float) -> AsyncIterator[Page]:
        """Drafts: if confirming one leaves its date alone, it would pass for a document from before `start`."""
        end = int(min(start, time.time()))
        for begin in range(end - DRAFT_WINDOWS * LONGEST_WINDOW, end, LONGEST_WINDOW):
            for status in DRAFT_STATUSES[self._spec.documents]:
                async for records in self._scan({"status": status}, begin, begin + LONGEST_WINDOW):
                    yield Page(records)

    def reach(self, period: Period) -> Period:
        return period

    async def read_days(self, days: Period) -> AsyncIterator[list[Record]]:
        for query in [{}, *await self._blind_queries()]:
            async for records in self._scan(query | BY_DATE, *days.seconds(self._jushuitan.zone)):
                yield records

    async def look_up(self, documents: Sequence[Sought]) -> list[Record]:
        found: dict[str, Record] = {}
        for query in [{}, *await self._blind_queries(*DRAFT_STATUSES[self._spec.documents])]:
            unseen = sorted((one.day, one.key) for one in documents if one.key not in found)
            for day, some in groupby(unseen, key=itemgetter(0)):
                for batch in batched((key for _, key in some), IDS_AT_ONCE, strict=False):
                    ids = [*map(int, batch)] if self._path == INOUT_QUERY else batch
                    # Whether ids are enough without a window is unknown.
                    begin, end = Period.of(day).seconds(self._jushuitan.zone)
                    window = begin - NEARBY, end + NEARBY
                    records, _ = await self._fetch(query | BY_DATE | {"io_ids": ids}, *window, 0)
                    found |= {record.key: record for record in records}
        return list(found.values())

    async def _from_version(self, version: int) -> AsyncIterator[list[Record]]:
        while True:
            rows, _ = await self._jushuitan.query(self._path, {"start_ts": version, "is_get_total": False})
            yield (records := [_record(row) for row in rows])
            # The last row may come again, and the counts mean nothing in this mode.
            if _highest_version(records) <= version:
                return
            version = _highest_version(records)

    async def _window(self, begin: int, end: int, *, whole: bool) -> AsyncIterator[list[Record]]:
        """The window, or after the cursor only what that may have left out."""
        if whole:
            async for records in self._scan({}, begin, end):
                yield records
        queries = await self._blind_queries()
        # To archive a document is no news, and the nightly run finds any that was archived before it was read.
        if not whole and all(query.get("status", ARCHIVE) == ARCHIVE for query in queries):
            queries = [query for query in queries if "status" not in query]
        for query in queries:
            async for records in self._scan(query, begin, end):
                yield records

    async def _blind_queries(self, *more_statuses: str) -> list[Json]:
        """The filters that show what a plain query may leave out."""
        sites: list[Json] = [{"wms_co_id": site} for site in await self._hidden_sites()]
        wanted = LATER_STATUSES + more_statuses
        statuses = await self._jushuitan.blind_spots.statuses(self._path, Mode.CHANGES, wanted)
        return sites + [site | {"status": status} for status in statuses for site in [{}, *sites]]

    async def _hidden_sites(self) -> list[int]:
        blind_spots = self._jushuitan.blind_spots
        if self._path != INOUT_QUERY or await blind_spots.shows_every_site(self._path, Mode.CHANGES):
            return []
        sites = self._spec.sites or await self._jushuitan.sub_sites()
        return [site for site in sites if await blind_spots.hides(self._path, Mode.CHANGES, site)]

    def _scan(self, query: Json, begin: int, end: int) -> AsyncIterator[list[Record]]:
        return scan(partial(self._fetch, query), begin, end, PAGE_SIZE)

    async def _fetch(self, query: Json, begin: int, end: int, page: int) -> tuple[list[Record], int]:
        # Whether a window includes its ends is unknown, so it is a second wider on each side.
        clock = self._jushuitan.wall_clock
        window = {"modified_begin": clock(begin - 1), "modified_end": clock(end + 1)}
        rows, count = await self._jushuitan.query(self._path, query | window, page)
        return [_record(row) for row in rows], count


def _record(row: Json) -> Record:
    key = str(row["io_id"])
    ours = MARK in re.findall(r"\w+", str(row.get("labels")))
    return Record(key, key, row, day_of(row.get("io_date")), ours, str(row.get("so_id") or ""))


def _highest_version(records: list[Record]) -> int:
    return max((int(record.raw.get("ts") or 0) for record in records), default=0)
