"""The group robots of WeCom, DingTalk and Feishu. Messages go as plain text, in which no markup is rendered."""

import hmac
import time
from base64 import b64encode
from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import urlencode

from qsyncd import codec
from qsyncd.alerts.digest import Digest, Message
from qsyncd.alerts.failure import Fault, Undelivered
from qsyncd.alerts.hooks import post, quote
from qsyncd.alerts.notice import Status
from qsyncd.alerts.settings import Robot, SignedRobot
from qsyncd.codec import Json
from qsyncd.language import phrase


@dataclass(frozen=True)
class Replies:
    """How a robot says no, which it does with HTTP 200. Any other code is taken for a fault in the setup."""

    code: str
    text: str
    busy: Collection[int]
    too_many: Collection[int]
    blocked_for: float
    bad_message: Collection[int]

    def check(self, channel: Robot, body: bytes) -> None:
        try:
            reply = codec.decode(codec.mended(body))
            code, said = int(reply[self.code]), quote(channel, reply.get(self.text, ""))
        except ValueError, TypeError, KeyError, RecursionError:
            raise Undelivered(phrase("its answer is not a robot's; check url and kind"), Fault.PASSING) from None
        if code == 0:
            return
        refusal = phrase(t"the robot refused it: {said} (code {code})")
        if code in self.too_many or "too many request" in said:
            raise Undelivered(refusal, Fault.RATE, self.blocked_for)
        fault = Fault.PASSING if code in self.busy else Fault.MESSAGE if code in self.bad_message else Fault.SETUP
        raise Undelivered(refusal, fault)


WECOM = Replies("errcode", "errmsg", (-1, 45033), (45009,), 60, (40058, 40008))
DINGTALK = Replies("errcode", "errmsg", (-1,), (410100, 130101, 90030), 600, (460101, 400105, *range(430101, 430105)))
FEISHU = Replies("code", "msg", (-1,), (11232,), 5, (9499,))


def dingtalk_query(secret: str, milliseconds: int) -> str:
    sign = hmac.digest(secret.encode(), f"{milliseconds}\n{secret}".encode(), "sha256")
    return urlencode({"timestamp": milliseconds, "sign": b64encode(sign)})


def feishu_fields(secret: str, seconds: int) -> Json:
    sign = hmac.digest(f"{seconds}\n{secret}".encode(), b"", "sha256")
    return {"timestamp": str(seconds), "sign": b64encode(sign).decode()}


def _mentioned(channel: Robot, message: Message) -> list[str]:
    """Nobody is called for good news."""
    urgent = any(notice.status is not Status.RESOLVED for notice in message.notices)
    return [name.removeprefix("@") for name in channel.mention] if urgent else []


def _is_mobile(name: str) -> bool:
    return name.lstrip("+").replace("-", "").isdecimal() and (len(name) == 11 or name.startswith("+"))


async def send_to_wecom(channel: Robot, message: Message, _: Digest) -> None:
    text: Json = {"content": message.text}
    if names := _mentioned(channel, message):
        text["mentioned_mobile_list"] = [name for name in names if _is_mobile(name)]
        text["mentioned_list"] = ["@all" if name == "all" else name for name in names if not _is_mobile(name)]
    WECOM.check(channel, await post(channel, {"msgtype": "text", "text": text}))


async def send_to_dingtalk(channel: SignedRobot, message: Message, _: Digest) -> None:
    names = _mentioned(channel, message)
    people = [name for name in names if name != "all"]
    body: Json = {"msgtype": "text", "text": {"content": message.text + "".join(f"\n@{name}" for name in people)}}
    if names:
        mobiles, ids = [name for name in people if _is_mobile(name)], [name for name in people if not _is_mobile(name)]
        body["at"] = {"atMobiles": mobiles, "atUserIds": ids, "isAtAll": "all" in names}
    query = dingtalk_query(channel.secret.get_secret_value(), int(time.time() * 1000)) if channel.secret else ""
    DINGTALK.check(channel, await post(channel, body, query=query))


async def send_to_feishu(channel: SignedRobot, message: Message, _: Digest) -> None:
    mentions = "".join(f'\n<at user_id="{name}"></at>' for name in _mentioned(channel, message))
    signature = feishu_fields(channel.secret.get_secret_value(), int(time.time())) if channel.secret else {}
    body = signature | {"msg_type": "text", "content": {"text": message.text + mentions}}
    FEISHU.check(channel, await post(channel, body))
