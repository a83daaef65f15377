"""Running an operation: in the process that holds the state if there is one, and here if not."""

import asyncio
import getpass
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from qsyncd import codec, control
from qsyncd.codec import Json
from qsyncd.config.location import likely_state_dir

NEEDS_A_PERSON, COULD_NOT_RUN = 1, 2

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the file if it is there.")]
Strategies = Annotated[list[str] | None, typer.Option("--strategy", "-s", help="Only this strategy. Can be repeated.")]


def group(summary: str) -> typer.Typer:
    # Typer's own tracebacks print local variables, which hold secrets.
    return typer.Typer(help=summary, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def invoke(context: typer.Context, operation: str, **arguments: Any) -> Json:
    return asyncio.run(_invoke(context.obj, operation, arguments))


async def _invoke(path: Path, operation: str, arguments: Json) -> Json:
    result = await control.call(likely_state_dir(path), operation, arguments)
    if result is not None:
        return result
    # Imported late: a command that a daemon answers needs none of the engine.
    from qsyncd.standalone import perform

    return await perform(path, operation, arguments)


def report(result: Json, as_json: bool, show: Callable[[Json], None]) -> None:
    if as_json:
        print(codec.pretty(result))
    else:
        show(result)


def actor() -> str:
    with suppress(OSError):
        return os.environ.get("SUDO_USER") or getpass.getuser()
    return f"user {os.getuid()}"
