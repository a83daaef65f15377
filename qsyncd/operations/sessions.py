"""Sign-ins to the console. They outlast a restart, and end with the user or the password."""

import hashlib
import secrets
from contextlib import suppress

from qsyncd import clock
from qsyncd.errors import StateError
from qsyncd.service import Service
from qsyncd.store.users import Users

EXTEND_AFTER = 0.01
"""Of a session's life. Noting every use would cost each page a write."""


class Sessions:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._users = Users(service.store.database)

    @property
    def _life(self) -> float:
        return self._service.config.console.session_hours * 3600

    async def open(self, name: str, hashed_password: str | None = None) -> str | None:
        """The new session's token. None if the user is gone, or has a password other than the one that was checked."""
        user, token = await self._users.named(name), secrets.token_urlsafe(32)
        if not user or hashed_password not in (None, user.password):
            return None
        return token if await self._users.open_session(_digest(token), user, clock.steady() - self._life) else None

    async def user(self, token: str, *, extend: bool) -> str | None:
        name, used_at = await self._users.session(_digest(token)) or (None, 0)
        idle = clock.steady() - used_at
        if idle > self._life:
            return None
        if extend and idle > self._life * EXTEND_AFTER:
            # With a full disk, the console is where a person learns of it.
            with suppress(StateError):
                await self._users.extend_session(_digest(token))
        return name

    async def close(self, token: str) -> None:
        await self._users.close_session(_digest(token))


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
