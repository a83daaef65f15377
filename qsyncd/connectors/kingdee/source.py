"""Any Kingdee form as a source."""

from collections.abc import AsyncIterator, Callable, Sequence
from functools import partial
from itertools import batched

from qsyncd.connectors.base import Page, Position, QuietSource, Record, Sought
from qsyncd.connectors.findings import Finding
from qsyncd.connectors.kingdee.client import Kingdee
from qsyncd.connectors.kingdee.metadata import inspect_reading
from qsyncd.connectors.kingdee.query import BILLS_PER_QUERY, Form, Rows, among, dated_in, literal
from qsyncd.connectors.kingdee.spec import Read
from qsyncd.errors import Blocked
from qsyncd.period import Period, day_of

APPROVED = "FApproveDate"
# Older bills are in closed periods.
STILL_EDITABLE = 62 * 86400


class KingdeeSource(QuietSource):
    def __init__(self, kingdee: Kingdee, spec: Read) -> None:
        self._kingdee = kingdee
        self._spec = spec
        self.form = spec.form.upper()
        self._form = Form(kingdee, spec.form, spec.entry, spec.optional)
        self._header = {"id": "FID", "number": "FBillNo"} | spec.header
        self._line = {"id": self._form.line_id} | spec.line

    async def read(self, position: Position) -> AsyncIterator[Page]:
        began = self._kingdee.stopwatch()
        since = min(position.watermark, began()) - self._kingdee.settings.overlap
        # Lost permission looks like an empty form, and can begin or end in mid-poll. The watermark
        # moves only if bills were visible on both sides of a scan that missed none.
        for seen_before in (False, True):
            found, whole = False, True
            async for ids in self._ids(partial(self._changed_since, since, position.start)):
                yield Page(records := await self._fetch(ids))
                found, whole = True, whole and len(records) == len(ids)
            if not whole or ((found or not seen_before) and not await self._form.shows_anything("FID")):
                return
            if found or seen_before:
                yield Page([], Position(began()))
                return

    async def read_before(self, start: float) -> AsyncIterator[Page]:
        """Approved bills: to edit one is to un-audit it, which erases when it was first approved."""
        first, last = (literal(self._kingdee.wall_clock(moment)) for moment in (start - STILL_EDITABLE, start))
        if APPROVED in self._spec.changed:
            between = f"{APPROVED} >= {first} and {APPROVED} < {last}"
            async for ids in self._ids(lambda: between if self._form.has(APPROVED) else "FID = 0"):
                yield Page(await self._fetch(ids))

    def reach(self, period: Period) -> Period:
        return period

    async def read_days(self, days: Period) -> AsyncIterator[list[Record]]:
        async for ids in self._ids(lambda: dated_in(days)):
            yield await self._fetch(ids)

    async def look_up(self, documents: Sequence[Sought]) -> list[Record]:
        return await self.reread([one.key for one in documents])

    async def reread(self, keys: Sequence[str]) -> list[Record]:
        records = []
        for batch in batched(map(int, keys), BILLS_PER_QUERY, strict=False):
            records += await self._fetch(batch)
        return records

    async def confirms_deletion(self, keys: Sequence[str]) -> bool:
        # Read again after that answer, so that permission regained in between deletes nothing.
        return await self._form.shows_anything("FID") and not await self.reread(keys)

    async def inspect(self) -> list[Finding]:
        spec = self._spec
        keys = {
            f"read.{table}.{name}": key for table in ("header", "line") for name, key in getattr(spec, table).items()
        }
        keys |= {f"read.changed ({key})": key for key in spec.changed}
        return await inspect_reading(self._kingdee, spec.form, spec.entry, keys, spec.optional, self._first_bill)

    async def _first_bill(self) -> AsyncIterator[list[Record]]:
        # Also with no bill, this has Kingdee judge every key.
        await self._fetch([0])
        async for ids in self._ids(lambda: ""):
            yield await self._fetch(ids[:1])

    def _changed_since(self, since: float, start: float) -> str:
        # Approval moves only its own date, so both are asked about.
        clock, changed = self._kingdee.wall_clock, self._spec.changed
        terms = [f"{key} >= {literal(clock(since))}" for key in changed if self._form.has(key)]
        if len(terms) < len(changed):
            # Without one of those dates, every bill of the last weeks may have changed.
            terms.append(f"FDate >= {literal(clock(max(start, since - STILL_EDITABLE))[:10] + ' 00:00:00')}")
        return " or ".join(terms)

    async def _ids(self, where: Callable[[], str]) -> AsyncIterator[Sequence[int]]:
        """`where` is asked again when the server turns out to lack a key in it."""
        while True:
            condition = where()
            try:
                async for rows in self._form.pages("FID", [], condition):
                    for batch in batched((int(row["FID"]) for row in rows), BILLS_PER_QUERY, strict=False):
                        yield batch
                return
            except Blocked as error:
                if not self._form.learn_absence(error) or where() == condition:
                    raise

    async def _fetch(self, ids: Sequence[int]) -> list[Record]:
        header = [*self._header.values(), *self._spec.changed, "FDate"]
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
        number = str(raw["number"] or f"FID-{bill.id}")
        return Record(str(bill.id), number, raw, day_of(bill.header["FDate"]), given_number=number)
