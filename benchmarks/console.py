"""The console's pages, with a million documents in the state and deliveries going on."""

import asyncio
import itertools
import sys
from collections.abc import AsyncIterator
from datetime import datetime
from pathlib import Path
from urllib.parse import urlencode

from benchmarks.support.bench import MILLION, Bench, Figure
from benchmarks.support.runs import Run, daemon
from qsyncd import codec
from tests.support.site import Site, totals
from tests.support.truth import actual, parts_of

PLACE = 8
LONGEST = 0.2
ROUNDS = 10
USER, PASSWORD = "bench", "a password for the benchmark"
STRATEGY = "other_outbound"
BATCH = 10


async def run(bench: Bench) -> AsyncIterator[Figure]:
    site = await bench.large_site()
    await site.perform("users.add", name=USER, password=PASSWORD, actor=USER)
    rounds, pages = bench.scaled(ROUNDS, least=2), await _pages(site)
    async with daemon(site) as process:
        address = (await process.logs("started"))["health"].removesuffix("/healthz")
        await _deliver_a_batch(site)
        alone = [await _deliver_a_batch(site) for _ in range(rounds)]
        script = Path(__file__).with_name("support") / "browse.py"
        browser = Run(sys.executable, "-P", script, address, USER, PASSWORD, rounds, *pages, folder=site.folder)
        browsing, beside = asyncio.create_task(browser.finish()), []
        while not browsing.done():
            beside.append(await _deliver_a_batch(site))
        times = (await browsing).json
        documents = sum(totals(await site.perform("status")).values())
    assert documents > 0.9 * bench.scaled(MILLION)

    every = sorted(itertools.chain(*times.values()))
    slowest = max(times, key=lambda page: max(times[page]))
    yield Figure(
        f"{len(pages)} console pages, {rounds} times each, with {documents:,} documents and deliveries going on",
        f"half within {every[len(every) // 2] * 1000:.0f} ms, the slowest {every[-1] * 1000:.0f} ms (`{slowest[:40]}`)",
        f"each within {LONGEST * 1000:.0f} ms",
        every[-1] <= LONGEST,
    )
    yield Figure(
        f"Reading and posting {BATCH} new documents while those pages are asked for without a pause",
        f"at worst {max(beside):.2f} s, against {max(alone):.2f} s without",
        "no stall: within 1 s of that",
        max(beside) <= max(alone) + 1,
    )


async def _deliver_a_batch(site: Site) -> float:
    """The seconds from the poll until Kingdee has them all."""
    numbers = [site.retailer.other_outbound() for _ in range(BATCH)]
    before = totals(await site.perform("status", names=[STRATEGY]))["delivered"]
    began = asyncio.get_running_loop().time()
    await site.perform("run_now", names=[STRATEGY], actor=USER)
    async with asyncio.timeout(120):
        while totals(await site.perform("status", names=[STRATEGY]))["delivered"] < before + BATCH:  # noqa: ASYNC110
            await asyncio.sleep(0.02)
    seconds = asyncio.get_running_loop().time() - began
    posted = actual(site, STRATEGY)
    for number in numbers:
        [(bill, content)] = parts_of(STRATEGY, site.jushuitan.document(number)).items()
        assert [one for one in posted if one[0] == bill] == [(bill, True, content)]
    return seconds


async def _pages(site: Site) -> list[str]:
    [newest] = (await site.perform("documents.list", states=["delivered"], limit=1))["documents"]
    last = datetime.fromisoformat(newest["day"]).date()
    searches = [
        {"before": newest["id"] // 2},
        {"number": newest["number"]},
        {"number": "JST-7"},
        {"item": "01.0001"},
        {"item": "NEW-1", "state": "conflict"},
        {"state": "waiting"},
        {"strategy": STRATEGY, "state": "delivered"},
        {"first": last.replace(year=last.year - 1, day=1), "last": last},
        {"first": last.replace(day=1), "last": last, "item": "NEW-1"},
        {"remapped": 1},
    ]
    cause = codec.encode(["items", [["system", "jushuitan"], ["code", "NEW-1"]]]).decode()
    return [
        *("/", "/attention", f"/attention/cause?{urlencode({'cause': cause})}"),
        *("/documents", *(f"/documents?{urlencode(search)}" for search in searches), f"/documents/{newest['id']}"),
        *("/mappings", "/mappings/items?q=cup", "/mappings/items/row?key=jushuitan&key=CUP-RED", "/activity", "/runs"),
    ]
