"""Any Kingdee form as a target: Save, Submit and Audit."""

from collections.abc import AsyncIterator, Sequence
from itertools import batched

from qsyncd.codec import Json, to_decimal
from qsyncd.connectors.findings import Finding
from qsyncd.connectors.kingdee import content, replies
from qsyncd.connectors.kingdee.client import Kingdee
from qsyncd.connectors.kingdee.metadata import describe, empty_but_required, inspect_writing
from qsyncd.connectors.kingdee.query import BILLS_PER_QUERY, Form, Rows, among, dated_in
from qsyncd.connectors.kingdee.replies import Status
from qsyncd.connectors.kingdee.spec import Write
from qsyncd.connectors.kingdee.stock import KingdeeStock
from qsyncd.connectors.targets import Bill, Books, Difference, Movement, Progress, Refusal, Stock, Wanted, Written
from qsyncd.errors import Blocked
from qsyncd.language import both
from qsyncd.period import Period, day_of

STATUSES = {
    "Z": both("draft", "暂存"),
    "A": both("saved", "创建"),
    "D": both("un-approved", "重新审核"),
    "B": both("submitted", "审核中"),
    "C": both("approved", "已审核"),
}
REACHED = {"saved": "ADBC", "submitted": "BC", "approved": "C"}
STATUS_KEYS = ["FBillNo", "FDocumentStatus", "FCancelStatus", "FModifyDate", "FDate"]


class KingdeeTarget(Books):
    def __init__(self, kingdee: Kingdee, spec: Write) -> None:
        self.gate = kingdee.gate
        self.form = spec.form.upper()
        self.create_limit = self.step_limit = kingdee.settings.batch_size
        self._kingdee = kingdee
        self._spec = spec
        self._bills = Form(kingdee, spec.form, spec.entry, optional=["FCancelStatus", "FModifyDate", *spec.costs])
        unsure = [key for key in spec.line_content + spec.prices if key.partition(".")[0] in spec.optional]
        # A bill of ours that sends such a key needs it. Looking at other people's does not.
        self._survey = Form(kingdee, spec.form, spec.entry, ["FCancelStatus", "FModifyDate", *spec.costs, *unsure])
        self._stock = KingdeeStock(kingdee, spec)
        self._prompts: Json = {"IgnoreInterationFlag": spec.skip_prompts or spec.allow_negative_stock}
        if spec.allow_negative_stock:
            self._prompts["InterationFlags"] = "STK_InvCheckResult"

    async def stock(self, payloads: Sequence[Json]) -> Stock:
        return await (self._stock.read(payloads) if self._spec.check_stock else super().stock(payloads))

    async def inspect(self, header: Json, line: Json) -> list[Finding]:
        findings = await inspect_writing(self._kingdee, self._spec, header, line)
        await self.find([Wanted("qsyncd check", [])])
        try:
            if self._spec.check_stock and not await self._stock.readable():
                findings.append(
                    Finding.note("STK_Inventory shows no stock at all, so stock is not checked beforehand.")
                )
        except Blocked as error:
            findings.append(Finding.problem(f"{error}. Let the user read it, or set the option check_stock = false."))
        return findings

    async def empty_but_required(self, payloads: Sequence[Json]) -> list[list[str]]:
        try:
            entities = await describe(self._kingdee, self._spec.form)
        except Blocked:
            entities = {}
        return [empty_but_required(self._spec, entities, payload) for payload in payloads]

    def payload(self, number: str, header: Json, lines: Sequence[Json]) -> Json:
        for line in lines:
            to_decimal(content.flatten(line).get(self._spec.quantity.lower(), "an empty quantity"))
        # Kingdee fills the form in key order, and a later key can overwrite an earlier one.
        fields = {key: value for key, value in header.items() if key.lower() not in ("fid", "fbillno")}
        return {"FID": 0, **fields, "FBillNo": number, self._spec.entry: list(lines)}

    def differences(self, expected: Json, actual: Json) -> list[Difference]:
        return content.differences(self._spec, expected, actual)

    async def find(self, wanted: Sequence[Wanted]) -> list[Bill]:
        payloads = [payload for one in wanted for payload in one.payloads]
        header, line = self._keys(payloads, [line for payload in payloads for line in payload[self._spec.entry]])

        def unseen(bills: list[Rows]) -> str | None:
            seen = {str(bill.header["FBillNo"]).casefold() for bill in bills}
            others = [one for one in wanted if one.number.casefold() not in seen]
            return _filter(others) if others else None

        return [self._bill(bill) for bill in await self._bills.find(_filter(wanted), header, line, unseen)]

    async def dated(self, days: Period, header: Json, line: Json) -> AsyncIterator[list[Bill]]:
        keys = self._keys([header], [line])
        async for rows in self._survey.pages("FID", [], dated_in(days)):
            for ids in batched((int(row["FID"]) for row in rows), BILLS_PER_QUERY, strict=False):
                yield [self._bill(bill) for bill in await self._survey.bills(among("FID", ids), *keys)]

    def _keys(self, headers: Sequence[Json], lines: Sequence[Json]) -> tuple[list[str], list[str]]:
        """What to read of a bill's header and lines, in order to compare it with these."""
        spec = self._spec
        header = content.sent([*spec.header_content, content.DIRECTION], [*map(content.flatten, headers)])
        line = content.sent(spec.line_content + spec.prices, [*map(content.flatten, lines)])
        return STATUS_KEYS + header, [spec.quantity, *line, *spec.costs]

    def movements(self, bill: Json, /) -> list[Movement]:
        return content.movements(self._spec, bill)

    def redated(self, header: Json, day: str) -> Json:
        return header | {next((key for key in header if key.lower() == "fdate"), "FDate"): day}

    def _bill(self, rows: Rows) -> Bill:
        status = str(rows.header["FDocumentStatus"])
        name: str
        if rows.header.get("FCancelStatus") == "B":
            name, progress = both("voided", "已作废"), Progress.VOID
        else:
            reached = status in REACHED[self._spec.final_status]
            name, progress = STATUSES.get(status, status), Progress.FINAL if reached else Progress.UNFINISHED
        return Bill(
            id=str(rows.id),
            number=str(rows.header["FBillNo"]),
            status=name,
            progress=progress,
            content=rows.header | {self._spec.entry: rows.lines},
            edited=str(rows.header.get("FModifyDate") or ""),
            edited_at=self._kingdee.on_our_clock(rows.header.get("FModifyDate")),
            day=day_of(rows.header["FDate"]),
            unsupplied=content.unsupplied(rows.header),
        )

    async def create(self, payloads: dict[str, Json]) -> dict[str, Written | Refusal]:
        numbers, models = list(payloads), list(payloads.values())
        # Without IsVerifyBaseDataField, Kingdee drops a line whose code it does not know and saves the rest.
        data: Json = {"IsVerifyBaseDataField": True, **self._prompts}
        alone = len(models) == 1
        data["Model"] = models[0] if alone else models
        status = await self._kingdee.operate("Save" if alone else "BatchSave", self._spec.form, data, alone=alone)
        outcomes: dict[str, Written | Refusal] = dict(self._refusals(status, numbers))
        for position, saved in enumerate(status.successes):
            number = str(saved.get("Number"))
            if number in payloads:
                outcomes[number] = Written(str(saved["Id"]))
                continue
            # The site's numbering rule has replaced our number.
            index = saved.get("DIndex", position if len(status.successes) == len(numbers) else None)
            if not isinstance(index, int) or not 0 <= index < len(numbers):
                raise Blocked(f"Kingdee saved a bill as {number}; let {self._spec.form} keep the number it is given")
            outcomes[numbers[index]] = Written(str(saved["Id"]))
        return outcomes

    async def advance(self, bills: Sequence[Bill]) -> dict[str, Refusal]:
        if bills[0].status == "submitted":
            return await self._step("Audit", bills, self._prompts)
        return await self._step("Submit", bills, {"IgnoreInterationFlag": self._prompts["IgnoreInterationFlag"]})

    async def remove(self, bills: Sequence[Bill]) -> dict[str, Refusal]:
        return await self._step("CancelAssign" if bills[0].status == "submitted" else "Delete", bills, {})

    async def _step(self, operation: str, bills: Sequence[Bill], options: Json) -> dict[str, Refusal]:
        data = {"Ids": ",".join(bill.id for bill in bills), **options}
        status = await self._kingdee.operate(operation, self._spec.form, data, alone=len(bills) == 1)
        return self._refusals(status, [bill.number for bill in bills])

    def _refusals(self, status: Status, numbers: list[str]) -> dict[str, Refusal]:
        """Only a bill sent alone is blamed: in a batch, one bill's fault can fail the others."""
        if status.succeeded or len(numbers) > 1:
            return {}
        return {numbers[0]: replies.refusal(self._kingdee.quote(status.message), status.code)}


def _filter(wanted: Sequence[Wanted]) -> str:
    by_number = among("FBillNo", [one.number for one in wanted])
    ids = [int(one.id) for one in wanted if one.id]
    return f"{by_number} or {among('FID', ids)}" if ids else by_number
