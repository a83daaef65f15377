"""qsyncd backup, qsyncd restore, and qsyncd alerts …"""

import asyncio
import os
from pathlib import Path
from typing import Annotated

import typer

from qsyncd.cli.invocation import COULD_NOT_RUN, AsJson, Overwrite, group, invoke, report
from qsyncd.cli.terminal import say
from qsyncd.codec import Json
from qsyncd.config.location import likely_state_dir
from qsyncd.errors import QsyncError

app = group("")
alerts = group("Try the channels that alerts go to.")
app.add_typer(alerts, name="alerts")


@app.command()
def backup(
    context: typer.Context,
    place: Annotated[
        str | None,
        typer.Argument(metavar="[FILE or FOLDER]", help="By default the config's backup folder, or else this one."),
    ] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Write a consistent copy of the state, also while the daemon runs."""
    # In this process, because the daemon may be unable to write where its user can.
    from qsyncd.config.loader import load_config
    from qsyncd.operations.backup import back_up, file_name

    if place is None:
        config = load_config(context.obj, secrets=False)
        file = (config.backup.folder if config.backup else Path()) / file_name(config.zone)
    else:
        file = Path(place)
        if place.endswith(os.sep) or file.is_dir() or not (file.suffix or file.exists()):
            file /= file_name(None)
        elif file.exists() and not (overwrite and file.is_file()):
            raise QsyncError(f"{file} is there already; choose another name, or add --overwrite")
    result = asyncio.run(back_up(likely_state_dir(context.obj), file))
    report(result, as_json, lambda result: say(f"Wrote {result['file']} ({result['bytes'] / 2**20:.1f} MB)."))


@app.command()
def restore(context: typer.Context, file: Path) -> None:
    """Put a backup in place of the state, which is moved aside. Stop the daemon first."""
    from qsyncd.store import copies

    if not file.is_file():
        raise QsyncError(f"there is no file {file}; name one that `qsyncd backup` wrote")
    aside = asyncio.run(copies.restore(file.resolve(), likely_state_dir(context.obj)))
    say(f"Restored {file}." + (f" The former state is in {aside}; delete it once all is well." if aside else ""))


@alerts.command("test")
def send_test(
    context: typer.Context,
    channels: Annotated[list[str] | None, typer.Argument(help="All, if none is named.")] = None,
    as_json: AsJson = False,
) -> None:
    """Send a test message, and say whether each channel took it."""
    result = invoke(context, "alerts.test", names=channels or [])
    report(result, as_json, _show_test)
    if not all(channel["sent"] for channel in result["channels"].values()):
        raise typer.Exit(COULD_NOT_RUN)


def _show_test(result: Json) -> None:
    for name, channel in result["channels"].items():
        outcome = "sent" if channel["sent"] else f"not sent: {channel['error']}"
        say(f"{name} ({channel['kind']}): {outcome}", None if channel["sent"] else "red")
