"""Signed headers, LoginBySign and sessions."""

import hashlib
import hmac
from base64 import b64decode, b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote
from uuid import UUID

from qsyncd.sandbox.kingdee.behaviour import Behaviour, Limits
from qsyncd.sandbox.kingdee.replies import MsgCode
from qsyncd.sandbox.server import Call, Refusal, Simulator
from qsyncd.sandbox.wire import Json

SESSION = "kdservice-sessionid"
_MASK = b"0054f397c6234378b09ca7d3e5debce7"
_UTC_8 = {"OffsetTicks": 288_000_000_000}


@dataclass(slots=True)
class Account:
    acct_id: str = "0123456789abcd"
    username: str = "qsyncd"
    app_id: str = "900001_MadeUpAppIdForQsyncdVectors00001"
    app_secret: str = "00112233445566778899aabbccddeeff"


def login_lost() -> Refusal:
    return Refusal(MsgCode.LOGIN_LOST, "会话信息已丢失，请重新登录")


def _mac(key: str, text: str) -> str:
    return b64encode(hmac.new(key.encode(), text.encode(), "sha256").hexdigest().encode()).decode()


class Logins:
    def __init__(self, server: Simulator[Behaviour, Limits], account: Account) -> None:
        self.last_used: dict[str, float] = {}  # by session id
        self.signed_calls_to_lose = 0
        self._server = server
        self._account = account

    def check(self, call: Call) -> None:
        if "X-Kd-Signature" in call.envelope:
            self._check_signed(call)
            return
        session = call.envelope.get(SESSION, "")
        last_used = self.last_used.pop(session, None)
        if last_used is None or call.time - last_used > self._server.behaviour.session_idle_seconds:
            raise login_lost()
        self.last_used[session] = call.time

    def login_by_sign(self, args: Json) -> Json:
        account, timestamp = self._account, str(args.get("timestamp"))
        names = [account.acct_id, account.username, account.app_id]
        digest = hashlib.sha1 if self._server.behaviour.sha1_login else hashlib.sha256
        expected = digest("".join(sorted([*names, account.app_secret, timestamp])).encode()).hexdigest()
        if [args.get(name) for name in ("acctid", "username", "appid")] != names:
            app, user = args.get("appid"), args.get("username")
            reason = f"第三方应用：{app} 不允许用户{user} 登录，请联系系统管理员添加！"
        elif args.get("sign") != expected:
            reason = "签名验证失败"  # invented text
        elif not timestamp.isdecimal() or self._server.is_stale(int(timestamp)):
            reason = "签名已过期"  # invented text
        else:
            return self._open_session()
        return {"Message": reason, "LoginResultType": 0, "IsSuccessByAPI": False, "Context": None}

    def _open_session(self) -> Json:
        session = str(UUID(self._server.new_secret(), version=4))
        self.last_used[session] = self._server.clock()
        return {
            "Message": None,
            "LoginResultType": 1,
            "IsSuccessByAPI": True,
            "KDSVCSessionId": session,
            "Context": {
                "UserId": 100007,
                "UserName": self._account.username,
                "DisplayVersion": "9.0.0.0",
                "IsDeployAsPublicCloud": False,
                "UTimeZone": _UTC_8,
                "STimeZone": _UTC_8,
            },
        }

    def _check_signed(self, call: Call) -> None:
        if not self._is_signed(call.path, call.envelope):
            if self._server.behaviour.bad_signature_looks_like_lost_login:
                raise login_lost()
            raise Refusal(MsgCode.NO_PERMISSION, "第三方应用签名验证失败")  # invented code and text
        if self.signed_calls_to_lose > 0:
            self.signed_calls_to_lose -= 1
            raise login_lost()

    def _is_signed(self, path: str, headers: Mapping[str, str]) -> bool:
        account = self._account
        client_id, _, tail = account.app_id.partition("_")
        timestamp, nonce = headers.get("x-api-timestamp", ""), headers.get("x-api-nonce", "")
        try:
            app_data = b64decode(headers.get("X-Kd-Appdata", ""), validate=True).decode()
            client_secret = b64encode(bytes(a ^ b for a, b in zip(b64decode(tail), _MASK[:24], strict=True)))
            seconds = int(timestamp) / (1000 if len(timestamp) > 11 else 1)  # the Java SDK sends milliseconds
        except ValueError:
            return False
        signed = f"POST\n{quote(path, safe='')}\n\nx-api-nonce:{nonce}\nx-api-timestamp:{timestamp}\n"
        expected = {
            "X-Api-ClientID": client_id,
            "X-Api-Auth-Version": "2.0",
            "X-Api-Signature": _mac(client_secret.decode(), signed),
            "X-Kd-Appkey": account.app_id,
            "X-Kd-Signature": _mac(account.app_secret, account.app_id + app_data),
        }
        return (
            all(headers.get(name) == value for name, value in expected.items())
            and headers.get("x-api-signheaders", "").lower() == "x-api-timestamp,x-api-nonce"
            and app_data.rsplit(",", 2)[0] == f"{account.acct_id},{account.username}"
            and not self._server.is_stale(seconds)
        )
