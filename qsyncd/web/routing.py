"""What every request to the console goes through before it reaches its page."""

import hmac
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import structlog
from aiohttp import web
from aiohttp.http_exceptions import HttpProcessingError
from yarl import URL

from qsyncd.errors import QsyncError, StateError
from qsyncd.language import phrase
from qsyncd.web import guard
from qsyncd.web.visit import Notice, Shared, Visit

log = structlog.get_logger()

LARGEST_FORM = 64 * 1024

type Page = Callable[[Visit], Awaitable[web.Response]]


class Refused(Exception):
    def __init__(self, status: int, title: str, advice: str) -> None:
        self.status, self.title, self.advice = status, title, advice


def not_found(advice: str | None = None) -> Refused:
    return Refused(404, phrase("There is no such page"), advice or phrase("Check the address, or use the menu."))


async def or_not_found[T](looking: Awaitable[T], advice: str) -> T:
    try:
        return await looking
    except StateError:
        raise
    except QsyncError:
        raise not_found(advice) from None


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    page: Page
    public: bool = False
    """It needs no sign-in."""
    upload: bool = False

    async def handle(self, shared: Shared, request: web.Request) -> web.Response:
        visit = Visit(request, shared)
        try:
            return await self._serve(visit)
        except Refused as error:
            refusal = error
        except StateError as error:
            refusal = Refused(503, phrase("qsyncd cannot use its records"), str(error))
        except QsyncError as error:
            if request.method == "POST" and visit.user:
                visit.carried.notices.append(Notice("bad", str(error)))
                visit.carried.typed = {name: text for name, text in visit.form.items() if "password" not in name}
                return visit.go()
            refusal = Refused(400, phrase("That cannot be shown"), str(error))
        except Exception:
            log.exception("page failed", page=self.path)
            refusal = Refused(500, phrase("Something went wrong"), phrase("The daemon's log has the details."))
        return await visit.page("error", refusal.status, refusal=refusal)

    async def _serve(self, visit: Visit) -> web.Response:
        request, config = visit.request, visit.service.config
        if not guard.is_our_host(request, config):
            advice = phrase("To use this address, put it in config.toml as `url` under `[console]`, and reload.")
            raise Refused(400, phrase("The console does not answer to this name"), advice)
        if visit.token:
            visit.user = await visit.shared.sessions.user(visit.token, extend=not visit.is_refresh) or ""
        posted = request.method == "POST"
        if posted and not guard.is_from_our_page(request, config):
            raise _not_our_form()
        if not visit.user and not self.public:
            wanted = _referring_page(request) if posted else str(request.rel_url)
            return visit.go(str(URL("/sign-in").with_query({"next": wanted} if wanted != "/" else {})))
        if posted:
            await self._read_form(visit)
            if not self.public and not hmac.compare_digest(visit.text("token").encode(), visit.form_token.encode()):
                raise _not_our_form()
        return await self.page(visit)

    async def _read_form(self, visit: Visit) -> None:
        megabytes = visit.service.config.console.upload_megabytes
        most = LARGEST_FORM + self.upload * megabytes * 2**20
        advice = phrase(t"A file may have up to {megabytes} MB. Split it, and upload each part.")
        too_large = Refused(413, phrase("That is too large"), advice if self.upload else phrase("Shorten the text."))
        if (visit.request.content_length or 0) > most:
            raise too_large
        try:
            for name, value in (await visit.request.clone(client_max_size=most).post()).items():
                if isinstance(value, str):
                    visit.form.add(name, value.encode(errors="replace").decode())
                elif isinstance(value, web.FileField):
                    visit.files[name] = value
        except web.HTTPRequestEntityTooLarge:
            raise too_large from None
        except ValueError, LookupError, ConnectionError, HttpProcessingError, web.HTTPClientError:
            raise Refused(400, phrase("The form did not arrive whole"), phrase("Go back, and try again.")) from None


def _not_our_form() -> Refused:
    advice = phrase("It came from another site or an earlier sign-in. Go back, reload the page, and try again.")
    return Refused(403, phrase("Nothing was done with that form"), advice)


def _referring_page(request: web.Request) -> str:
    _, _, address = request.headers.get("Referer", "").partition("://")
    return guard.local_path("/" + address.partition("/")[2])
