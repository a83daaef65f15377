"""Importing and exporting a mapping table, small and large, as CSV and as a workbook."""

import csv
from collections.abc import AsyncIterator
from pathlib import Path

import openpyxl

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


def _read(file: Path) -> list[list[object]]:
    if file.suffix == ".xlsx":
        return [[*row] for row in openpyxl.load_workbook(file).worksheets[0].values]
    with file.open(encoding="utf-8-sig", newline="") as text:
        return [[*row] for row in csv.reader(text)]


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
        assert _read(site.folder / f"out.{kind}") == [*table.grid()]
    return imported, exported
