"""Jushuitan's addresses, signature and envelope."""

import hashlib
from dataclasses import asdict, dataclass

from aiohttp import web

from qsyncd.sandbox.clock import Clock, system_clock
from qsyncd.sandbox.jushuitan.behaviour import Behaviour, Limits
from qsyncd.sandbox.jushuitan.documents import Merchant
from qsyncd.sandbox.jushuitan.queries import (
    HTTP_400,
    query_other,
    query_purchase_returns,
    query_sites,
    query_stock,
    query_suppliers,
)
from qsyncd.sandbox.jushuitan.schema import check_that, require
from qsyncd.sandbox.jushuitan.tokens import Tokens, token_expired
from qsyncd.sandbox.jushuitan.uploads import change_status, upload
from qsyncd.sandbox.server import Call, Refusal, Simulator
from qsyncd.sandbox.throttle import Breach
from qsyncd.sandbox.wire import Json, error_page, form_fields, json_object, json_reply

_OPERATIONS = {
    "/openWeb/auth/getInitToken": "getInitToken",
    "/openWeb/auth/refreshToken": "refreshToken",
    "/open/other/inout/query": "other_query",
    "/open/purchaseout/query": "purchase_return_query",
    "/open/wms/partner/query": "site_query",
    "/open/supplier/query": "supplier_query",
    "/open/inventory/query": "stock_query",
    "/open/jushuitan/otherinout/upload": "upload",
    "/open/jushuitan/otherinout/cancel": "cancel",
}
_BUSINESS = {
    "other_query": query_other,
    "purchase_return_query": query_purchase_returns,
    "site_query": query_sites,
    "supplier_query": query_suppliers,
    "stock_query": query_stock,
    "upload": upload,
    "cancel": change_status,
}


@dataclass(slots=True)
class Account:
    app_key: str = "made-up-app-key"
    app_secret: str = "made-up-app-secret"


class JushuitanServer(Simulator[Behaviour, Limits]):
    def __init__(self, *, seed: int = 0, clock: Clock = system_clock) -> None:
        super().__init__(Behaviour(), Limits(), seed=seed, clock=clock)
        self.account = Account()
        self.forbidden: set[str] = set()  # operations that the application has no permission for
        self._merchant = Merchant(self)
        self._tokens = Tokens(self)

    @property
    def url(self) -> str:
        return self.origin

    def connection(self) -> dict[str, str]:
        return {"kind": "jushuitan", "url": self.url, **asdict(self.account)}

    def rotate_secret(self) -> str:
        self.account.app_secret = self.new_secret()
        return self.account.app_secret

    def issue_token(self, access_token: str = "", refresh_token: str = "") -> str:
        """An access token such as a merchant would paste into a configuration."""
        return self._tokens.issue(access_token, refresh_token).access_token

    def expire_tokens(self) -> None:
        self._tokens.grants.clear()

    def _parse(self, request: web.BaseRequest, body: bytes) -> Call | None:
        operation = _OPERATIONS.get(request.path)
        if operation is None or request.method != "POST":
            return None
        form = form_fields(request, body)
        args = json_object(form.get("biz", "")) or {} if operation in _BUSINESS else form
        is_write = operation in ("upload", "cancel")
        return Call(self.clock(), operation, is_write, args, request.path, form, documents=int(is_write))

    def _admit(self, call: Call) -> Breach | None:
        counter = call.operation if self.behaviour.rate_per_endpoint else ""
        fixed = self.behaviour.rate_fixed_minute
        return self._throttle.admit(call.time, self.limits, counter=counter, fixed_minute=fixed)

    def _authenticate(self, call: Call) -> None:
        form = {name: value for name, value in call.envelope.items() if value.strip()}
        require(form, "app_key", "timestamp", "charset", "sign")
        if form["app_key"] != self.account.app_key:
            raise Refusal(140, "验证失败！appkey无效")
        signed = "".join(name + form[name] for name in sorted(form) if name != "sign")
        if form["sign"] != hashlib.md5((self.account.app_secret + signed).encode()).hexdigest():
            raise Refusal(self.behaviour.bad_signature_code, "验证失败!无效签名")
        if not form["timestamp"].isdecimal() or self.is_stale(int(form["timestamp"])):
            raise Refusal(self.behaviour.clock_skew_code, "验证失败！无效的timestamp，请求最大时间误差15分钟")
        check_that("charset", form["charset"].lower() == "utf-8")
        if call.operation in _BUSINESS:
            require(form, "access_token", "version", "biz")
            check_that("version", form["version"] == "2")
            check_that("biz", bool(call.args) or json_object(form["biz"]) is not None)
            self._tokens.check(form["access_token"])
        if call.operation in self.forbidden:
            raise Refusal(190, "验证失败！无API权限，请申请API权限")

    def _execute(self, call: Call) -> web.Response:
        match call.operation:
            case "getInitToken":
                result = self._tokens.get_init_token(call.args)
            case "refreshToken":
                result = self._tokens.refresh_token(call.args)
            case business:
                result = _BUSINESS[business](self._merchant, call.args)
        return self._reply(0, {"msg": "执行成功"} | result)

    def _reply(self, code: int, fields: Json) -> web.Response:
        return json_reply({"code": str(code) if self.behaviour.code_as_text else code} | fields)

    def _refuse(self, call: Call, refusal: Refusal) -> web.Response:
        if refusal.code == HTTP_400:
            return error_page(400)
        return self._reply(refusal.code, {"msg": refusal.message})

    def _too_many_calls(self, call: Call, breach: Breach) -> web.Response:
        if breach == "minute":
            return self._reply(200, {"msg": "调用频次超过限制!"})
        return self._reply(199, {"msg": "调用太频繁，请稍后再试!"})

    def _internal_error(self, call: Call) -> web.Response:
        return self._reply(150, {"msg": "内部异常：Transaction (Process ID 57) was deadlocked on lock resources"})

    def _expire_login(self, call: Call) -> web.Response:
        self.expire_tokens()
        return self._refuse(call, token_expired())
