"""The daemon's `listen` address."""

import os
from typing import Self

from aiohttp import web

from qsyncd import codec
from qsyncd.errors import ConfigError
from qsyncd.operations.status import health
from qsyncd.service import Service


class WebServer:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._site: web.TCPSite | None = None
        self._address: tuple[str, int] | None = None
        app = web.Application()
        app.router.add_get("/healthz", self._healthz)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)

    async def __aenter__(self) -> Self:
        await self._runner.setup()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._runner.cleanup()

    @property
    def health_url(self) -> str:
        host, port, *_ = self._runner.addresses[0]
        return f"http://{f'[{host}]' if ':' in host else host}:{port}/healthz"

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
        report = await health(self._service)
        status = 503 if report["status"] == "down" else 200
        return web.Response(body=codec.encode(report), status=status, content_type="application/json")
