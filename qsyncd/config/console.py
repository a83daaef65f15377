"""The [console] table."""

from contextlib import suppress
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from qsyncd.validation import Strict


def _origin(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url.strip().removesuffix("/"))
        extras = parts.path or parts.query or parts.fragment or "@" in parts.netloc or parts.port == 0
        if parts.scheme in ("http", "https") and parts.hostname and not extras:
            return f"{parts.scheme}://{parts.netloc.lower()}"
    raise ValueError('should be the address that people open, with no path, as in "https://qsyncd.example.com"')


class Console(Strict):
    url: Annotated[str, AfterValidator(_origin)] | None = None
    """Where people reach the console, if not at `listen`. It has no closing slash."""
    session_hours: float = Field(default=12, gt=0, le=24 * 365)
    """A sign-in lasts this long after its last use."""
    upload_megabytes: int = Field(default=20, ge=1, le=150)
