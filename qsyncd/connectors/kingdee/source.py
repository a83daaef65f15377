"""Any Kingdee form as a source."""

import time
from collections.abc import AsyncIterator, Sequence
from itertools import batched

from qsyncd.connectors.base import Page, Position, QuietSource, Record
from qsyncd.connectors.kingdee.client import Kingdee
from qsyncd.connectors.kingdee.query import BILLS_PER_QUERY, Form, Rows, among, literal
from qsyncd.connectors.kingdee.spec import Read
from qsyncd.errors import Blocked


class KingdeeSource(QuietSource):
    def __init__(self, kingdee: Kingdee, spec: Read) -> None:
        self._kingdee = kingdee
        self._spec = spec
        self._form = Form(kingdee, spec.form, spec.entry, spec.optional)
        self._header = {"id": "FID", "number": "FBillNo"} | spec.header
        self._line = {"id": self._form.line_id} | spec.line

    async def read(self, position: Position) -> AsyncIterator[Page]:
        began = time.time()
        since = min(position.watermark, began) - self._kingdee.settings.overlap
        found = False
        async for ids in self._changed_since(since):
            found = True
            for batch in batched(ids, BILLS_PER_QUERY, strict=False):
                yield Page(await self._fetch(batch))
        # Lost permission looks like an empty form. The watermark waits, so that nothing is passed over.
        if found or await self.shows_anything():
            yield Page([], Position(self._kingdee.covered(began)))

    async def reread(self, keys: Sequence[str]) -> list[Record]:
        records = []
        for batch in batched(map(int, keys), BILLS_PER_QUERY, strict=False):
            records += await self._fetch(batch)
        return records

    async def shows_anything(self) -> bool:
        return await anext(self._form.ids("FID > 0", limit=1), None) is not None

    async def _changed_since(self, since: float) -> AsyncIterator[list[int]]:
        # Approval moves only its own date, so both are asked about.
        moment = literal(self._kingdee.wall_clock(since))
        while dates := [key for key in self._spec.changed if self._form.has(key)]:
            try:
                async for ids in self._form.ids(" or ".join(f"{key} >= {moment}" for key in dates)):
                    yield ids
                return
            except Blocked as error:
                if not self._form.learn_absence(error) or all(map(self._form.has, dates)):
                    raise
        raise Blocked(f"{self._spec.form} has none of the dates in read.changed; name one that moves on a save")

    async def _fetch(self, ids: Sequence[int]) -> list[Record]:
        header = [*self._header.values(), *self._spec.changed]
        bills = await self._form.bills(among("FID", ids), header, list(self._line.values()))
        if unseen := set(ids) - {bill.id for bill in bills}:
            # Either deleted, or without lines. Asking for lines again rules out a bill that has just got some.
            empty = await self._form.headers(among("FID", sorted(unseen)), header)
            if empty:
                where = among("FID", [bill.id for bill in empty])
                again = await self._form.bills(where, header, list(self._line.values()))
                bills += {bill.id: bill for bill in empty + again}.values()
        return [self._record(bill) for bill in bills]

    def _record(self, bill: Rows) -> Record:
        raw = {name: bill.header.get(key) for name, key in self._header.items()}
        raw["lines"] = [{name: line.get(key) for name, key in self._line.items()} for line in bill.lines]
        return Record(str(bill.id), str(raw["number"] or f"FID-{bill.id}"), raw)
