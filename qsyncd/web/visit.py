"""One request to the console: who asks, in which language, and the ways to answer."""

import hmac
import mimetypes
import re
from base64 import b64decode
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import quote

from aiohttp import web
from multidict import MultiDict

from qsyncd import operations
from qsyncd.codec import Json
from qsyncd.language import Language
from qsyncd.operations.overview import held_count
from qsyncd.operations.sessions import Sessions
from qsyncd.service import Service
from qsyncd.web import guard
from qsyncd.web.attempts import Attempts
from qsyncd.web.rendering import render

LANGUAGE_COOKIE = "qsyncd_language"
ACCEPTED = re.compile(r"\b(zh|en)\b[\w-]*\s*(?:;\s*q=([01](?:\.\d+)?))?", re.IGNORECASE)
MOST_DIGITS = 15
YEAR = 365 * 86400


@dataclass(frozen=True)
class Notice:
    tone: Literal["good", "warn", "bad"]
    text: str
    link: tuple[str, str] | None = None
    """Its address and its words."""


@dataclass
class Carried:
    """What one page leaves for the user's next."""

    notices: list[Notice] = field(default_factory=list)
    typed: dict[str, str] = field(default_factory=dict)
    """The fields of a form that was refused."""
    upload: Json = field(default_factory=dict)


class Shared:
    """What outlasts a request."""

    def __init__(self, service: Service) -> None:
        self.service = service
        self.sessions = Sessions(service)
        self.attempts = Attempts()
        self.carried: dict[str, Carried] = defaultdict(Carried)
        """By user."""
        self.invitations: dict[str, str] = {}
        """The user that each link signs in. Only the demo makes one."""


class Visit:
    def __init__(self, request: web.Request, shared: Shared) -> None:
        self.request = request
        self.shared = shared
        self.service = shared.service
        self.user = ""
        self.form: MultiDict[str] = MultiDict()
        self.files: dict[str, web.FileField] = {}
        # Cookies know no ports, and a test account's daemon may run beside the live one.
        self.cookie = f"qsyncd_{(request.get_extra_info('sockname') or ['', ''])[1]}"
        self.token = request.cookies.get(self.cookie, "")

    @property
    def language(self) -> Language:
        if (chosen := self.request.cookies.get(LANGUAGE_COOKIE, "")) in Language:
            return Language(chosen)
        accepted = ACCEPTED.findall(self.request.headers.get("Accept-Language", ""))
        return Language(max(accepted, key=lambda pair: float(pair[1] or 1), default=["en"])[0].lower())

    @property
    def is_refresh(self) -> bool:
        """The page's script asks, and not a person."""
        return "X-Refresh" in self.request.headers

    @property
    def form_token(self) -> str:
        return hmac.new(self.token.encode(errors="replace"), b"form", "sha256").hexdigest()

    @property
    def carried(self) -> Carried:
        return self.shared.carried[self.user]

    def text(self, name: str) -> str:
        """From the address, the form or the query."""
        for given in (self.request.match_info, self.form, self.request.query):
            if name in given:
                return given[name].strip()
        return ""

    def number(self, name: str) -> int | None:
        return as_number(self.text(name))

    def prefixed(self, prefix: str) -> dict[str, str]:
        return {name.removeprefix(prefix): text for name, text in self.form.items() if name.startswith(prefix)}

    async def ask(self, operation: str, **arguments: Any) -> Json:
        return await operations.perform(self.service, operation, arguments)

    async def act(self, operation: str, **arguments: Any) -> Json:
        """It goes on record under the user's name."""
        return await self.ask(operation, **arguments, actor=self.user)

    def tell(self, text: str, link: tuple[str, str] | None = None) -> None:
        self.carried.notices.append(Notice("good", text, link))

    def warn(self, text: str, link: tuple[str, str] | None = None) -> None:
        self.carried.notices.append(Notice("warn", text, link))

    async def page(self, template: str, http_status: int = 200, /, **values: Any) -> web.Response:
        notices: list[Notice] = []
        typed: Mapping[str, str] = {}
        if self.user and not self.is_refresh:
            notices, typed = self.carried.notices, self.carried.typed
            self.carried.notices, self.carried.typed = [], {}
        frame = {
            "user": self.user,
            "url": self.request.rel_url,
            "here": str(self.request.rel_url) if self.request.method == "GET" else self.back,
            "form_token": self.form_token,
            "notices": notices,
            "typed": typed,
            "held": await held_count(self.service) if self.user and http_status < 500 else 0,
        }
        text = render(template, self.language, self.service.config, frame | values)
        return web.Response(text=text, status=http_status, content_type="text/html")

    @property
    def back(self) -> str:
        """The page that the form was on."""
        return guard.local_path(self.text("back"))

    def go(self, path: str | None = None) -> web.Response:
        return web.Response(status=303, headers={"Location": path or self.back})

    def set_cookie(self, response: web.Response, name: str, value: str) -> web.Response:
        """An empty value removes it. How long a session lasts is the daemon's to say, and not the cookie's."""
        max_age = YEAR if value else 0
        secure = guard.is_over_tls(self.request, self.service.config)
        # Lax, so that a link in an alert opens signed in.
        response.set_cookie(name, value, max_age=max_age, httponly=True, samesite="Lax", secure=secure)
        return response


def as_number(text: str) -> int | None:
    return int(text) if text.isascii() and text.isdecimal() and len(text) <= MOST_DIGITS else None


def download(name: str, base64: str) -> web.Response:
    return web.Response(
        body=b64decode(base64),
        content_type=mimetypes.guess_file_type(name)[0] or "application/octet-stream",
        headers={"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"},
    )
