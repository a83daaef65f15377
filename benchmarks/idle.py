"""Polls that find nothing, and a daemon with nothing to do, with a million documents in the state."""

import asyncio
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass

from benchmarks.support import transfers
from benchmarks.support.bench import MILLION, Bench, Figure
from benchmarks.support.runs import Run, daemon, qsyncd
from qsyncd.engine.poll import MOST_RECENT
from tests.support.site import Site

PLACE = 5
POLL_EVERY, MOST_OF_A_CORE = 300, 0.005
OVERLAP = 4
# A scan of the smallest index of a million documents reads ten times this.
MOST_BYTES = 2**20
TELLING = ("status", "wms_co_id", "order_type")
"""The filters that make one query of a source another."""


@dataclass(frozen=True)
class Poll:
    calls: int
    """Less those that read known bills again."""
    rereads: int
    repeats: int
    """Calls that ask the same as an earlier one, whatever the page or the time."""
    bytes_read: int
    cpu_seconds: float


async def run(bench: Bench) -> AsyncIterator[Figure]:
    async for figure in _with_old_documents(bench):
        yield figure
    yield await _with_recent_bills(bench)


async def _with_old_documents(bench: Bench) -> AsyncIterator[Figure]:
    site = await bench.large_site()
    # The newest documents are seconds old. A poll finds nothing only once they are outside its overlap.
    site.connections["jushuitan"]["overlap"] = OVERLAP
    site.save()
    async with daemon(site) as process:
        # As by default, polls follow each other well within the overlap. The last of them is measured.
        steady = time.monotonic() + 2 * OVERLAP
        while time.monotonic() < steady:
            polls = {name: await _poll(site, process, name) for name in site.strategies}
        before, seconds = process.cpu_seconds, bench.scaled(15)
        await asyncio.sleep(seconds)
        asleep = (process.cpu_seconds - before) / seconds
    del site.connections["jushuitan"]["overlap"]
    polling = sum(poll.cpu_seconds for poll in polls.values()) / POLL_EVERY
    most_read = max(poll.bytes_read for poll in polls.values())
    yield Figure(
        f"A poll that finds nothing, with {bench.scaled(MILLION):,} documents",
        f"at most {most_read >> 10} KB read from the state; calls: "
        + ", ".join(f"{name} {one.calls}" + f" + {one.rereads}" * bool(one.rereads) for name, one in polls.items()),
        "one call a query, no scan of the state",
        most_read < MOST_BYTES and not any(poll.repeats for poll in polls.values()),
    )
    yield Figure(
        f"That daemon, with {len(polls)} strategies that poll every {POLL_EVERY // 60} minutes",
        f"{asleep + polling:.3%} of a core, of which {asleep:.3%} between polls",
        f"under {MOST_OF_A_CORE:.1%}",
        asleep + polling < MOST_OF_A_CORE,
    )


async def _with_recent_bills(bench: Bench) -> Figure:
    bills = bench.scaled(MOST_RECENT)
    async with bench.site() as site:
        await transfers.set_up(bench, site, bills)
        await qsyncd(site, "sync")
        async with daemon(site) as process:
            poll = await _poll(site, process, "transfers")
        await transfers.assert_copied(site, bills)
    return Figure(
        f"A Kingdee poll that finds nothing, and reads {bills:,} recent bills of 5 lines again",
        f"{poll.calls} + {poll.rereads} calls; {poll.cpu_seconds / POLL_EVERY:.2%} of a core at that schedule",
        f"under {MOST_OF_A_CORE:.1%}",
        poll.cpu_seconds / POLL_EVERY < MOST_OF_A_CORE,
    )


async def _poll(site: Site, process: Run, name: str) -> Poll:
    source = getattr(site, site.strategies[name]["source"])
    calls, polls = len(source.calls), len(process.logged("polled"))
    read, cpu = process.bytes_read, process.cpu_seconds
    await site.perform("run_now", names=[name], actor="bench")
    assert (await process.logs("polled", polls + 1))["new_or_changed"] == 0
    await asyncio.sleep(0.1)
    made = source.calls[calls:]
    rereads = sum("FID in (" in str(call.args) for call in made)
    queries = {
        (call.operation, *(str(call.args.get(name)) for name in TELLING), "start_ts" in call.args)
        for call in made
        if "FID in (" not in str(call.args)
    }
    return Poll(
        len(made) - rereads,
        rereads,
        len(made) - rereads - len(queries),
        process.bytes_read - read,
        process.cpu_seconds - cpu,
    )
