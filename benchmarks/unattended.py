"""The alert rules, /metrics, a backup and pruning, with a million documents in the state."""

import asyncio
import shutil
import time
from collections.abc import AsyncIterator
from pathlib import Path

import aiohttp

from benchmarks.idle import MOST_OF_A_CORE
from benchmarks.support.bench import MILLION, Bench, Figure
from benchmarks.support.runs import daemon, qsyncd
from benchmarks.support.states import DAY
from qsyncd.store import open_store
from qsyncd.store.pruning import Pruning
from tests.support.chats import chats
from tests.support.processes import until

PLACE = 13


async def run(bench: Bench) -> AsyncIterator[Figure]:
    site, size = await bench.large_site(), f"{bench.scaled(MILLION):,} documents"
    async with chats(site, "wecom") as [chat], aiohttp.ClientSession() as session:
        site.save()
        async with daemon(site) as process:
            # Some documents are held, so alerts are open from here on.
            await until(lambda: chat.texts)
            await asyncio.sleep(bench.scaled(10))
            before, seconds = process.cpu_seconds, bench.scaled(20)
            await asyncio.sleep(seconds)
            share = (process.cpu_seconds - before) / seconds
            url = (await process.logs("started"))["health"].replace("healthz", "metrics")
            scrapes = []
            for _ in range(5):
                began = time.perf_counter()
                async with session.get(url, raise_for_status=True) as response:
                    await response.read()
                scrapes.append(time.perf_counter() - began)
            copying = await qsyncd(site, "backup", str(file := Path(site.folder, "copy", "state.db")))
    del site.config["alerts"]
    megabytes = file.stat().st_size >> 20
    pruned = await _prune(file.parent)
    shutil.rmtree(file.parent)
    goal = f"under {MOST_OF_A_CORE:.1%}"
    yield Figure(
        f"An idle daemon with an alert channel and {size}", f"{share:.2%} of a core", goal, share < MOST_OF_A_CORE
    )
    yield Figure(f"`/metrics` with {size}", f"{sorted(scrapes)[2] * 1000:.0f} ms")
    yield Figure(f"`backup` of {size}, beside the daemon", f"{copying.seconds:.1f} s for {megabytes:,} MB")
    yield Figure(f"The first pruning of those {size}, which span three years", pruned)


async def _prune(folder: Path) -> str:
    async with open_store(folder) as store:
        began, longest = time.perf_counter(), 0.0
        pruning = asyncio.create_task(Pruning(store.database, time.time() - 400 * DAY).run())
        while not pruning.done():
            asked = time.perf_counter()
            await store.memory.remember("another write", asked)
            longest = max(longest, time.perf_counter() - asked)
            await asyncio.sleep(0.1)
    return f"{time.perf_counter() - began:.0f} s for {pruning.result():,} rows; other writes took up to {longest:.2f} s"
