"""Wangdiantong's stock-in documents as a source."""

import time
from collections.abc import AsyncIterator, Sequence
from functools import partial
from itertools import product

from qsyncd.codec import Json
from qsyncd.connectors.findings import Finding
from qsyncd.connectors.sources import Page, Position, Record, Sought
from qsyncd.connectors.wangdiantong.client import STOCK_INS, Wangdiantong
from qsyncd.connectors.wangdiantong.spec import Read
from qsyncd.connectors.windows import scan, windows
from qsyncd.errors import Blocked
from qsyncd.period import Period, day_of, today

LARGEST_PAGE = 100
LONGEST_WINDOW = 30 * 86400 - 60


class WangdiantongSource:
    form = "stock_ins"

    def __init__(self, wangdiantong: Wangdiantong, spec: Read) -> None:
        self._wangdiantong = wangdiantong
        self._spec = spec
        self._page_size = min(wangdiantong.settings.batch_size, LARGEST_PAGE)

    async def inspect(self) -> list[Finding]:
        now = int(time.time())
        await self._fetch(self._kinds()[0], now - LONGEST_WINDOW, now, 0)
        return [Finding.fine("Wangdiantong answers the stock-in query.")]

    async def read(self, position: Position) -> AsyncIterator[Page]:
        began = self._wangdiantong.stopwatch()
        for begin, end in windows(position.watermark, self._wangdiantong.settings.overlap, LONGEST_WINDOW):
            async for records in self._window(begin, end):
                yield Page(records)
            yield Page([], Position(min(max(end, position.watermark), began())))

    async def read_before(self, start: float) -> AsyncIterator[Page]:
        """Nothing: `check_time` always tells."""
        return
        yield

    def reach(self, period: Period) -> Period:
        """The query knows only when a document was last changed, which can be any day since."""
        return Period(period.first, max(period.first, today(self._wangdiantong.zone)))

    def read_days(self, days: Period) -> AsyncIterator[list[Record]]:
        begin, end = days.seconds(self._wangdiantong.zone)
        return self._window(begin, min(end, max(int(time.time()), begin)))

    async def look_up(self, documents: Sequence[Sought]) -> list[Record]:
        found = []
        for document in documents:
            for kind in self._kinds():
                if records := (await self._query(kind | {"stockin_no": document.number}, 0))[0]:
                    found += [record for record in records if record.key == document.key]
                    break
        return found

    def _kinds(self) -> list[dict[str, str]]:
        """The query takes one type and one status at a time."""
        pairs = product(self._spec.order_types, self._spec.statuses)
        return [{"order_type": str(order_type), "status": str(status)} for order_type, status in pairs]

    async def _window(self, begin: int, end: int) -> AsyncIterator[list[Record]]:
        for kind in self._kinds():
            async for records in scan(partial(self._fetch, kind), begin, end, self._page_size):
                yield records

    async def _fetch(self, kind: dict[str, str], begin: int, end: int, page: int) -> tuple[list[Record], int]:
        window = {
            "start_time": self._wangdiantong.wall_clock(begin),
            "end_time": self._wangdiantong.wall_clock(max(end, begin + 1)),
        }
        return await self._query(window | kind, page)

    async def _query(self, filters: dict[str, str], page: int) -> tuple[list[Record], int]:
        parameters = filters | {"page_no": str(page), "page_size": str(self._page_size)}
        reply = await self._wangdiantong.query(*STOCK_INS, parameters)
        records = [_record(row) for row in reply.get("stockin_list") or []]
        # The count is valid on page 0 only. Without one, a full page may hide more.
        count = int(reply.get("total_count") or 0) or len(records) + (len(records) == self._page_size)
        return records, count


def _record(row: Json) -> Record:
    number = row.get("stockin_no") or row.get("order_no")
    if not number or "stock_in_order_detail_list" in row:
        raise Blocked("Wangdiantong's records are not those of the enterprise edition, the only one supported")
    return Record(str(row.get("stockin_id") or number), str(number), row, day_of(row.get("check_time")))
