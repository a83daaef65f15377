"""Calls to Wangdiantong, through the Qimen gateway or direct."""

import re
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from qsyncd.codec import Json
from qsyncd.connectors.http import HttpConnection, Request
from qsyncd.connectors.wangdiantong.signing import sign_direct, sign_qimen
from qsyncd.connectors.wangdiantong.spec import Settings
from qsyncd.errors import Blocked, Condition, QsyncError, Unavailable
from qsyncd.language import phrase

STOCK_INS = "wdt.stockin.order.query", "stockin_order_query.php"
GOODS = "wdt.goods.query", "goods_query.php"
THROTTLED = {1012, 1013, 1050}
TEMPORARY = {1020, 1030, 1040, 1200, 1510, 1520, 1530, 1610}
REFUSED = {1007, 1060, 1090, 1500, 1600, 2030, 2060, 2080, 2090, 2100}
CHECK_CREDENTIALS = phrase("check sid, app_key and app_secret, and this machine's clock")
GATEWAY_REFUSED = {11, 12, 24, 25, 28, 29, 30, 31}


class Wangdiantong(HttpConnection[Settings]):
    async def query(self, method: str, script: str, parameters: dict[str, str]) -> Json:
        """`method` is the call's name on Qimen, and `script` on the direct route."""

        async def call() -> Json:
            if self.settings.route == "qimen":
                return self._unwrap(self.parse(await self.post(lambda: self._qimen(method, parameters))))
            reply = self.parse(await self.post(lambda: self._direct(script, parameters)))
            if code := self.code(reply, "code"):
                raise self._fault(code, reply.get("message"))
            return dict(reply)

        return await self.gate.read(call)

    async def greet(self) -> None:
        with suppress(Blocked):
            await self.query(*STOCK_INS, {"stockin_no": "qsyncd-check", "page_no": "0", "page_size": "1"})

    async def aliases(self, table: str, codes: Sequence[str]) -> dict[str, str]:
        """A SKU's barcode. There is no list of all goods, so each is asked for by itself."""
        found = {}
        for code in codes if table == "items" else ():
            reply = await self.query(*GOODS, {"spec_no": code, "page_no": "0", "page_size": "100"})
            for spec in [spec for goods in reply.get("goods_list") or [] for spec in goods.get("spec_list") or []]:
                if str(spec.get("spec_no")) == code and not int(spec.get("deleted") or 0):
                    found[code] = str(spec.get("barcode") or "").strip()
        return found

    def _qimen(self, method: str, parameters: dict[str, str]) -> Request:
        settings = self.settings
        body = {"sid": settings.sid, **parameters}
        query = {
            "method": method,
            "app_key": settings.app_key,
            "target_app_key": settings.target_app_key,
            # The gateway keeps China time wherever the seller is.
            "timestamp": time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(time.time() + 8 * 3600)),
            "v": "2.0",
            "format": "json",
            "sign_method": settings.sign_method,
        }
        query["sign"] = sign_qimen(settings.app_secret.get_secret_value(), query | body)
        return Request.form(f"{settings.url}?{urlencode(query)}", body)

    def _direct(self, script: str, parameters: dict[str, str]) -> Request:
        settings = self.settings
        form = {
            "sid": settings.sid,
            "appkey": settings.app_key,
            "timestamp": str(int(time.time())),
            **parameters,
        }
        form["sign"] = sign_direct(settings.app_secret.get_secret_value(), form)
        return Request.form(f"{settings.url}/{script}", form)

    def _unwrap(self, reply: Any) -> Json:
        match reply:
            case {"error_response": dict() as error} | {"response": {"flag": "failure"} as error}:
                raise self._gateway_fault(error)
            case {"response": dict() as response}:
                if code := self.code(response, "errorcode"):
                    raise self._fault(code, response.get("message"))
                return response
        raise self.nonsense("something that is not a Qimen reply")

    def _gateway_fault(self, error: Json) -> QsyncError:
        code = self.code(error, "code" if "code" in error else "errorcode")
        sub_code = str(error.get("sub_code") or "")
        words = (error.get(key) for key in ("message", "msg", "sub_code", "sub_message", "sub_msg"))
        message = self.quote(": ".join(str(word) for word in words if word))
        if "code" not in error or (code == 15 and sub_code.isdigit()):
            return self._fault(int(sub_code) if sub_code.isdigit() else code, message)
        if code == 7:
            ban = re.search(r"last for (\d+) more seconds", message)
            return Unavailable(
                phrase(t"Qimen limits our calls ({message})"), Condition.THROTTLED, wait=int(ban[1]) if ban else 0
            )
        if code == 10 or sub_code.startswith("isp."):
            return Unavailable(phrase(t"Qimen cannot reach Wangdiantong ({message})"))
        if code in GATEWAY_REFUSED:
            return Unavailable(
                phrase(t"Qimen refuses the credentials ({message}); {CHECK_CREDENTIALS}"), Condition.REFUSED
            )
        return Blocked(phrase(t"Qimen refuses the query: {message} (code {code})"))

    def _fault(self, code: int, words: object) -> QsyncError:
        message = f"{self.quote(words)}, code {code}"
        if code in THROTTLED or "频率" in message or "并发" in message:
            return Unavailable(phrase(t"Wangdiantong limits our calls ({message})"), Condition.THROTTLED)
        if code in TEMPORARY:
            return Unavailable(phrase(t"Wangdiantong failed ({message})"))
        if code in REFUSED:
            return Unavailable(
                phrase(t"Wangdiantong refuses the credentials ({message}); {CHECK_CREDENTIALS}"), Condition.REFUSED
            )
        return Blocked(phrase(t"Wangdiantong refuses the query: {message}"))
