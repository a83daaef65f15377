"""Wangdiantong's stock-in documents as a source."""

import time
from collections.abc import AsyncIterator
from functools import partial
from itertools import product

from qsyncd.codec import Json
from qsyncd.connectors.base import Page, Position, Record
from qsyncd.connectors.findings import Finding
from qsyncd.connectors.wangdiantong.client import STOCK_INS, Wangdiantong
from qsyncd.connectors.wangdiantong.spec import Read
from qsyncd.connectors.windows import scan, windows
from qsyncd.errors import Blocked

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
        await self._fetch(self._spec.order_types[0], self._spec.statuses[0], now - LONGEST_WINDOW, now, 0)
        return [Finding.fine("Wangdiantong answers the stock-in query.")]

    async def read(self, position: Position) -> AsyncIterator[Page]:
        began = self._wangdiantong.stopwatch()
        for begin, end in windows(position.watermark, self._wangdiantong.settings.overlap, LONGEST_WINDOW):
            # The query takes one type and one status at a time.
            for order_type, status in product(self._spec.order_types, self._spec.statuses):
                async for records in scan(partial(self._fetch, order_type, status), begin, end, self._page_size):
                    yield Page(records)
            yield Page([], Position(min(max(end, position.watermark), began())))

    async def read_before(self, start: float) -> AsyncIterator[Page]:
        """Nothing: `check_time` always tells."""
        return
        yield

    async def _fetch(self, order_type: int, status: int, begin: int, end: int, page: int) -> tuple[list[Record], int]:
        parameters = {
            "start_time": self._wangdiantong.wall_clock(begin),
            "end_time": self._wangdiantong.wall_clock(max(end, begin + 1)),
            "order_type": str(order_type),
            "status": str(status),
            "page_no": str(page),
            "page_size": str(self._page_size),
        }
        reply = await self._wangdiantong.query(*STOCK_INS, parameters)
        records = [_record(row) for row in reply.get("stockin_list") or []]
        # The count is valid on page 0 only. Without one, a full page may hide more.
        count = int(reply.get("total_count") or 0) or len(records) + (len(records) == self._page_size)
        return records, count


def _record(row: Json) -> Record:
    number = row.get("stockin_no") or row.get("order_no")
    if not number or "stock_in_order_detail_list" in row:
        raise Blocked("Wangdiantong's records are not those of the enterprise edition, the only one supported")
    return Record(str(row.get("stockin_id") or number), str(number), row)
