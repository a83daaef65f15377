"""Any Kingdee form as a source."""

from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from datetime import datetime
from functools import partial
from itertools import batched

from qsyncd.codec import Json, to_datetime
from qsyncd.connectors.findings import Finding
from qsyncd.connectors.kingdee.client import Kingdee
from qsyncd.connectors.kingdee.metadata import inspect_reading
from qsyncd.connectors.kingdee.query import BILLS_PER_QUERY, PAGE, Form, Rows, among, dated_in, literal
from qsyncd.connectors.kingdee.spec import Read
from qsyncd.connectors.sources import Page, Position, QuietSource, Record, Sought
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
        floors = partial(self._floors, since, position.start)
        # Lost permission looks like an empty form. So the query also asks for a witness, a bill that
        # was there before, and the watermark moves only if the scan ends with a bill in sight.
        witness = position.cursor.get("witness", 0)
        for _ in range(2):
            shown, whole, asked_for = 0, True, witness
            async for rows in self._matches(partial(_changed_or, floors, witness), floors):
                shown, witness = shown + len(rows), int(rows[-1]["FID"])
                if ids := [int(row["FID"]) for row in rows if int(row["FID"]) != asked_for or _reaches(row, floors())]:
                    yield Page(records := await self._fetch(ids))
                    whole = whole and len(records) == len(ids)
            last_reply_was_empty = shown % PAGE == 0
            if not whole or (last_reply_was_empty and not (witness := await self._form.first_id())):
                return
            if shown:
                yield Page([], Position(began(), {"witness": witness}))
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

    def _floors(self, since: float, start: float) -> dict[str, str]:
        """A bill may have changed if it has one of these dates or a later one."""
        # Approval moves only its own date, so both are asked about.
        clock, changed = self._kingdee.wall_clock, self._spec.changed
        floors = {key: clock(since) for key in changed if self._form.has(key)}
        if len(floors) < len(changed):
            # Without one of those dates, every bill of the last weeks may have changed.
            floors["FDate"] = clock(max(start, since - STILL_EDITABLE))[:10] + " 00:00:00"
        return floors

    async def _ids(self, where: Callable[[], str]) -> AsyncIterator[list[int]]:
        async for rows in self._matches(where, list):
            yield [int(row["FID"]) for row in rows]

    async def _matches(self, where: Callable[[], str], keys: Callable[[], Iterable[str]]) -> AsyncIterator[list[Json]]:
        """In batches. `where` and `keys` are asked again when the server turns out to lack a key."""
        while True:
            condition = where()
            try:
                async for rows in self._form.pages("FID", list(keys()), condition):
                    for batch in batched(rows, BILLS_PER_QUERY, strict=False):
                        yield list(batch)
                return
            except Blocked as error:
                if not self._form.learn_absence(error) or where() == condition:
                    raise

    async def _fetch(self, ids: Sequence[int]) -> list[Record]:
        def unseen(bills: list[Rows]) -> str | None:
            others = set(ids) - {bill.id for bill in bills}
            return among("FID", sorted(others)) if others else None

        header = [*self._header.values(), *self._spec.changed, "FDate"]
        bills = await self._form.find(among("FID", ids), header, self._line, unseen)
        return [self._record(bill) for bill in bills]

    def _record(self, bill: Rows) -> Record:
        raw = {name: bill.header.get(key) for name, key in self._header.items()}
        raw["lines"] = bill.lines
        number = str(raw["number"] or f"FID-{bill.id}")
        return Record(str(bill.id), number, raw, day_of(bill.header["FDate"]), given_number=number)


def _changed_or(floors: Callable[[], dict[str, str]], witness: int) -> str:
    return " or ".join([*(f"{key} >= {literal(floor)}" for key, floor in floors().items()), f"FID = {witness}"])


def _reaches(row: Json, floors: dict[str, str]) -> bool:
    return any((at := to_datetime(row[key])) and at >= datetime.fromisoformat(floor) for key, floor in floors.items())
