"""Someone who uses the console over plain HTTP, with no browser."""

import html
import re
from dataclasses import dataclass

from tests.support.processes import until

PASSWORD = "青禾 correct horse"
OUTBOUND = "STK_MisDelivery"


async def counted(site, **counts):
    async def reached():
        return await site.counts() == counts

    await until(reached)


@dataclass
class Page:
    status: int
    path: str
    headers: dict
    body: bytes

    @property
    def html(self):
        return self.body.decode()

    @property
    def text(self):
        return " ".join(html.unescape(re.sub(r"<[^>]*>", "", self.html)).split())

    def values(self, name):
        return [html.unescape(value) for value in re.findall(f'name="{re.escape(name)}" value="([^"]*)"', self.html)]

    def links(self, pattern):
        return [html.unescape(link) for link in re.findall(f'href="({pattern})"', self.html)]


class Clerk:
    def __init__(self, session):
        self.session, self.token = session, ""

    async def request(self, method, path, **options):
        async with self.session.request(method, path, **options) as response:
            page = Page(response.status, str(response.url.relative()), response.headers, await response.read())
        if response.content_type == "text/html":
            self.token = next(iter(page.values("token")), self.token)
        return page

    async def get(self, path, **options):
        return await self.request("GET", path, **options)

    async def post(self, path, form=None, **options):
        return await self.request("POST", path, data={"token": self.token} | (form or {}), **options)

    async def sign_in(self, name="mei", password=PASSWORD, path="/sign-in", **options):
        return await self.post(path, {"name": name, "password": password}, **options)
