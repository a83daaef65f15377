"""Start, reload, check and the other commands, on a new state and on one with a million documents."""

import signal
import time
from collections.abc import AsyncIterator

from benchmarks.support.bench import MILLION, Bench, Figure
from benchmarks.support.runs import daemon, qsyncd
from benchmarks.support.states import fill
from tests.support.site import NEVER_SOON, Site
from tests.support.truth import OUTBOUND

PLACE = 12
FEW = 100


async def run(bench: Bench) -> AsyncIterator[Figure]:
    async with bench.site() as site:
        await site.use(poll=NEVER_SOON, reconcile="")
        await fill(site, FEW)
        small = await _times(site)
    large = await _times(await bench.large_site())
    for work, seconds in small.items():
        yield Figure(work, f"{FEW} documents: {seconds:.2f} s; {bench.scaled(MILLION):,}: {large[work]:.2f} s")


async def _times(site: Site) -> dict[str, float]:
    began = time.perf_counter()
    async with daemon(site) as process:
        times = {"Start of the daemon": time.perf_counter() - began}

        for strategy in site.strategies.values():
            strategy["poll"] = [strategy["poll"], NEVER_SOON]
        site.save()
        began = time.perf_counter()
        process.send(signal.SIGHUP)
        await process.logs("reloaded")
        times["Reload, with every strategy changed"] = time.perf_counter() - began
        for strategy in site.strategies.values():
            strategy["poll"] = strategy["poll"][0]

        number = site.kingdee.bills(OUTBOUND)[0]["number"]
        # With their exit status: some documents are held.
        for work, arguments, status in (
            ("`check`", ["check"], 0),
            ("`preview`", ["preview", "purchase_returns"], 0),
            ("`documents show`", ["documents", "show", number], 0),
            ("`documents list --state waiting`", ["documents", "list", "--state", "waiting"], 0),
            ("`mappings missing`", ["mappings", "missing"], 1),
            ("`sync` with nothing to do", ["sync"], 1),
        ):
            times[work] = (await qsyncd(site, *arguments, status=status)).seconds
    return times
