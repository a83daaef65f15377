"""Whole processes, with their time, processor time and peak memory."""

import asyncio
import json
import os
import re
import signal
import subprocess
import sysconfig
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from tests.support.processes import until
from tests.support.site import Site

QSYNCD = Path(sysconfig.get_path("scripts"), "qsyncd")


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu_seconds: float
    megabytes: float
    out: str

    @property
    def json(self) -> Any:
        return json.loads(self.out)

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:.0f} MB"


class Run:
    """Its output goes to files, so that the simulators in this process need not stop to read it."""

    def __init__(self, *command: object, folder: Path) -> None:
        output = Path(mkdtemp(dir=folder))
        self._out, self._log = output / "out", output / "log"
        self._began = time.perf_counter()
        self._megabytes = 0.0
        with self._out.open("wb") as out, self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [*map(str, command)], cwd=folder, stdout=out, stderr=log, env=os.environ | {"no_proxy": "127.0.0.1"}
            )
        self._ended = asyncio.create_task(asyncio.to_thread(self._wait))
        self._proc = Path(f"/proc/{self._process.pid}")

    @property
    def cpu_seconds(self) -> float:
        """So far, of the threads that are alive."""
        return sum(int(stat.read_text().split()[0]) for stat in self._proc.glob("task/*/schedstat")) / 1e9

    @property
    def bytes_read(self) -> int:
        """So far, from files, whether or not the kernel had them cached."""
        return int((self._proc / "io").read_text().split()[1])

    @property
    def megabytes(self) -> float:
        """The peak so far. That from `wait4` would be this process's, which a child starts with."""
        if peak := re.search(r"VmHWM:\s*(\d+)", (self._proc / "status").read_text()):
            self._megabytes = int(peak[1]) / 1024
        return self._megabytes

    def logged(self, event: str) -> list[dict[str, Any]]:
        mark = f'"{event}"'.encode()
        lines = [line for line in self._log.read_bytes().split(b"\n")[:-1] if mark in line]
        return [entry for entry in map(json.loads, lines) if entry["event"] == event]

    async def logs(self, event: str, times: int = 1, *, every: float = 0.01) -> dict[str, Any]:
        """Wait for the entry."""
        await until(lambda: len(self.logged(event)) >= times or self._ended.done(), seconds=3600, every=every)
        assert not self._ended.done(), self._log.read_text()[-2000:]
        return self.logged(event)[times - 1]

    def send(self, number: int) -> None:
        os.kill(self._process.pid, number)

    async def finish(self, status: int = 0) -> Usage:
        peak = self.megabytes
        try:
            while not (await asyncio.wait([self._ended], timeout=0.05))[0]:
                peak = self.megabytes
        except asyncio.CancelledError:
            self._process.kill()
            raise
        _, outcome, usage = await asyncio.to_thread(os.wait4, self._process.pid, 0)
        self._process.returncode = os.waitstatus_to_exitcode(outcome)
        out = self._out.read_text()
        assert self._process.returncode == status, f"{self._process}:\n{out[-2000:]}{self._log.read_text()[-2000:]}"
        return Usage(self._ended.result(), usage.ru_utime + usage.ru_stime, peak, out)

    def _wait(self) -> float:
        os.waitid(os.P_PID, self._process.pid, os.WEXITED | os.WNOWAIT)
        return time.perf_counter() - self._began


async def qsyncd(site: Site, *arguments: object, status: int = 0) -> Usage:
    site.save()
    return await Run(QSYNCD, *arguments, folder=site.folder).finish(status)


async def typical(site: Site, *arguments: object, status: int = 0) -> Usage:
    """The median of three runs of a short command."""
    runs = [await qsyncd(site, *arguments, status=status) for _ in range(3)]
    return sorted(runs, key=lambda usage: usage.seconds)[1]


@asynccontextmanager
async def daemon(site: Site) -> AsyncIterator[Run]:
    """`(await run.logs("started"))["health"]` is the address of its /healthz."""
    site.save()
    run = Run(QSYNCD, "run", folder=site.folder)
    try:
        await run.logs("started")
        yield run
    finally:
        run.send(signal.SIGTERM)
        await run.finish()
