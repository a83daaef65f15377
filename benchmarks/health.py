"""/healthz while the daemon copies the transfers."""

import math
import signal
import sys
from collections.abc import AsyncIterator
from pathlib import Path

from benchmarks.support import transfers
from benchmarks.support.bench import Bench, Figure
from benchmarks.support.runs import Run, daemon, qsyncd

PLACE = 7
LONGEST = 0.1


async def run(bench: Bench) -> AsyncIterator[Figure]:
    bills = bench.scaled(transfers.ROW_ONE)
    async with bench.site() as site:
        await transfers.set_up(bench, site, bills)
        await qsyncd(site, "pause")
        async with daemon(site) as process:
            address = (await process.logs("started"))["health"]
            probe = Run(
                sys.executable, "-P", Path(__file__).with_name("support") / "probe.py", address, folder=site.folder
            )
            await probe.logs("answered")
            await site.perform("resume", names=[], actor="bench")
            await transfers.until_delivered(site, bills)
            probe.send(signal.SIGTERM)
            await probe.finish()
        await transfers.assert_copied(site, bills)
        times = sorted(entry["seconds"] for entry in probe.logged("answered"))
    nearly_all = times[math.ceil(0.99 * len(times)) - 1]
    yield Figure(
        f"`/healthz` while {bills:,} transfer bills are copied",
        f"99% of {len(times)} within {nearly_all * 1000:.0f} ms, the slowest {times[-1] * 1000:.0f} ms",
        f"99% within {LONGEST * 1000:.0f} ms",
        nearly_all <= LONGEST,
    )
