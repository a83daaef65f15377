"""Posting JSON to an address that is itself a secret, and the plain webhook."""

import re
from collections.abc import Mapping
from datetime import datetime

import aiohttp
from pydantic import SecretStr
from yarl import URL

from qsyncd import codec
from qsyncd.alerts.digest import Digest, Message
from qsyncd.alerts.failure import Fault, Undelivered, trust
from qsyncd.alerts.notice import Notice, inert
from qsyncd.alerts.settings import Hook, Webhook
from qsyncd.codec import Json
from qsyncd.language import phrase

LARGEST_REPLY = 2**16
SHORTEST_SECRET = 6


async def post(channel: Hook, body: Json, *, query: str = "", headers: Mapping[str, str] = {}) -> bytes:
    """`query` is percent-encoded already. No error is quoted, because aiohttp's name the address."""
    try:
        url = URL(channel.url.get_secret_value()).with_fragment(None)
        url = URL(f"{url}{'&' if url.query else '?'}{query}", encoded=True) if query else url
        async with (
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=channel.timeout)) as session,
            session.post(
                url,
                data=codec.encode(body),
                headers={"Content-Type": "application/json; charset=utf-8", **headers},
                ssl=trust(channel) if url.scheme == "https" else True,
                allow_redirects=False,
            ) as response,
        ):
            _check_status(response)
            reply = b""
            while len(reply) < LARGEST_REPLY and (chunk := await response.content.readany()):
                reply += chunk
            return reply
    except aiohttp.ClientSSLError:
        raise Undelivered(phrase("TLS failed; check the address, or set ca_file"), Fault.SETUP) from None
    except TimeoutError:
        raise Undelivered(phrase(t"no answer came in {channel.timeout:g} s"), Fault.PASSING) from None
    except ValueError:
        raise Undelivered(phrase("its url or token cannot be used; check them"), Fault.SETUP) from None
    except aiohttp.ClientError, OSError:
        raise Undelivered(phrase("it cannot be reached; check its address and the network"), Fault.PASSING) from None


def _check_status(response: aiohttp.ClientResponse) -> None:
    if 200 <= (status := response.status) < 300:
        return
    passing = status >= 500 or status in (408, 429)
    fault = Fault.PASSING if passing else Fault.MESSAGE if status == 413 else Fault.SETUP
    asked = response.headers.get("Retry-After", "")
    wait = min(float(asked), 3600) if asked.isdecimal() else 0
    raise Undelivered(phrase(t"it answered HTTP {status}"), fault, wait)


def quote(channel: Hook, said: object) -> str:
    """The robot's words, without any piece of our secrets that it has echoed."""
    text = str(said)
    for _, value in channel:
        for piece in re.split(r"[/?&=]", value.get_secret_value()) if isinstance(value, SecretStr) else ():
            text = text.replace(piece, "***") if len(piece) >= SHORTEST_SECRET else text
    return inert(text, 200)


async def send_to_webhook(channel: Webhook, message: Message, digest: Digest) -> None:
    body = {"subject": message.subject, "text": message.text, "alerts": [_data(one, digest) for one in message.notices]}
    headers = {"Authorization": f"Bearer {channel.token.get_secret_value()}"} if channel.token else {}
    await post(channel, body, headers=headers)


def _data(notice: Notice, digest: Digest) -> Json:
    language = digest.channel.language
    return {
        "rule": notice.rule,
        "status": notice.status,
        "name": notice.subject or None,
        "at": datetime.fromtimestamp(notice.at, digest.zone).isoformat(timespec="seconds"),
        "title": notice.title[language],
        "detail": notice.detail and notice.detail[language],
        "count": notice.count,
        "documents": [
            {"number": item.number, "reason": item.reason[language], "url": digest.link(item.page)}
            for item in notice.items
        ],
        "next_step": notice.advice and notice.advice[language],
        "url": digest.link(notice.page),
    }
