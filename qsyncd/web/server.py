"""The daemon's `listen` address."""

import mimetypes
import os
import secrets
from functools import partial
from typing import Self

from aiohttp import web

from qsyncd import codec
from qsyncd.errors import ConfigError
from qsyncd.operations.metrics import exposition
from qsyncd.operations.status import health
from qsyncd.service import Service
from qsyncd.web import guard
from qsyncd.web.pages import ROUTES
from qsyncd.web.rendering import static_files
from qsyncd.web.visit import Shared


class WebServer:
    def __init__(self, service: Service) -> None:
        self.service = service
        self._site: web.TCPSite | None = None
        self._address: tuple[str, int] | None = None
        self._shared = Shared(service)
        app = web.Application()
        app.on_response_prepare.append(guard.add_headers)
        app.router.add_get("/healthz", self._healthz)
        app.router.add_get("/metrics", self._metrics)
        app.router.add_get("/static/{name}", _static)
        for route in ROUTES:
            add = app.router.add_get if route.method == "GET" else partial(app.router.add_route, route.method)
            add(route.path, partial(route.handle, self._shared))
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)

    async def __aenter__(self) -> Self:
        await self._runner.setup()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._runner.cleanup()

    @property
    def url(self) -> str:
        host, port, *_ = self._runner.addresses[0]
        return f"http://{f'[{host}]' if ':' in host else host}:{port}"

    @property
    def health_url(self) -> str:
        return f"{self.url}/healthz"

    def invite(self, user: str) -> str:
        """A link that signs this user in, for as long as the process runs."""
        self._shared.invitations[secret := secrets.token_urlsafe(24)] = user
        return f"{self.url}/sign-in?invitation={secret}"

    async def listen(self, address: tuple[str, int]) -> None:
        """Move to this address. The old one is given up only once the new one works."""
        if address == self._address:
            return
        site = web.TCPSite(self._runner, *address)
        try:
            await site.start()
        except OSError as error:
            await site.stop()
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            raise ConfigError(f"listen: cannot use {address[0]}:{address[1]} ({cause}); choose another") from None
        if self._site:
            await self._site.stop()
        self._site, self._address = site, address

    async def _healthz(self, _: web.Request) -> web.Response:
        report = await health(self.service)
        status = 503 if report["status"] == "down" else 200
        return web.Response(body=codec.encode(report), status=status, content_type="application/json")

    async def _metrics(self, _: web.Request) -> web.Response:
        body, content_type = await exposition(self.service)
        return web.Response(body=body, headers={"Content-Type": content_type})


async def _static(request: web.Request) -> web.Response:
    if (name := request.match_info["name"]) not in static_files():
        raise web.HTTPNotFound
    headers = {"Cache-Control": "public, max-age=31536000, immutable"}
    return web.Response(body=static_files()[name], content_type=mimetypes.guess_file_type(name)[0], headers=headers)
