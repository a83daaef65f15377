"""Calls to Kingdee's WebAPI, with its logins."""

import asyncio
import time
from collections.abc import Callable
from datetime import tzinfo
from typing import Any

from qsyncd import clock, codec
from qsyncd.codec import Json
from qsyncd.connectors.connection import Memory
from qsyncd.connectors.exchanges import note_reply, note_request
from qsyncd.connectors.gate import Gate
from qsyncd.connectors.http import HttpConnection, Request
from qsyncd.connectors.kingdee import replies, signing
from qsyncd.connectors.kingdee.replies import Status
from qsyncd.connectors.kingdee.spec import Settings
from qsyncd.errors import Blocked, Condition, LoginExpired, Unavailable, VendorCrash
from qsyncd.language import phrase

# Chinese, because errors are told apart by their Chinese text.
LANGUAGE = 2052
# -5 is a notice that administrators get with a valid login.
LOGGED_IN = (1, -5)
SHORTEST_LOGIN = 50
CHECK_CREDENTIALS = phrase("check acct_id, username, app_id and app_secret, and this machine's clock")


class Kingdee(HttpConnection[Settings]):
    def __init__(self, settings: Settings, gate: Gate, zone: tzinfo, memory: Memory) -> None:
        super().__init__(settings, gate, zone, memory)
        self._login_lock = asyncio.Lock()
        self._logins = 0
        self._session_id: str | None = None

    async def query(self, data: Json) -> list[list[Any]]:
        async def call() -> list[list[Any]]:
            reply = await self._call("ExecuteBillQuery", {"data": data}, repeatable=True)
            if status := Status.of(reply):
                message = self.quote(status.message)
                if status.crashed:
                    raise VendorCrash(phrase(t"Kingdee failed on a query: {message}"))
                raise Blocked(phrase(t"Kingdee refuses to read {data['FormId']}: {message}"))
            width = data["FieldKeys"].count(",") + 1
            if not isinstance(reply, list) or any(type(row) is not list or len(row) != width for row in reply):
                raise self.nonsense("something that is not the rows asked for")
            return reply

        return await self.gate.read(call)

    async def entities(self, form: str) -> list[Json]:
        """The form's header, lines and other blocks, each with its fields."""
        arguments = {"data": {"FormId": form}}
        reply = await self.gate.read(lambda: self._call("QueryBusinessInfo", arguments, repeatable=True))
        match reply:
            case {"Result": {"NeedReturnData": {"Entrys": list() as entities}}}:
                return entities
        status = Status.of(reply)
        raise Blocked(f"Kingdee does not describe {form}: {self.quote(status and status.message)}")

    async def operate(self, operation: str, form: str, data: Json, *, alone: bool) -> Status:
        """Make one write. It is never repeated here: only a look-up can say whether that is safe."""

        async def call() -> Status:
            note_request(operation, arguments := {"formid": form, "data": data})
            note_reply(reply := await self._call(operation, arguments, repeatable=False), self.secrets())
            if (status := Status.of(reply)) is None:
                raise self.nonsense("no status")
            # In a batch it may be one bill's doing, which sending them singly shows.
            if alone and status.crashed:
                raise VendorCrash(phrase(t"Kingdee failed ({self.quote(status.message)})"))
            return status

        return await self.gate.once(call, write=True)

    async def _call(self, operation: str, arguments: Json, *, repeatable: bool) -> Any:
        # A write that has sat out a pause must not be the call that finds the login lapsed.
        if not repeatable and clock.steady() - (self.gate.last_success or 0) > SHORTEST_LOGIN:
            self._forget_login()
        for _ in range(2 if repeatable else 1):
            await self._log_in()
            login = self._logins
            reply = await self._send(f"DynamicFormService.{operation}", lambda: arguments)
            status = Status.of(reply)
            if status is None or not status.login_lost:
                self._raise_for_connection(status)
                return reply
            # Many workers see one expiry. Only the first drops the login.
            if login == self._logins:
                self._forget_login()
        message = self.quote(status and status.message)
        if not repeatable:
            raise LoginExpired(phrase(t"Kingdee dropped the login ({message})"))
        raise Unavailable(phrase(t"Kingdee refuses the login ({message}); {CHECK_CREDENTIALS}"), Condition.REFUSED)

    def _forget_login(self) -> None:
        self._logins += 1
        self._session_id = None
        self.session.cookie_jar.clear()

    def _raise_for_connection(self, status: Status | None) -> None:
        if status is None or status.succeeded or status.successes:
            return
        message = self.quote(status.message)
        if status.code == replies.CALL_LIMIT:
            raise Unavailable(phrase(t"Kingdee limits our calls ({message})"), Condition.THROTTLED)
        if status.code in (replies.LICENCE, replies.ADMINISTRATOR):
            raise Unavailable(phrase(t"Kingdee refuses this user ({message}); check username"), Condition.REFUSED)

    async def _log_in(self) -> None:
        if self.settings.auth == "headers":
            return
        async with self._login_lock:
            if self._session_id:
                return
            try:
                reply = await self._send("AuthService.LoginBySign", self._login_arguments)
            except Unavailable as fault:
                raise fault.before_the_call() from None
            if not isinstance(reply, dict):
                raise self.nonsense("no login result").before_the_call()
            if reply.get("LoginResultType") not in LOGGED_IN or not reply.get("KDSVCSessionId"):
                message = self.quote(reply.get("Message"))
                raise Unavailable(
                    phrase(t"Kingdee refuses the login ({message}); {CHECK_CREDENTIALS}"), Condition.REFUSED
                )
            self._session_id = str(reply["KDSVCSessionId"])
            self._logins += 1

    def _login_arguments(self) -> Json:
        settings, now = self.settings, int(time.time())
        signature = signing.login_signature(
            acct_id=settings.acct_id,
            username=settings.username,
            app_id=settings.app_id,
            app_secret=settings.app_secret.get_secret_value(),
            timestamp=now,
            algorithm="sha1" if settings.auth == "login-sha1" else "sha256",
        )
        return {"parameters": [settings.acct_id, settings.username, settings.app_id, now, signature, LANGUAGE]}

    async def _send(self, service: str, arguments: Callable[[], Json]) -> Any:
        url = f"{self.settings.url}/Kingdee.BOS.WebApi.ServicesStub.{service}.common.kdsvc"
        body = await self.post(lambda: Request(url, codec.encode(arguments()), self._headers(url)))
        if body.startswith(b"response_error:"):
            raise VendorCrash(phrase(t"Kingdee failed ({self.quote(body.decode(errors='replace'))})"))
        return self.parse(body)

    def _headers(self, url: str) -> dict[str, str]:
        settings, headers = self.settings, {"Content-Type": "application/json"}
        if settings.auth == "headers":
            return headers | signing.signed_headers(
                url=url,
                app_id=settings.app_id,
                app_secret=settings.app_secret.get_secret_value(),
                app_data=f"{settings.acct_id},{settings.username},{LANGUAGE},{settings.org_number}",
                timestamp=str(int(time.time())),
            )
        return headers | ({"kdservice-sessionid": self._session_id} if self._session_id else {})
