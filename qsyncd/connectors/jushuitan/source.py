"""Jushuitan's other in/outbound documents and purchase returns as a source."""

import re
import time
from collections.abc import AsyncIterator
from functools import partial

from qsyncd.codec import Json
from qsyncd.connectors.base import Page, Position, Record
from qsyncd.connectors.jushuitan.client import INOUT_QUERY, MARK, PAGE_SIZE, Jushuitan
from qsyncd.connectors.jushuitan.spec import Read
from qsyncd.connectors.windows import scan, windows

PATHS = {"other_inout": INOUT_QUERY, "purchase_returns": "/open/purchaseout/query"}
LONGEST_WINDOW = 7 * 86400 - 60
LATER_STATUSES = ("Archive", "Cancelled", "Delete")

type Marks = list[tuple[int, int]]
"""The highest row version that had been read by each of some recent times."""


class JushuitanSource:
    def __init__(self, jushuitan: Jushuitan, spec: Read) -> None:
        self._jushuitan = jushuitan
        self._path = PATHS[spec.documents]
        self._sites: list[Json] = [{"wms_co_id": site} for site in spec.sites if self._path == INOUT_QUERY]

    async def read(self, position: Position) -> AsyncIterator[Page]:
        """Follow the row version `ts` where rows have one, and windows of modified time otherwise.

        A slow transaction can surface below the cursor, so it starts from where it stood `overlap`
        before the watermark. Until it has stood that long, windows cover the gap.
        """
        began, overlap = time.time(), self._jushuitan.settings.overlap
        marks: Marks = [(at, version) for at, version in position.cursor.get("marks", [])]
        ripe = [mark for mark in marks if mark[0] <= min(position.watermark, began) - overlap]
        marks = marks[max(len(ripe) - 1, 0) :]
        highest = max((version for _, version in marks), default=0)
        versioned = True

        if marks:
            async for records in self._from_version(marks[0][1]):
                versioned = versioned and all(record.raw.get("ts") for record in records)
                highest = max(highest, _highest_version(records))
                yield Page(records)
        plain: list[Json] = [] if ripe and versioned else [{}]

        for begin, end in windows(position.watermark, overlap, LONGEST_WINDOW):
            async for records in self._window(begin, end, plain + self._sites):
                versioned = versioned and all(record.raw.get("ts") for record in records)
                # Rows that a filter showed may be ahead of others that the cursor has yet to reach.
                highest = max(highest, _highest_version(records)) if plain else highest
                yield Page(records)
            if end < began - 1:
                yield Page([], Position(max(end, min(position.watermark, began)), position.cursor))

        reached = self._jushuitan.covered(began)
        if highest and versioned and self._path == INOUT_QUERY:
            marks = [mark for mark in marks if mark[0] < int(reached)] + [(int(reached), highest)]
            yield Page([], Position(reached, {"marks": marks}))
        else:
            yield Page([], Position(reached))

    async def _from_version(self, version: int) -> AsyncIterator[list[Record]]:
        while True:
            rows, _ = await self._jushuitan.query(self._path, {"start_ts": version, "is_get_total": False})
            yield (records := [_record(row) for row in rows])
            # The last row may come again, and the counts mean nothing in this mode.
            if _highest_version(records) <= version:
                return
            version = _highest_version(records)

    async def _window(self, begin: int, end: int, queries: list[Json]) -> AsyncIterator[list[Record]]:
        for query in queries:
            async for records in scan(partial(self._fetch, query), begin, end, PAGE_SIZE):
                yield records
        for status in self._jushuitan.status_filters(self._path, LATER_STATUSES):
            for site in [{}, *self._sites]:
                async for records in scan(partial(self._fetch, site | {"status": status}), begin, end, PAGE_SIZE):
                    yield records

    async def _fetch(self, query: Json, begin: int, end: int, page: int) -> tuple[list[Record], int]:
        # Whether a window includes its ends is unknown, so it is a second wider on each side.
        clock = self._jushuitan.wall_clock
        window = {"modified_begin": clock(begin - 1), "modified_end": clock(end + 1)}
        rows, count = await self._jushuitan.query(self._path, query | window, page)
        return [_record(row) for row in rows], count


def _record(row: Json) -> Record:
    key = str(row["io_id"])
    return Record(key, key, row, ours=MARK in re.findall(r"\w+", str(row.get("labels"))))


def _highest_version(records: list[Record]) -> int:
    return max((int(record.raw.get("ts") or 0) for record in records), default=0)
