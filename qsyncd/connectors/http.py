"""The one HTTP client: limits, time-outs, and what each failure says about the request."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import tzinfo
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

import aiohttp

from qsyncd import clock, codec
from qsyncd.connectors.connection import Connection, Memory
from qsyncd.connectors.gate import Gate
from qsyncd.connectors.settings import HttpSettings
from qsyncd.errors import Condition, Unavailable
from qsyncd.language import phrase

LARGEST_REPLY = 64 * 2**20
LONGEST_MESSAGE = 600
# A reply's Date header has whole seconds, and takes time to arrive.
DATE_SLACK = 5


class WrongAddress(Unavailable):
    """The server is there, but has no such call."""


@dataclass(slots=True)
class Request:
    url: str
    body: bytes
    headers: dict[str, str] = field(default_factory=dict)

    @classmethod
    def form(cls, url: str, fields: dict[str, str]) -> Request:
        content_type = "application/x-www-form-urlencoded;charset=UTF-8"
        return cls(url, urlencode(fields).encode(), {"Content-Type": content_type})


class HttpConnection[S: HttpSettings](Connection[S]):
    def __init__(self, settings: S, gate: Gate, zone: tzinfo, memory: Memory) -> None:
        super().__init__(settings, gate, zone, memory)
        self._tls = self.tls() if settings.url.startswith("https") else True
        self._vendor_offset = math.inf

    @cached_property
    def session(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            # Idle sockets are dropped early: a write on one that the server has closed has an unknown outcome.
            connector=aiohttp.TCPConnector(ssl=self._tls, keepalive_timeout=4),
            timeout=aiohttp.ClientTimeout(total=self.settings.timeout, ceil_threshold=float("inf")),
            cookie_jar=aiohttp.CookieJar(unsafe=True, quote_cookie=False),
        )

    async def close(self) -> None:
        if "session" in vars(self):
            await self.session.close()

    @property
    def clock_error(self) -> float | None:
        ours = time.time() - clock.steady()
        return None if math.isinf(self._vendor_offset) else ours - (self._vendor_offset - DATE_SLACK)

    def on_our_clock(self, wall_clock: object) -> float | None:
        """A time that the vendor reports, by `clock.steady`."""
        if not (moment := codec.to_datetime(wall_clock)):
            return None
        return moment.replace(tzinfo=self.zone).timestamp() + (self.clock_error or 0) - (time.time() - clock.steady())

    def stopwatch(self) -> Callable[[], float]:
        """Tells later what time it is now: the earliest that our clock or the vendor's can have meant.

        A watermark must never be ahead of the vendor, whichever clock is wrong or is set meanwhile.
        """
        wall, steady = time.time(), clock.steady()
        return lambda: min(wall, min(time.time(), clock.steady() + self._vendor_offset) - (clock.steady() - steady))

    def quote(self, message: object) -> str:
        """The vendor's words, fit for a log: one line, with none of our secrets echoed back."""
        text = " ".join(str(message or "no message").split())
        for secret in self.secrets():
            text = text.replace(secret, "***") if len(secret) > 3 else text
        return text[:LONGEST_MESSAGE]

    def secrets(self) -> list[str]:
        return self.settings.secrets()

    async def post(self, build: Callable[[], Request]) -> bytes:
        """Send one request. It is built after the wait for the quota, so that its signature is fresh."""
        await self.gate.pace()
        request, host = build(), self.settings.host
        try:
            async with self.session.post(
                request.url, data=request.body, headers=request.headers, allow_redirects=False
            ) as response:
                self._note_clock(response.headers.get("Date"))
                _check_status(response.status, host)
                return await _read(response, host)
        except aiohttp.ClientSSLError as error:
            cause = getattr(error, "certificate_error", None) or error.strerror
            raise Unavailable(phrase(t"TLS with {host} failed ({cause}); check url, or set ca_file")) from None
        except aiohttp.ClientConnectorError as error:
            raise Unavailable(
                phrase(t"cannot connect to {host} ({_cause(error)}); check url and the network")
            ) from None
        except TimeoutError:
            raise Unavailable(phrase(t"{host} timed out after {self.settings.timeout:g} s"), maybe_done=True) from None
        except (aiohttp.ClientError, OSError) as error:
            raise Unavailable(phrase(t"{host} broke off its reply ({type(error).__name__})"), maybe_done=True) from None

    def parse(self, body: bytes) -> Any:
        try:
            return codec.decode(codec.mended(body))
        except ValueError, RecursionError:
            # The body is not quoted: half a reply can hold a receiver's name and address.
            raise self.nonsense(phrase("something that is not JSON")) from None

    def code(self, reply: Any, key: str) -> int:
        """A reply's result code, which vendors send as a number or as text."""
        try:
            return int(reply[key])
        except TypeError, KeyError, ValueError:
            raise self.nonsense(phrase("no result code")) from None

    def nonsense(self, what: str) -> Unavailable:
        return Unavailable(phrase(t"{self.settings.host} answered with {what}; check url"), maybe_done=True)

    def _note_clock(self, date: str | None) -> None:
        with suppress(ValueError):
            self._vendor_offset = parsedate_to_datetime(date or "").timestamp() + DATE_SLACK - clock.steady()


def _cause(error: aiohttp.ClientConnectorError) -> str:
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return phrase("the name is unknown")
    return phrase("connection refused") if isinstance(error.os_error, ConnectionRefusedError) else str(error.strerror)


def _check_status(status: int, host: str) -> None:
    if status in (200, 206):
        return
    answer = phrase(t"{host} answered HTTP {status}")
    if status == 429:
        raise Unavailable(phrase(t"{answer}: too many calls"), Condition.THROTTLED, maybe_done=True)
    if status in (401, 403):
        raise Unavailable(phrase(t"{answer}; check that it admits this machine"), Condition.REFUSED, maybe_done=True)
    if status >= 500:
        raise Unavailable(answer, maybe_done=True)
    raise WrongAddress(phrase(t"{answer}; check url"), maybe_done=True)


async def _read(response: aiohttp.ClientResponse, host: str) -> bytes:
    body = bytearray()
    async for chunk in response.content.iter_any():
        body += chunk
        if len(body) > LARGEST_REPLY:
            raise Unavailable(f"{host} sent a reply of over {LARGEST_REPLY >> 20} MB", maybe_done=True)
    return bytes(body)
