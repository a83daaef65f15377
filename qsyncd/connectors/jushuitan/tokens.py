"""Jushuitan's access token: fetched, stored, and renewed by one caller at a time."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable
from datetime import datetime
from zoneinfo import ZoneInfo

import structlog

from qsyncd.codec import Json
from qsyncd.connectors.connection import Memory
from qsyncd.connectors.jushuitan.spec import Settings
from qsyncd.errors import Blocked, Condition, Unavailable
from qsyncd.language import phrase

log = structlog.get_logger()

HOUR, DAY = 3600, 86400
VENDORS_ZONE = ZoneInfo("Asia/Shanghai")

type Send = Callable[[str, dict[str, str]], Awaitable[Json]]
"""Signs and sends a form to a URL. Raises Blocked if Jushuitan declines it."""


class Tokens:
    def __init__(self, settings: Settings, memory: Memory, send: Send) -> None:
        self.renewals = 0
        self._settings = settings
        self._memory = memory
        self._key = f"tokens of {settings.account}"
        self._send = send
        self._lock = asyncio.Lock()
        self._held: Json = {}
        self._refreshed_at = 0.0

    @property
    def expires_at(self) -> float | None:
        """When the token lapses, unless it can be expected to renew itself."""
        if self._settings.access_token:
            day = self._settings.access_token_expires
            return datetime(day.year, day.month, day.day, tzinfo=VENDORS_ZONE).timestamp() if day else None
        return float(self._held["expires"]) if self._held.get("refresh_refused") else None

    def secrets(self) -> list[str]:
        return [self._held[name] for name in ("access_token", "refresh_token") if self._held.get(name)]

    async def current(self) -> str:
        if self._settings.access_token:
            return self._settings.access_token.get_secret_value()
        async with self._lock:
            self._held = self._held or await self._memory.recall(self._key) or {}
            left = self._held.get("expires", 0) - time.time()
            if left <= 0:
                await self._fetch()
            elif left < DAY and abs(time.time() - self._refreshed_at) > HOUR:
                # An early refresh may do nothing, so it is tried hourly through the last day.
                await self._refresh()
            return str(self._held["access_token"])

    async def renew(self, seen: int, *, refresh_first: bool) -> None:
        """Replace a token that was refused after `seen` renewals. Many workers see one expiry; only the first acts."""
        async with self._lock:
            if seen == self.renewals and not (refresh_first and await self._refresh()):
                await self._fetch()

    async def _refresh(self) -> bool:
        self._refreshed_at = time.time()
        token = str(self._held.get("refresh_token") or "")
        try:
            await self._obtain("refreshToken", {"grant_type": "refresh_token", "refresh_token": token, "scope": "all"})
        except (Blocked, Unavailable) as refusal:
            # The code for a dead refresh token is unknown, and may be one that means bad credentials.
            if isinstance(refusal, Unavailable) and refusal.condition is not Condition.REFUSED:
                raise
            log.warning("token not refreshed", reason=str(refusal))
            self._held["refresh_refused"] = True
            return False
        return True

    async def _fetch(self) -> None:
        try:
            await self._obtain("getInitToken", {"grant_type": "authorization_code", "code": secrets.token_hex(3)})
        except Blocked as refusal:
            raise Unavailable(phrase(t"{refusal}; check app_key and app_secret"), Condition.REFUSED) from None

    async def _obtain(self, call: str, fields: dict[str, str]) -> None:
        try:
            data = (await self._send(f"{self._settings.token_url}/{call}", fields)).get("data")
        except Unavailable as fault:
            raise fault.before_the_call() from None
        if not isinstance(data, dict) or not data.get("access_token"):
            raise Unavailable(f"{self._settings.host} answered with no token; check url and token_path")
        self.renewals += 1
        self._refreshed_at = time.time()
        self._held = {
            "access_token": data["access_token"],
            "refresh_token": data.get("refresh_token"),
            "expires": int(time.time()) + int(data.get("expires_in") or DAY),
        }
        await self._memory.remember(self._key, self._held)
