"""Group robots and a webhook on loopback, each as strict as its vendor's documentation may be read."""

import hashlib
import hmac
import json
import time
from base64 import b64encode
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from aiohttp import web
from aiohttp.test_utils import TestServer

TOKEN, SECRET = "robot-token-0123456789", "SEC-signing-secret"
ROBOTS = ["wecom", "dingtalk", "feishu"]
KEYS = {"wecom": ("errcode", "errmsg"), "dingtalk": ("errcode", "errmsg"), "feishu": ("code", "msg")}


@dataclass
class Chat:
    kind: str
    url: str
    bodies: list = field(default_factory=list)
    """Those that were accepted."""
    tries: list = field(default_factory=list)
    """The time of each request."""
    refuse: object = None
    """A function of the text, which may return a robot's code or a whole response."""

    @property
    def texts(self):
        return [self._text(body) for body in self.bodies]

    def table(self, **keys):
        signed = {"secret": SECRET} if self.kind in ("dingtalk", "feishu") else {}
        return {"kind": self.kind, "url": self.url, "language": "en"} | signed | keys

    def _text(self, body):
        if self.kind == "webhook":
            return body["text"]
        return body["content"]["text"] if self.kind == "feishu" else body["text"]["content"]

    async def answer(self, request):
        self.tries.append(time.time())
        raw = await request.read()
        body = json.loads(raw.decode("utf-8"))
        code = (self.refuse and self.refuse(self._text(body))) or self._fault(request, raw, body)
        if isinstance(code, web.Response):
            return code
        if not code:
            self.bodies.append(body)
        if self.kind == "webhook":
            return web.Response(status=code or 204)
        return web.json_response(dict(zip(KEYS[self.kind], (code, f"about {request.url}"), strict=True)))

    def _fault(self, request, raw, body):
        assert request.content_type == "application/json"
        assert request.query["key"] == TOKEN
        if self.kind == "wecom":
            return 40058 if len(self._text(body).encode()) > 2048 else 0
        if self.kind == "dingtalk":
            stamp = request.query.get("timestamp", 0)
            signed = request.query.get("sign") == _sign(SECRET, f"{stamp}\n{SECRET}")
            return 460101 if len(raw) > 20000 else 0 if signed and abs(int(stamp) / 1000 - time.time()) < 60 else 310000
        if self.kind == "feishu":
            stamp = body.get("timestamp", 0)
            signed = body.get("sign") == _sign(f"{stamp}\n{SECRET}", "")
            return 9499 if len(raw) > 20000 else 0 if signed and abs(int(stamp) - time.time()) < 60 else 19021
        return 0


def _sign(key, message):
    return b64encode(hmac.new(key.encode(), message.encode(), hashlib.sha256).digest()).decode()


@asynccontextmanager
async def chats(site, *kinds, **keys):
    """Each becomes a channel of the site, named after its kind."""
    app, made = web.Application(), [Chat(kind, "") for kind in kinds]
    for chat in made:
        app.router.add_post(f"/{chat.kind}", chat.answer)
    async with TestServer(app) as server:
        for chat in made:
            chat.url = f"{server.make_url(f'/{chat.kind}')}?key={TOKEN}"
            site.config.setdefault("alerts", {})[chat.kind] = chat.table(**keys)
        yield made


def told(webhook, rule=None):
    """The rule and status of each alert that the webhook got."""
    alerts = [alert for body in webhook.bodies for alert in body["alerts"]]
    return [f"{alert['rule']} {alert['status']}" for alert in alerts if rule in (None, alert["rule"])]
