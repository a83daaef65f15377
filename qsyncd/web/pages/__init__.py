"""The console's pages. Each module parses, calls an operation, and fills a template."""

from aiohttp import web

from qsyncd.web.pages import account, attention, documents, mappings, overview, runs, uploads
from qsyncd.web.routing import Route, not_found
from qsyncd.web.visit import Visit


async def _nowhere(_: Visit) -> web.Response:
    raise not_found()


ROUTES = [
    *(route for pages in (account, overview, attention, documents, uploads, mappings, runs) for route in pages.ROUTES),
    Route("*", "/{anything:.*}", _nowhere, public=True),
]
