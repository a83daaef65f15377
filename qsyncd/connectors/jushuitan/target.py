"""Jushuitan's other in/outbound upload as a target."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import batched

from qsyncd import codec
from qsyncd.codec import Json, to_decimal
from qsyncd.connectors.content import compare_fields, compare_totals
from qsyncd.connectors.findings import Finding
from qsyncd.connectors.jushuitan.blind_spots import Mode
from qsyncd.connectors.jushuitan.client import (
    INOUT_QUERY,
    MARK,
    NO_PERMISSION,
    PAGE_SIZE,
    Declined,
    Jushuitan,
)
from qsyncd.connectors.jushuitan.source import JushuitanSource
from qsyncd.connectors.jushuitan.spec import Read, Write
from qsyncd.connectors.jushuitan.survey import Survey
from qsyncd.connectors.sources import Sought
from qsyncd.connectors.targets import Bill, Books, Difference, Movement, Progress, Refusal, Remedy, Wanted, Written
from qsyncd.errors import Blocked
from qsyncd.language import both, phrase
from qsyncd.period import Period, day_of

UPLOAD = "/open/jushuitan/otherinout/upload"
CHANGE_STATUS = "/open/jushuitan/otherinout/cancel"
VOID, PUT_INTO_EFFECT = "3", "4"
MOST_LINES = 1000
LONGEST_NUMBER = 40
WORTH_A_SURVEY = 20
OTHER_STATUSES = ("WaitConfirm", "Confirming", "OuterConfirming", "Archive", "Cancelled", "Delete")
PROGRESS = {
    "Confirmed": Progress.FINAL,
    "Archive": Progress.FINAL,
    "Cancelled": Progress.VOID,
    "Delete": Progress.VOID,
}
STATUS_NAMES = {"WaitConfirm": "待确认", "Confirming": "确认中", "Confirmed": "已生效", "Archive": "已归档"}
KINDS: dict[object, Json] = {
    "其它出库": {"type": "out"},
    "其它退货": {"type": "in", "is_return": True},
    "其它进仓": {"type": "in", "is_return": False},
}


class JushuitanTarget(Books):
    form = "other_inout"
    create_limit = step_limit = 1

    def __init__(self, jushuitan: Jushuitan, spec: Write) -> None:
        self.gate = jushuitan.gate
        self._jushuitan = jushuitan
        self._survey = Survey(jushuitan)
        self._documents = JushuitanSource(jushuitan, Read(documents="other_inout"))

    async def inspect(self, header: Json, line: Json) -> list[Finding]:
        await self._search({"qsyncd-check"}, {})
        return [
            Finding.fine(f"Jushuitan answers {INOUT_QUERY}."),
            Finding.note(f"Only a write would show that the application may call {UPLOAD} and {CHANGE_STATUS}."),
        ]

    def pack(self, lines: Sequence[Json]) -> list[list[int]]:
        merged: dict[tuple[str, str], list[int]] = {}
        for index, line in enumerate(lines):
            merged.setdefault(_identity(line), []).append(index)
        parts = batched(merged.values(), MOST_LINES, strict=False)
        return [sorted(index for indexes in part for index in indexes) for part in parts]

    def payload(self, number: str, header: Json, lines: Sequence[Json]) -> Json:
        if len(number) > LONGEST_NUMBER:
            raise ValueError(phrase(t"the number {number} is over Jushuitan's {LONGEST_NUMBER} characters"))
        # What Jushuitan does with two lines of one SKU is unknown, so it never gets them.
        items: dict[tuple[str, str], Json] = {}
        for line in lines:
            quantity = to_decimal(line.get("qty"))
            if quantity <= 0 or quantity % 1:
                raise ValueError(phrase(t"Jushuitan takes whole quantities above 0, not {codec.plain(quantity)}"))
            item = items.setdefault(_identity(line), line | {"sku_id": _identity(line)[0], "qty": 0})
            item["qty"] += int(quantity)
        labels = header.get("labels", [])
        labels = [MARK, *([labels] if isinstance(labels, str) else labels)]
        return {
            **header,
            "external_id": number,
            "is_confirm": True,
            "labels": labels,
            "items": [*items.values()],
        }

    def differences(self, expected: Json, actual: Json) -> list[Difference]:
        # An account without batch management shows no lots, whatever it was sent.
        ours, theirs = ({sku for sku, lot in map(_identity, side["items"]) if lot} for side in (expected, actual))
        lotted = ours & theirs

        def quantities(document: Json) -> list[tuple[tuple[str, ...], Decimal]]:
            lines = [(*_identity(item), to_decimal(item.get("qty") or 0)) for item in document["items"]]
            return [((sku, lot if sku in lotted else ""), quantity) for sku, lot, quantity in lines]

        header = compare_fields(_header(expected), _header(actual))
        return header + compare_totals(phrase("quantity"), quantities(expected), quantities(actual))

    async def find(self, wanted: Sequence[Wanted]) -> list[Bill]:
        """A plain query may hide other sites and statuses, so what it does not show is asked for by name."""
        numbers = {one.number for one in wanted}
        rows = await self._search(numbers, {})
        missing = numbers - {row.get("so_id") for row in rows}
        if len(missing) >= WORTH_A_SURVEY:
            await self._survey.make()
        blind_spots = self._jushuitan.blind_spots
        by_site: dict[int | None, set[str]] = {}
        for one in wanted:
            for site in [payload.get("wms_co_id") for payload in one.payloads] or [None]:
                if one.number in missing:
                    hidden = site and await blind_spots.hides(INOUT_QUERY, Mode.NUMBERS, int(site))
                    by_site.setdefault(site if hidden else None, set()).add(one.number)
        statuses = await blind_spots.statuses(INOUT_QUERY, Mode.NUMBERS, OTHER_STATUSES)
        for site, unseen in by_site.items():
            where = {"wms_co_id": site} if site else {}
            if site:
                rows += await self._search(unseen, where)
            for status in statuses:
                rows += await self._search(unseen, where | {"status": status})
        unique = {row["io_id"]: row for row in rows}.values()
        bills = [self._bill(row, row["so_id"]) for row in unique]
        # A document that a person has keyed is known by its own number, and may have no external one.
        keyed = [
            Sought(one.number, one.number, one.near)
            for one in wanted
            if one.near and one.number.isdecimal() and all(bill.number != one.number for bill in bills)
        ]
        return bills + [self._bill(one.raw, one.key) for one in (await self._documents.look_up(keyed) if keyed else ())]

    async def dated(self, days: Period, header: Json, line: Json) -> AsyncIterator[list[Bill]]:
        async for records in self._documents.read_days(days):
            yield [
                replace(self._bill(one.raw, one.given_number or one.key), ours=one.ours)
                for one in records
                if one.day in days
            ]

    def movements(self, document: Json, /) -> list[Movement]:
        sign = -1 if document.get("type") == "out" else 1
        warehouse = f"{document.get('wms_co_id')}/{document.get('warehouse') or 1}"
        return [
            Movement(_identity(item)[0], warehouse, "", sign * to_decimal(item.get("qty") or 0))
            for item in document["items"]
        ]

    def _bill(self, row: Json, number: str) -> Bill:
        return _bill(row, number, self._jushuitan.on_our_clock(row.get("modified")))

    async def _search(self, numbers: set[str], query: Json) -> list[Json]:
        found: list[Json] = []
        for batch in batched(sorted(numbers), PAGE_SIZE, strict=False):
            page, count = 0, 1
            while page * PAGE_SIZE < count:
                rows, count = await self._jushuitan.query(INOUT_QUERY, query | {"so_ids": batch}, page)
                found += [row for row in rows if row.get("so_id") in numbers]
                page += 1
        return found

    async def create(self, payloads: dict[str, Json]) -> dict[str, Written | Refusal]:
        [(number, payload)] = payloads.items()
        match await self._jushuitan.write(UPLOAD, payload):
            case Declined() as refusal:
                return {number: _refusal(refusal)}
            case {"data": {"data": {"io_id": io_id}}} if io_id:
                return {number: Written(str(io_id))}
            case _:
                raise self._jushuitan.nonsense("no document number")

    async def advance(self, bills: Sequence[Bill]) -> dict[str, Refusal]:
        return await self._change_status(bills, PUT_INTO_EFFECT)

    async def remove(self, bills: Sequence[Bill]) -> dict[str, Refusal]:
        return await self._change_status(bills, VOID)

    async def _change_status(self, bills: Sequence[Bill], operation: str) -> dict[str, Refusal]:
        [bill] = bills
        biz: Json = {"io_ids": [bill.id], "operate_type": operation}
        if site := bill.content["wms_co_id"]:
            biz["wms_co_id"] = int(site)
        reply = await self._jushuitan.write(CHANGE_STATUS, biz)
        return {bill.number: _refusal(reply)} if isinstance(reply, Declined) else {}


def _identity(line: Json) -> tuple[str, str]:
    return str(line.get("sku_id") or ""), str(line.get("batch_id") or "")


def _header(document: Json) -> dict[str, str]:
    kind = "in (return)" if document.get("type") == "in" and document.get("is_return", True) else document.get("type")
    header = {"type": str(kind), "warehouse category": str(document.get("warehouse") or 1)}
    return header | ({"site": str(document["wms_co_id"])} if document.get("wms_co_id") else {})


def _bill(row: Json, number: str, edited_at: float | None) -> Bill:
    items: list[Json] = []
    for item in row.get("items") or []:
        lots = [lot for lot in row.get("batchs") or [] if str(lot.get("ioi_id")) == str(item.get("ioi_id"))]
        items += [item | {"batch_id": lot.get("batch_no"), "qty": lot.get("qty")} for lot in lots] or [item]
    where = {"wms_co_id": row.get("wms_co_id"), "warehouse": row.get("wh_id")}
    return Bill(
        id=str(row["io_id"]),
        number=number,
        status=both(str(row.get("status")), STATUS_NAMES.get(str(row.get("status")))),
        progress=PROGRESS.get(str(row.get("status")), Progress.UNFINISHED),
        content=KINDS.get(row.get("type"), {}) | where | {"items": items},
        edited=str(row.get("modified") or ""),
        edited_at=edited_at,
        day=day_of(row.get("io_date")),
    )


def _refusal(declined: Declined) -> Refusal:
    message = declined.message
    if declined.code == NO_PERMISSION:
        raise Blocked(phrase(t"{declined}; apply for this API in Jushuitan's open platform"))
    if "商品资料库中不存在" in message:
        advice = phrase("Jushuitan does not know a SKU on it. Mend the mapping or add the SKU, and retry.")
        return Refusal(Remedy.PERSON, "unknown_code", advice, message, maybe_done=True)
    if "暂存位中不存在商品" in message:
        advice = phrase("Jushuitan has too little stock for it. It goes by itself when the stock is there.")
        return Refusal(Remedy.WAIT, "stock", advice, message, maybe_done=True)
    # A refused upload may still leave an unconfirmed document behind.
    advice = phrase("Jushuitan refused it. Mend the cause, and retry.")
    return Refusal(Remedy.PERSON, "refused", advice, f"{message} (code {declined.code})", maybe_done=True)
