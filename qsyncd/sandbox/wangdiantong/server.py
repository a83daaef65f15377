"""The Qimen gateway and the direct API: two envelopes around one query."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from aiohttp import web

from qsyncd.sandbox.clock import Clock, parse_wall_text, system_clock
from qsyncd.sandbox.server import Call, Refusal, Simulator
from qsyncd.sandbox.throttle import Breach, exceeds
from qsyncd.sandbox.wangdiantong.behaviour import Behaviour, Limits
from qsyncd.sandbox.wangdiantong.signatures import direct_signature, qimen_signature
from qsyncd.sandbox.wangdiantong.stockins import Stockins
from qsyncd.sandbox.wire import Json, form_fields, json_reply

_QIMEN = "/router/qm"
_SCRIPTS = {"/openapi2/stockin_order_query.php": "stockin_query", "/openapi2/goods_query.php": "goods_query"}
_METHODS = {"wdt.stockin.order.query": "stockin_query", "wdt.goods.query": "goods_query"}
_MISSING = {"method": 21, "sign": 24, "app_key": 28, "timestamp": 30, "v": 40, "target_app_key": 40}


@dataclass(slots=True)
class Account:
    sid: str = "demo2"
    qimen_app_key: str = "10000001"
    qimen_secret: str = "demo-qimen-secret-0001"
    target_app_key: str = "21363512"
    direct_app_key: str = "demo2-qs"
    direct_secret: str = "demo-direct-secret-0002"


class GatewayRefusal(Refusal):
    """Qimen's own, whose codes are not Wangdiantong's."""

    def __init__(self, code: int, message: str, sub_code: str = "", sub_message: str = "") -> None:
        super().__init__(code, message)
        self.sub_code = sub_code
        self.sub_message = sub_message


def _method(params: Mapping[str, str]) -> str:
    return params.get("method", "").removeprefix("hu3cgwt0tc.")


def _access_refused(reason: str) -> Refusal:
    return Refusal(2100, reason)  # using this code for a bad signature or clock, and the texts, are invented


class WangdiantongServer(Simulator[Behaviour, Limits]):
    def __init__(self, *, seed: int = 0, clock: Clock = system_clock) -> None:
        super().__init__(Behaviour(), Limits(), seed=seed, clock=clock)
        self.account = Account()
        self._stockins = Stockins(self)

    @property
    def url(self) -> str:
        return self.origin + _QIMEN

    @property
    def direct_url(self) -> str:
        return self.origin + "/openapi2"

    def connection(self, route: Literal["qimen", "direct"] = "qimen") -> dict[str, str]:
        account = self.account
        url, key, secret = {
            "qimen": (self.url, account.qimen_app_key, account.qimen_secret),
            "direct": (self.direct_url, account.direct_app_key, account.direct_secret),
        }[route]
        return {
            "kind": "wangdiantong",
            "route": route,
            "url": url,
            "sid": account.sid,
            "app_key": key,
            "app_secret": secret,
        }

    def rotate_secret(self) -> str:
        """Both routes get the same new secret."""
        self.account.qimen_secret = self.account.direct_secret = self.new_secret()
        return self.account.qimen_secret

    def _parse(self, request: web.BaseRequest, body: bytes) -> Call | None:
        params = form_fields(request, body)
        if request.path == _QIMEN:
            params = dict(request.query) | params
        elif request.path not in _SCRIPTS or request.method != "POST":
            return None
        given = {name: value for name, value in params.items() if value}
        operation = _SCRIPTS.get(request.path) or _METHODS.get(_method(params), "unknown")
        return Call(self.clock(), operation, False, given, request.path, params)

    def _authenticate(self, call: Call) -> None:
        if call.path == _QIMEN:
            self._check_qimen(call.envelope)
        else:
            self._check_direct(call.envelope)
        if call.args.get("sid") != self.account.sid:
            raise _access_refused("卖家账号不存在")

    def _check_qimen(self, params: Mapping[str, str]) -> None:
        account = self.account
        for name, code in _MISSING.items():
            if not params.get(name):
                raise GatewayRefusal(code, f"Missing {name}")
        if params["app_key"] != account.qimen_app_key:
            raise GatewayRefusal(29, "Invalid app Key")
        with_empty = self.behaviour.qimen_signs_empty_values
        if params["sign"] != qimen_signature(params, account.qimen_secret, with_empty_values=with_empty):
            raise GatewayRefusal(25, "Invalid signature")
        try:
            is_stale = self.is_stale(parse_wall_text(params["timestamp"]).timestamp())
        except ValueError:
            is_stale = True
        if is_stale:
            raise GatewayRefusal(31, "Invalid timestamp")
        if _method(params) not in _METHODS:
            raise GatewayRefusal(22, "Invalid method")
        if params["v"] != "2.0" or params["target_app_key"] != account.target_app_key:
            raise GatewayRefusal(41, "Invalid arguments")

    def _check_direct(self, params: Mapping[str, str]) -> None:
        if params.get("appkey") != self.account.direct_app_key:
            raise _access_refused("appkey不存在")
        if params.get("sign") != direct_signature(params, self.account.direct_secret):
            raise _access_refused("签名不正确")
        stamp = params.get("timestamp", "")
        if not stamp.isdecimal() or exceeds(abs(self.clock() - int(stamp)), self.limits.direct_clock_skew):
            raise _access_refused("timestamp与服务器时间相差过大")

    def _execute(self, call: Call) -> web.Response:
        query = self._stockins.goods if call.operation == "goods_query" else self._stockins.query
        return self._reply(call, 0, "", query(call.args))

    def _reply(self, call: Call, code: int, message: str, fields: Json) -> web.Response:
        if call.path == _QIMEN:
            return self._from_gateway(call, "response", {"errorcode": code, "message": message or "ok"} | fields)
        return json_reply({"code": str(code) if self.behaviour.code_as_text else code, "message": message} | fields)

    def _from_gateway(self, call: Call, wrapper: str, fields: Json) -> web.Response:
        if call.args.get("format") != "json":
            # Only the outline of the XML, which is enough to fail a client that forgets `format`.
            return web.Response(text=f'<?xml version="1.0" encoding="utf-8"?><{wrapper}/>', content_type="text/xml")
        return json_reply({wrapper: fields | {"request_id": self.new_secret()[:12]}})

    def _refuse(self, call: Call, refusal: Refusal) -> web.Response:
        style = self.behaviour.qimen_errors
        if not isinstance(refusal, GatewayRefusal):
            if call.path != _QIMEN or style == "errorcode":
                return self._reply(call, refusal.code, refusal.message, {})
            refusal = GatewayRefusal(15, "Remote service error", str(refusal.code), refusal.message)
        is_top = style == "error_response"
        text = "msg" if is_top else "message"
        fields: Json = {"code": refusal.code, text: refusal.message}
        if refusal.sub_code:
            fields |= {"sub_code": refusal.sub_code, f"sub_{text}": refusal.sub_message}
        if is_top:
            return self._from_gateway(call, "error_response", fields)
        return self._from_gateway(call, "response", {"flag": "failure"} | fields)

    def _too_many_calls(self, call: Call, breach: Breach) -> web.Response:
        if call.path == _QIMEN and self.behaviour.qimen_throttles_at_gateway:
            ban = f"This ban will last for {60 if breach == 'minute' else 1} more seconds"
            cause = "accesscontrol.limited-by-api-access-count"
            return self._refuse(call, GatewayRefusal(7, "App Call Limited", cause, ban))
        # Which of the two codes means which, and their texts, are invented.
        if breach == "concurrency":
            return self._refuse(call, Refusal(1013, "超过最大并发次数限制"))
        return self._refuse(call, Refusal(1012, "超过最大调用频率限制"))

    def _internal_error(self, call: Call) -> web.Response:
        return self._refuse(call, Refusal(1020, "系统异常，请稍后再试！"))

    def _expire_login(self, call: Call) -> web.Response:
        return self._refuse(call, _access_refused("授权已过期"))
