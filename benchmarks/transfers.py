"""Transfers from Kingdee to MariaDB, beside dlt and a bare loop."""

from collections.abc import AsyncIterator, Awaitable, Callable

from benchmarks.support import transfers
from benchmarks.support.bench import Bench, Figure
from benchmarks.support.peers import dlt_python, peer
from benchmarks.support.runs import Usage, qsyncd

PLACE = 1
TIMES_DLT = 3


async def run(bench: Bench) -> AsyncIterator[Figure]:
    bills = bench.scaled(transfers.ROW_ONE)
    work = f"{bills:,} transfer bills of 5 lines, Kingdee to MariaDB"
    async with bench.site() as site:
        await transfers.set_up(bench, site, bills)

        async def checked(copy: Callable[[], Awaitable[Usage]]) -> Usage:
            site.connections["reports"] = await bench.mariadb.new_database()
            usage = await copy()
            await transfers.assert_copied(site, bills)
            return usage

        ours = await checked(lambda: qsyncd(site, "sync"))
        if bench.with_dlt:
            python = await dlt_python(site)
            dlt = await checked(lambda: peer(site, "dlt_merge.py", python))
            yield Figure(
                f"{work}, beside dlt",
                f"{dlt.seconds / ours.seconds:.1f}x as fast: {ours}, against {dlt}",
                f"at least {TIMES_DLT}x, in less memory",
                dlt.seconds >= TIMES_DLT * ours.seconds and ours.megabytes < dlt.megabytes,
            )
        bare = await checked(lambda: peer(site, "bare_loop.py"))
        yield Figure(
            f"{work}, beside a bare read-and-insert loop",
            f"{bare.seconds / ours.seconds:.2f}x as fast: {ours}, against {bare}",
        )
