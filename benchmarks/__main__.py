"""Finds the benchmarks, runs them and prints their figures as a Markdown table."""

import argparse
import asyncio
import compileall
import gc
import os
import pkgutil
import platform
import sys
import time
from importlib import import_module
from types import ModuleType

import benchmarks
import qsyncd
from benchmarks.support.bench import Figure, open_bench
from qsyncd import logs


def discover() -> dict[str, ModuleType]:
    """By name, in the order of their `PLACE` in the table."""
    names = [found.name for found in pkgutil.iter_modules(benchmarks.__path__) if not found.name.startswith("_")]
    modules = {name: module for name in names if hasattr(module := import_module(f"benchmarks.{name}"), "run")}
    return dict(sorted(modules.items(), key=lambda pair: getattr(pair[1], "PLACE", 100)))


def row(figure: Figure, scale: float) -> str:
    """The goals are for the full size."""
    verdict = {True: "met", False: "**missed**", None: ""}[figure.met if scale >= 1 else None]
    return f"| {figure.work} | {figure.measured} | {figure.goal} | {verdict} |"


async def measure(chosen: dict[str, ModuleType], scale: float, *, with_dlt: bool) -> None:
    print(f"{os.process_cpu_count()} cores ({platform.machine()}), Python {platform.python_version()}, scale {scale:g}")
    print("\n| Work | Measured | Goal | |\n|---|---|---|---|", flush=True)
    async with open_bench(scale, with_dlt=with_dlt) as bench:
        for module in chosen.values():
            async for figure in module.run(bench):
                print(row(figure, scale), flush=True)


def main() -> None:
    known = discover()
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description="Measure the installed qsyncd beside its peers. Wrong data in a target ends the run with status 1.",
        epilog="\n".join(f"{name:12}{module.__doc__.splitlines()[0]}" for name, module in known.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", choices=known, metavar="NAME", help="all, if none is named")
    parser.add_argument("--scale", type=float, default=1, metavar="F", help="multiply every input's size by this")
    parser.add_argument("--without-dlt", action="store_true", help="leave out the one peer that must be installed")
    options = parser.parse_args()
    if not 0 < options.scale <= 100:
        parser.error("--scale should be above 0 and at most 100")
    # As pip does, except for an editable install.
    compileall.compile_dir(qsyncd.__path__[0], quiet=1)
    logs.configure(logs.LogFormat.TEXT, verbose=False)
    # The simulators live in this process, and a walk over their millions of records would stall the one being timed.
    gc.set_threshold(10_000_000)
    began = time.monotonic()
    chosen = {name: known[name] for name in options.names} or known
    asyncio.run(measure(chosen, options.scale, with_dlt=not options.without_dlt))
    print(f"\nThe run took {time.monotonic() - began:.0f} s.", file=sys.stderr)


main()
