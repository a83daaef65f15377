"""Kingdee's addresses, request bodies and envelopes."""

import re
from dataclasses import asdict

from aiohttp import web

from qsyncd.sandbox.clock import Clock, system_clock
from qsyncd.sandbox.kingdee.behaviour import Behaviour, Limits
from qsyncd.sandbox.kingdee.books import Books
from qsyncd.sandbox.kingdee.describe import business_info, view
from qsyncd.sandbox.kingdee.lifecycle import OPERATIONS, operate
from qsyncd.sandbox.kingdee.logins import SESSION, Account, Logins, login_lost
from qsyncd.sandbox.kingdee.options import Options, bad_parameter
from qsyncd.sandbox.kingdee.query import execute_bill_query
from qsyncd.sandbox.kingdee.replies import MsgCode, Outcome
from qsyncd.sandbox.kingdee.save import Saver
from qsyncd.sandbox.server import Call, Refusal, Simulator
from qsyncd.sandbox.throttle import Breach
from qsyncd.sandbox.wire import Json, form_fields, json_object, json_reply

_ADDRESS = re.compile(r"(.*)/Kingdee\.BOS\.WebApi\.ServicesStub\.(\w+)\.(\w+)\.common\.kdsvc")
_WRITES = ("Save", "BatchSave", *OPERATIONS)
_LOGINS = ("LoginBySign", "Logout")
_ARGUMENTS: dict[str, tuple[str, ...]] = {
    "LoginBySign": ("acctid", "username", "appid", "timestamp", "sign", "lcid"),
    "Logout": (),
    "ExecuteBillQuery": ("data",),
    "QueryBusinessInfo": ("data",),
    **dict.fromkeys(("View", *_WRITES), ("formid", "data")),
}


class KingdeeServer(Simulator[Behaviour, Limits]):
    def __init__(self, *, seed: int = 0, clock: Clock = system_clock) -> None:
        super().__init__(Behaviour(), Limits(), seed=seed, clock=clock)
        self.account = Account()
        self.site = "/k3cloud"
        self._books = Books(self)
        self._logins = Logins(self, self.account)

    @property
    def url(self) -> str:
        return self.origin + self.site

    def connection(self) -> dict[str, str]:
        return {"kind": "kingdee", "url": self.url, **asdict(self.account)}

    def rotate_secret(self) -> str:
        self.account.app_secret = self.new_secret()
        return self.account.app_secret

    def expire_logins(self, *, signed_calls: int = 1) -> None:
        """End every session. Signed headers have none, so the next `signed_calls` are told the same."""
        self._logins.last_used.clear()
        self._logins.signed_calls_to_lose = signed_calls

    def _parse(self, request: web.BaseRequest, body: bytes) -> Call | None:
        address = _ADDRESS.fullmatch(request.path)
        if not address or request.method != "POST":
            return None
        site, service, operation = address.groups()
        expected = "AuthService" if operation in _LOGINS else "DynamicFormService"
        if site.lower() != self.site.lower() or service != expected or operation not in _ARGUMENTS:
            return None
        args = _arguments(operation, form_fields(request, body) or json_object(body) or {})
        headers = request.headers.copy()
        headers.setdefault(SESSION, request.cookies.get(SESSION, ""))
        is_write = operation in _WRITES
        documents = _count_bills(args.get("data")) if is_write else 0
        return Call(self.clock(), operation, is_write, args, request.path, headers, documents)

    def _authenticate(self, call: Call) -> None:
        if call.operation not in _LOGINS:
            self._logins.check(call)

    def _execute(self, call: Call) -> web.Response:
        if call.operation == "Logout":
            return json_reply(self._logins.last_used.pop(call.envelope[SESSION], None) is not None)
        if call.operation != "LoginBySign":
            return json_reply(self._run(call.operation, call.args))
        login = self._logins.login_by_sign(call.args)
        reply = json_reply(login)
        if session := login.get("KDSVCSessionId"):
            reply.set_cookie(SESSION, session)
            reply.set_cookie("ASP.NET_SessionId", self.new_secret())
        return reply

    def _run(self, operation: str, args: Json) -> object:
        if not isinstance(args.get("data"), dict):
            raise bad_parameter("data")
        books, options = self._books, Options(args["data"], self.behaviour)
        if operation == "ExecuteBillQuery":
            return execute_bill_query(books, options)
        if operation == "QueryBusinessInfo":
            return business_info(books, options)
        table = books.table(args.get("formid"))
        match operation:
            case "View":
                return view(books, table, options)
            case "Save":
                return Saver(books, table, options).save()
            case "BatchSave":
                return Saver(books, table, options).batch_save()
            case _:
                return operate(books, table, operation, options)

    def _refuse(self, call: Call, refusal: Refusal) -> web.Response:
        # Only its code identifies a call limit, and servers too old to send codes have no such limit.
        old = self.behaviour.old_replies and refusal.code != MsgCode.CALL_LIMIT
        error = Outcome().fail(0, refusal).result(old=old)
        return json_reply([[error]] if call.operation == "ExecuteBillQuery" else error)

    def _too_many_calls(self, call: Call, breach: Breach) -> web.Response:
        return self._refuse(call, Refusal(MsgCode.CALL_LIMIT, "接口调用超过限制，请稍后再试"))  # invented text

    def _internal_error(self, call: Call) -> web.Response:
        return web.Response(text="response_error: Unknown Error")

    def _expire_login(self, call: Call) -> web.Response:
        self.expire_logins(signed_calls=0)
        return self._refuse(call, login_lost())


def _arguments(operation: str, body: Json) -> Json:
    """Named or positional arguments under lower-case names, with `data` decoded."""
    args = {name.lower(): value for name, value in body.items()}
    if isinstance(args.get("parameters"), list):
        args = dict(zip(_ARGUMENTS[operation], args["parameters"], strict=False))
    if isinstance(args.get("data"), str):
        args["data"] = json_object(args["data"])
    if isinstance(args.get("data"), dict) and "formid" not in _ARGUMENTS[operation]:
        args["formid"] = args["data"].get("FormId")  # so that the call log names every call's form alike
    return args


def _count_bills(data: object) -> int:
    if not isinstance(data, dict):
        return 0
    bills = data.get("Model") or data.get("Numbers") or str(data.get("Ids")).split(",")
    return len(bills) if isinstance(bills, list) else 1
