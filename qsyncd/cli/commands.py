"""The commands that run strategies or report on them."""

import asyncio
import signal
from datetime import datetime
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from qsyncd import logs
from qsyncd.cli import files, history, setup_views, views
from qsyncd.cli.demo_banner import demo_banner
from qsyncd.cli.invocation import COULD_NOT_RUN, NEEDS_A_PERSON, AsJson, Overwrite, actor, group, invoke, report
from qsyncd.codec import Json
from qsyncd.logs import LogFormat

app = group("Moves stock documents between Jushuitan, Wangdiantong, Kingdee and MySQL, exactly once.")
app.add_typer(history.app)

Chosen = Annotated[list[str] | None, typer.Argument(help="All, if none is named.")]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"qsyncd {version('qsyncd')}")
        raise typer.Exit


@app.callback()
def options(
    context: typer.Context,
    config: Annotated[Path, typer.Option("--config", "-c", envvar="QSYNCD_CONFIG", help="The config file.")] = Path(
        "config.toml"
    ),
    log_format: Annotated[
        LogFormat, typer.Option(help="auto is text on a terminal and JSON elsewhere.")
    ] = LogFormat.AUTO,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Log more.")] = False,
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    context.obj = config
    logs.configure(log_format, verbose=verbose)


@app.command()
def demo(
    once: Annotated[bool, typer.Option("--once", help="Sync once, print the outcome and exit.")] = False,
    as_json: AsJson = False,
) -> None:
    """Run against built-in simulated vendors, with no account and no config."""
    from qsyncd import demo

    if once:
        _conclude(asyncio.run(demo.sync_once()), as_json)
    else:
        asyncio.run(demo.run(demo_banner))


@app.command()
def init(context: typer.Context) -> None:
    """Write a starting config, and empty mapping sheets."""
    from qsyncd.operations.starter import write_starter

    setup_views.starter(write_starter(context.obj))


@app.command()
def check(context: typer.Context, strategies: Chosen = None, as_json: AsJson = False) -> None:
    """Try the credentials, field keys and mapped codes against the live systems. Nothing is written."""
    result = invoke(context, "check", names=strategies or [])
    report(result, as_json, setup_views.check)
    if result["problems"]:
        raise typer.Exit(NEEDS_A_PERSON)


@app.command()
def preview(
    context: typer.Context,
    strategy: str,
    limit: Annotated[int, typer.Option(min=1, max=100_000, help="The most documents to try.")] = 20,
    numbers: Annotated[list[str] | None, typer.Option("--number", help="Only this one. Can be repeated.")] = None,
    since: Annotated[datetime | None, typer.Option("--from", help="Read from this day, not from start.")] = None,
    missing: Annotated[Path | None, typer.Option(help="Write the missing codes to this .xlsx or .csv.")] = None,
    overwrite: Overwrite = False,
    source: Annotated[bool, typer.Option("--source", help="Also show each source record.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show what would be sent for real documents, or why they would be held. Nothing is written."""
    chosen = {"limit": limit, "numbers": numbers or [], "since": since and since.isoformat()}
    workbook = files.is_workbook(missing, overwrite=overwrite)
    result = invoke(context, "preview", strategy=strategy, workbook=workbook, **chosen)
    report(files.download(result, missing), as_json, partial(setup_views.preview, source=source))
    if result.get("held"):
        raise typer.Exit(NEEDS_A_PERSON)


@app.command()
def run(context: typer.Context) -> None:
    """Run the daemon. SIGHUP reloads the config; SIGTERM finishes the writes in flight and stops."""
    # Until the daemon can act on it, a reload must not kill it. The file has yet to be read anyway.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    from qsyncd import daemon
    from qsyncd.config.loader import load_config
    from qsyncd.lifecycle import Signals

    async def serve() -> None:
        signals = Signals()
        await daemon.run(load_config(context.obj), signals)

    asyncio.run(serve())


@app.command()
def sync(context: typer.Context, strategies: Chosen = None, as_json: AsJson = False) -> None:
    """Poll now, then deliver until all that is left needs a person."""
    _conclude(invoke(context, "sync", names=strategies or []), as_json)


@app.command()
def status(context: typer.Context, as_json: AsJson = False) -> None:
    """Count each strategy's documents by state."""
    result = invoke(context, "status")
    report(result, as_json, views.status)
    if result["needs_a_person"] or result["reload_error"] or any(one["error"] for one in result["strategies"].values()):
        raise typer.Exit(NEEDS_A_PERSON)


@app.command()
def pause(
    context: typer.Context,
    strategies: Chosen = None,
    note: Annotated[str, typer.Option(help="Why. `status` shows it.")] = "",
    as_json: AsJson = False,
) -> None:
    """Stop polling and delivering until `resume`, also across restarts."""
    result = invoke(context, "pause", names=strategies or [], actor=actor(), note=note)
    report(result, as_json, lambda result: print(f"Paused {', '.join(result['paused'])}."))


@app.command()
def resume(context: typer.Context, strategies: Chosen = None, as_json: AsJson = False) -> None:
    """Let paused strategies go on, and catch up."""
    result = invoke(context, "resume", names=strategies or [], actor=actor())
    report(
        result, as_json, lambda result: print(f"Resumed {', '.join(result['resumed']) or 'nothing: none was paused'}.")
    )


def _conclude(result: Json, as_json: bool) -> None:
    report(result, as_json, views.status)
    if any(strategy["error"] for strategy in result["strategies"].values()):
        raise typer.Exit(COULD_NOT_RUN)
    if result["needs_a_person"] or any(strategy["paused"] for strategy in result["strategies"].values()):
        raise typer.Exit(NEEDS_A_PERSON)
