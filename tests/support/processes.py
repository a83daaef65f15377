"""qsyncd as users run it."""

import asyncio
import json
import os
import signal
import sys
from dataclasses import dataclass
from decimal import Decimal

import aiohttp

# Neither the vendors' zone nor UTC.
HOST_ZONE = "America/Los_Angeles"


async def until(condition, seconds=30, every=0.05):
    """The first true value of `condition`, which may be a coroutine function."""
    async with asyncio.timeout(seconds):
        while True:
            value = condition()
            if value := await value if asyncio.iscoroutine(value) else value:
                return value
            await asyncio.sleep(every)


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_float=Decimal)

    @property
    def said(self):
        return self.out + self.err


class Process:
    @classmethod
    async def start(cls, *arguments, cwd, env=None):
        self = cls()
        self._lines = []
        self._process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "qsyncd", *map(str, arguments)),
            cwd=cwd,
            env=os.environ | {"TZ": HOST_ZONE} | (env or {}),
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            limit=2**24,
        )
        self.pid = self._process.pid
        self._reading = asyncio.gather(self._process.stdout.read(), self._read_log())
        return self

    async def _read_log(self):
        async for line in self._process.stderr:
            self._lines.append(line.decode())

    @property
    def running(self):
        return self._process.returncode is None

    def logged(self, event=None):
        entries = [json.loads(line) for line in self._lines if line.startswith("{")]
        return [entry for entry in entries if event in (None, entry["event"])]

    def send(self, number):
        if self.running:
            self._process.send_signal(number)

    async def finish(self):
        async with asyncio.timeout(120):
            out, _ = await self._reading
            result = Result(await self._process.wait(), out.decode(), "".join(self._lines))
        assert "Traceback" not in result.said, result.said
        return result

    async def stop(self, number=signal.SIGTERM):
        self.send(number)
        return await self.finish()

    async def ready(self):
        await until(lambda: self.logged("started") or not self.running)
        assert self.running, await self.finish()
        self.health_url = self.logged("started")[0]["health"]
        return self

    async def reload(self):
        """The log entry that says how it went."""

        def outcomes():
            return [entry for entry in self.logged() if entry["event"] in ("reloaded", "reload refused")]

        before = len(outcomes())
        self.send(signal.SIGHUP)
        return (await until(lambda: outcomes()[before:]))[0]

    async def health(self):
        async with aiohttp.ClientSession() as session, session.get(self.health_url) as response:
            return response.status, await response.json()
