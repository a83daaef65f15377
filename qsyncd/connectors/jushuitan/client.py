"""Calls to Jushuitan's open platform."""

import hashlib
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import tzinfo
from functools import partial
from itertools import batched, groupby

import structlog

from qsyncd import clock, codec
from qsyncd.codec import Json
from qsyncd.connectors.connection import Memory
from qsyncd.connectors.exchanges import note_reply, note_request
from qsyncd.connectors.gate import Gate
from qsyncd.connectors.http import HttpConnection, Request, WrongAddress
from qsyncd.connectors.jushuitan.blind_spots import BlindSpots
from qsyncd.connectors.jushuitan.spec import Settings
from qsyncd.connectors.jushuitan.tokens import Tokens
from qsyncd.connectors.targets import Movement
from qsyncd.errors import Blocked, Condition, LoginExpired, Unavailable, VendorCrash
from qsyncd.language import phrase

log = structlog.get_logger()

PAGE_SIZE = 50
INOUT_QUERY = "/open/other/inout/query"
SITE_QUERY = "/open/wms/partner/query"
SUPPLIER_QUERY = "/open/supplier/query"
STOCK_QUERY = "/open/inventory/query"
SKUS_AT_ONCE = 100
STOCK_FIELDS = {"1": "qty", "2": "return_qty", "3": "in_qty", "4": "defective_qty"}
STOCK_FIELDS |= {"6": "customize_qty_1", "7": "customize_qty_2", "8": "customize_qty_3"}
"""By category. The stock query has no field for the others."""
MARK = "qsyncd"
"""The label on every document that qsyncd uploads."""

TOKEN_REFUSED, BAD_PARAMETER, INTERNAL_ERROR, NO_PERMISSION = 100, 140, 150, 190
CHECKS = {
    10: phrase("check app_secret"),
    120: phrase("check app_secret"),
    110: phrase("add this machine's address to the application's IP whitelist"),
    180: phrase("check this machine's clock"),
}


class Declined(Blocked):
    """A refusal of what was asked, rather than of the caller."""

    def __init__(self, path: str, code: int, message: str) -> None:
        super().__init__(phrase(t"Jushuitan refuses {path}: {message} (code {code})"))
        self.code = code
        self.message = message


def sign(secret: str, fields: dict[str, str]) -> str:
    text = secret + "".join(name + value for name, value in sorted(fields.items()) if value.strip())
    return hashlib.md5(text.encode()).hexdigest()


def _listed(reply: Json) -> list[Json]:
    return (reply.get("data") or reply).get("datas") or []


class Jushuitan(HttpConnection[Settings]):
    def __init__(self, settings: Settings, gate: Gate, zone: tzinfo, memory: Memory) -> None:
        super().__init__(settings, gate, zone, memory)
        self._tokens = Tokens(settings, memory, self._send)
        self.blind_spots = BlindSpots(memory, settings.account)
        self._sub_sites: list[int] = []
        self._sub_sites_due = 0.0

    def secrets(self) -> list[str]:
        return super().secrets() + self._tokens.secrets()

    @property
    def expires_at(self) -> float | None:
        return self._tokens.expires_at

    async def greet(self) -> None:
        # Even a refusal of this API shows that the token works.
        with suppress(Declined):
            await self.query(INOUT_QUERY, {"so_ids": ["qsyncd-check"]})

    async def aliases(self, table: str, codes: Sequence[str]) -> dict[str, str]:
        """A purchase return names its supplier by id, and the supplier has a code."""
        ids = [int(code) for code in codes if table == "suppliers" and code.isdecimal()]
        found: dict[str, str] = {}
        for batch in batched(ids, PAGE_SIZE, strict=False):
            biz = {"supplier_ids": batch, "page_index": 1, "page_size": PAGE_SIZE}
            reply = await self.gate.read(partial(self._call, SUPPLIER_QUERY, biz, repeatable=True))
            found |= {str(row["supplier_id"]): str(row.get("supplier_code") or "").strip() for row in _listed(reply)}
        return found

    def counts_stock_of(self, warehouse: str) -> bool:
        site, _, category = warehouse.partition("/")
        return site.isdecimal() and category in STOCK_FIELDS

    async def on_hand(self, items: Sequence[str], warehouses: Sequence[str]) -> list[Movement]:
        found = []
        for site, codes in groupby(sorted(warehouses), key=lambda code: code.partition("/")[0]):
            fields = {code: STOCK_FIELDS[code.partition("/")[2]] for code in codes}
            for batch in batched(items, SKUS_AT_ONCE, strict=False):
                biz = {"sku_ids": ",".join(batch), "wms_co_id": int(site), "page_index": 1, "page_size": SKUS_AT_ONCE}
                reply = await self.gate.read(partial(self._call, STOCK_QUERY, biz, repeatable=True))
                found += [
                    Movement(str(row["sku_id"]), code, "", codec.to_decimal(row.get(field) or 0))
                    for row in (reply.get("data") or reply).get("inventorys") or []
                    for code, field in fields.items()
                ]
        return found

    async def sub_sites(self) -> list[int]:
        """The sites other than the main one. None, if the application may not list them."""

        async def call() -> list[Json]:
            try:
                reply = await self._call(SITE_QUERY, {"page_index": 1, "page_size": 100}, repeatable=True)
            except (Declined, WrongAddress) as refusal:
                log.info("sites cannot be listed", connection=self.gate.name, reason=str(refusal))
                return []
            return _listed(reply)

        if clock.steady() >= self._sub_sites_due:
            sites = await self.gate.read(call)
            self._sub_sites = [int(site["wms_co_id"]) for site in sites if not site.get("is_main")]
            self._sub_sites_due = clock.steady() + self.settings.overlap / 2
        return self._sub_sites

    async def query(self, path: str, biz: Json, page: int = 0) -> tuple[list[Json], int]:
        """One page of documents, and how many match in all."""
        biz = biz | {"page_index": page + 1, "page_size": PAGE_SIZE}

        async def call() -> tuple[list[Json], int]:
            return self._page(await self._call(path, biz, repeatable=True), page)

        try:
            rows, count = await self.gate.read(call)
        except Declined as refusal:
            # The vendor does not list every status as a filter on every query.
            if biz.get("status") not in (None, "Cancelled") and refusal.code in (130, BAD_PARAMETER):
                return [], 0
            raise
        await self.blind_spots.learn(path, biz, rows)
        return rows, count

    def _page(self, reply: Json, page: int) -> tuple[list[Json], int]:
        data = reply.get("data") or reply
        rows = (data.get("datas") or []) if isinstance(data, dict) else None
        if not isinstance(rows, list) or not all(isinstance(row, dict) and row.get("io_id") for row in rows):
            raise self.nonsense("something that is not a page of documents")
        # Without a count, the most that can be said is whether there is another page.
        at_least = page * PAGE_SIZE + len(rows) + bool(data.get("has_next")) if rows else 0
        return rows, max(int(data.get("data_count") or 0), at_least)

    async def write(self, path: str, biz: Json) -> Json | Declined:
        """Make one write. It is never repeated here: only a look-up can say whether that is safe."""

        async def call() -> Json | Declined:
            note_request(path, biz)
            try:
                reply = await self._call(path, biz, repeatable=False)
            except Declined as refusal:
                note_reply({"code": refusal.code, "msg": refusal.message}, self.secrets())
                return refusal
            note_reply(reply, self.secrets())
            return reply

        return await self.gate.once(call, write=True)

    async def _call(self, path: str, biz: Json, *, repeatable: bool) -> Json:
        fields = {"version": "2", "biz": codec.encode(biz).decode()}
        refusals = 0
        while True:
            token, seen = await self._tokens.current(), self._tokens.renewals
            try:
                return await self._send(self.settings.url + path, fields | {"access_token": token})
            except Declined as refusal:
                if refusal.code == INTERNAL_ERROR:
                    raise VendorCrash(phrase(t"Jushuitan failed ({refusal.message})")) from None
                if refusal.code != TOKEN_REFUSED:
                    raise
                if self.settings.access_token or refusals == 2:
                    mend = (
                        phrase("paste a new access_token")
                        if self.settings.access_token
                        else phrase("check the application")
                    )
                    message = phrase(t"Jushuitan refuses the token ({refusal.message}); {mend}")
                    raise Unavailable(message, Condition.REFUSED) from None
            await self._tokens.renew(seen, refresh_first=not refusals)
            refusals += 1
            if not repeatable:
                raise LoginExpired(phrase("Jushuitan's token had expired"))

    async def _send(self, url: str, fields: dict[str, str]) -> Json:
        def build() -> Request:
            form = {"app_key": self.settings.app_key, "timestamp": str(int(time.time())), "charset": "utf-8"}
            form |= {name: value for name, value in fields.items() if value}
            return Request.form(url, form | {"sign": sign(self.settings.app_secret.get_secret_value(), form)})

        reply = self.parse(await self.post(build))
        code = self.code(reply, "code")
        if code == 0:
            return dict(reply)
        message = self.quote(reply.get("msg"))
        if code in (199, 200):
            raise Unavailable(
                phrase(t"Jushuitan limits our calls ({message})"), Condition.THROTTLED, wait=1 if code == 199 else 5
            )
        check = CHECKS.get(code)
        if code == BAD_PARAMETER and "验证失败" in message:
            check = CHECKS[180] if "timestamp" in message else phrase("check app_key")
        if check:
            raise Unavailable(phrase(t"Jushuitan refuses the credentials ({message}); {check}"), Condition.REFUSED)
        raise Declined(url.removeprefix(self.settings.url), code, message)
