"""JSON and forms as they travel. Fractions are `Decimal` in both directions."""

from decimal import Decimal
from typing import Any
from urllib.parse import parse_qsl

import msgspec
from aiohttp import web

type Json = dict[str, Any]

FORM = "application/x-www-form-urlencoded"
_encoder = msgspec.json.Encoder(decimal_format="number")
_decoder = msgspec.json.Decoder(float_hook=Decimal)


def json_object(text: str | bytes) -> Json | None:
    try:
        value = _decoder.decode(text)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def form_fields(request: web.BaseRequest, body: bytes) -> dict[str, str]:
    if request.content_type != FORM:
        return {}
    return dict(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))


def json_reply(value: object) -> web.Response:
    return web.Response(body=_encoder.encode(value), content_type="application/json", charset="utf-8")


def error_page(status: int) -> web.Response:
    page = f"<html><body><h1>{status}</h1><hr>nginx</body></html>"
    return web.Response(status=status, text=page, content_type="text/html")
