"""Importing and exporting a mapping table, small and large, as CSV and as a workbook."""

import csv
from collections.abc import AsyncIterator

from benchmarks.support.bench import Bench, Figure
from benchmarks.support.runs import Usage, qsyncd
from qsyncd.operations.sheet_writer import Table, as_csv, as_workbook

PLACE = 11
FEW = 100


async def run(bench: Bench) -> AsyncIterator[Figure]:
    sizes = FEW, bench.scaled(50_000)
    for kind in ("csv", "xlsx"):
        times = [await _round_trip(bench, size, kind) for size in sizes]
        for command, pair in zip(("import", "export"), zip(*times, strict=True), strict=True):
            measured = "; ".join(f"{size:,} rows: {usage}" for size, usage in zip(sizes, pair, strict=True))
            yield Figure(f"`mappings {command}`, .{kind}", measured)


async def _round_trip(bench: Bench, size: int, kind: str) -> tuple[Usage, Usage]:
    rows = [
        {"system": "jushuitan", "code": f"{n:07}", "kingdee": f"01.{n:06}", "unit": "Pcs", "name": f"陶瓷马克杯 {n} 号"}
        for n in range(size)
    ]
    table = Table(list(rows[0]), rows)
    async with bench.site() as site:
        await site.use(mapped=False)
        (site.folder / f"in.{kind}").write_bytes(as_csv(table) if kind == "csv" else as_workbook({"items": table}))
        imported = await qsyncd(site, "mappings", "import", "items", f"in.{kind}")
        exported = await qsyncd(site, "mappings", "export", "items", f"out.{kind}")
        await qsyncd(site, "mappings", "export", "items", "held.csv")
        with (site.folder / "held.csv").open(encoding="utf-8-sig", newline="") as held:
            assert list(csv.DictReader(held)) == rows
    return imported, exported
