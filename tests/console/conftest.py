import aiohttp
import pytest
from playwright.async_api import async_playwright, expect

from tests.console.clerk import PASSWORD, Clerk
from tests.support.programs import program
from tests.support.site import EVERY_SECOND

expect.set_options(timeout=30_000)


@pytest.fixture
async def start(site):
    """Starts the daemon with one strategy and the user mei, and returns the console's address."""

    async def start(reconcile="", **console):
        site.config["console"] = console
        await site.use("other_outbound", poll=EVERY_SECOND, reconcile=reconcile)
        await site.perform("users.add", name="mei", password=PASSWORD, actor="it")
        start.daemon = await site.daemon()
        return start.daemon.health_url.removesuffix("/healthz")

    return start


@pytest.fixture
async def clerk():
    """Makes clients that each have their own cookies."""
    sessions = []

    def clerk(url, **headers):
        sessions.append(aiohttp.ClientSession(url, cookie_jar=aiohttp.CookieJar(unsafe=True), headers=headers))
        return Clerk(sessions[-1])

    yield clerk
    for session in sessions:
        await session.close()


@pytest.fixture
async def tab():
    """Opens pages in Chromium. A script's error, a blocked resource or a request to another host fails the test."""
    faults = []
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=program("chromium", "chromium"))

        async def tab(url, **options):
            page = await (await browser.new_context(**{"locale": "en-US"} | options)).new_page()
            page.on("pageerror", faults.append)
            page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message))
            page.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request))
            await page.goto(url)
            return page

        yield tab
        await browser.close()
    assert faults == []
