"""The everyday commands, with a million documents in the state."""

from collections.abc import AsyncIterator

from benchmarks.support.bench import MILLION, Bench, Figure
from benchmarks.support.runs import daemon, typical
from tests.support.site import Site, totals

PLACE = 6
LONGEST = 0.5
# With their exit status: some documents are held.
COMMANDS = {"status": 1, "documents list": 0, "--help": 0}


async def run(bench: Bench) -> AsyncIterator[Figure]:
    site = await bench.large_site()
    documents = sum(totals((await typical(site, "status", "--json", status=1)).json).values())
    assert documents > 0.9 * bench.scaled(MILLION)
    alone = await _times(site)
    async with daemon(site):
        beside = await _times(site)
    for work, times in (("while the daemon runs", beside), ("without a daemon", alone)):
        yield Figure(
            f"{', '.join(f'`{command}`' for command in times)} {work}, with {documents:,} documents",
            ", ".join(f"{seconds:.2f} s" for seconds in times.values()),
            f"under {LONGEST} s each",
            max(times.values()) < LONGEST,
        )


async def _times(site: Site) -> dict[str, float]:
    return {
        command: (await typical(site, *command.split(), status=status)).seconds for command, status in COMMANDS.items()
    }
