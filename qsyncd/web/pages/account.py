"""Signing in and out, a user's own password, and the language."""

import math
import secrets

import structlog
from aiohttp import web

from qsyncd.errors import QsyncError
from qsyncd.language import Language, phrase
from qsyncd.operations import users
from qsyncd.store.users import User
from qsyncd.web import guard
from qsyncd.web.routing import Route, not_found
from qsyncd.web.visit import LANGUAGE_COOKIE, Visit

log = structlog.get_logger()


class TooMany(QsyncError):
    def __init__(self, seconds: float) -> None:
        super().__init__(phrase(t"Too many wrong attempts. Try again in {math.ceil(seconds / 60)} min."))
        self.seconds = math.ceil(seconds)


async def sign_in_form(visit: Visit) -> web.Response:
    offered = visit.text("invitation").encode(errors="replace")
    for invitation, name in visit.shared.invitations.items():
        if secrets.compare_digest(invitation.encode(), offered):
            return await _admit(visit, name, None)
    return visit.go(guard.local_path(visit.text("next"))) if visit.user else await _form(visit)


async def sign_in(visit: Visit) -> web.Response:
    try:
        user = await _verified(visit, visit.text("name"), visit.form.get("password", ""))
    except TooMany as error:
        response = await _form(visit, 429, str(error))
        response.headers["Retry-After"] = str(error.seconds)
        return response
    return await _admit(visit, user.name, user.password) if user else await _wrong(visit)


async def sign_out(visit: Visit) -> web.Response:
    await visit.shared.sessions.close(visit.token)
    visit.shared.carried.pop(visit.user, None)
    return visit.set_cookie(visit.go("/sign-in"), visit.cookie, "")


async def account(visit: Visit) -> web.Response:
    return await visit.page("account", shortest=users.SHORTEST_PASSWORD)


async def change_password(visit: Visit) -> web.Response:
    password = visit.form.get("new_password", "")
    if password != visit.form.get("repeated_password"):
        raise QsyncError(phrase("The two new passwords differ."))
    if not await _verified(visit, visit.user, visit.form.get("password", "")):
        raise QsyncError(phrase("The current password is wrong."))
    await visit.act("users.add", name=visit.user, password=password)
    visit.tell(phrase("Your password has changed, and you are signed out everywhere else."))
    return visit.set_cookie(visit.go(), visit.cookie, await visit.shared.sessions.open(visit.user) or "")


async def choose_language(visit: Visit) -> web.Response:
    if (language := visit.text("language")) not in Language:
        raise not_found()
    return visit.set_cookie(visit.go(), LANGUAGE_COOKIE, language)


async def _verified(visit: Visit, name: str, password: str) -> User | None:
    who = users.normal(name).lower()[:100], guard.client_address(visit.request, visit.service.config)
    if wait := visit.shared.attempts.admit(*who):
        raise TooMany(wait)
    if user := await users.verify(visit.service, name, password):
        visit.shared.attempts.forgive(*who)
    else:
        # Without the name: people type their password there.
        log.warning("wrong password", address=who[1])
    return user


async def _admit(visit: Visit, name: str, hashed_password: str | None) -> web.Response:
    if not (token := await visit.shared.sessions.open(name, hashed_password)):
        return await _wrong(visit)
    address = guard.client_address(visit.request, visit.service.config)
    await visit.service.store.journal.record(name, "sign_in", {"address": address})
    return visit.set_cookie(visit.go(guard.local_path(visit.text("next"))), visit.cookie, token)


async def _wrong(visit: Visit) -> web.Response:
    return await _form(visit, 401, phrase("The name or the password is wrong."))


async def _form(visit: Visit, status: int = 200, error: str = "") -> web.Response:
    nobody = not (await visit.ask("users.list"))["users"]
    typed = {"name": visit.text("name"), "next": guard.local_path(visit.text("next"))}
    return await visit.page("sign_in", status, user="", error=error, nobody=nobody, **typed)


ROUTES = [
    Route("GET", "/sign-in", sign_in_form, public=True),
    Route("POST", "/sign-in", sign_in, public=True),
    Route("POST", "/sign-out", sign_out),
    Route("GET", "/account", account),
    Route("POST", "/account", change_password),
    Route("GET", "/language/{language}", choose_language, public=True),
]
