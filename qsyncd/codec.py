"""JSON that keeps decimals exact and keys in order, and the values that vendors put in it."""

import re
from datetime import date, datetime, time
from decimal import Decimal, InvalidOperation
from typing import Any

import msgspec

type Json = dict[str, Any]

# An escaped backslash or a whole surrogate pair, or else half a pair.
ESCAPES = re.compile(r"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w", re.IGNORECASE)

# The hook takes a phrase for its English.
encode = msgspec.json.Encoder(decimal_format="number", enc_hook=str.__str__).encode
decode = msgspec.json.Decoder(float_hook=Decimal).decode


def mended(body: bytes) -> str:
    """JSON text with U+FFFD for each broken character. A remark that was cut inside an emoji has one."""
    text = body.decode("utf-8-sig", errors="replace")
    return ESCAPES.sub(lambda escape: escape[1] or "\ufffd", text) if "\\ud" in text or "\\uD" in text else text


def pretty(value: object) -> str:
    return msgspec.json.format(encode(value)).decode()


def to_decimal(value: object) -> Decimal:
    try:
        number = value if isinstance(value, Decimal) else Decimal(str(value))
    except InvalidOperation:
        raise ValueError(f"{str(value)!r} is not a number") from None
    if not number.is_finite():
        raise ValueError(f"{str(value)!r} is not a number")
    return number


def plain(number: Decimal) -> str:
    """A number as people write it: 2.5, not 2.5000000000 or 25E-1."""
    text = f"{number:f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def to_datetime(value: object) -> datetime | None:
    """A vendor's wall-clock time. Blank and all-zero times mean "not set"."""
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        return datetime.combine(value, time())
    text = str(value or "").strip()
    if not text or text.startswith("0000-00-00"):
        return None
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(f"{text!r} is not a date and time") from None
