"""qsyncd mappings …"""

from base64 import b64encode
from pathlib import Path
from typing import Annotated

import typer

from qsyncd.cli import views
from qsyncd.cli.invocation import AsJson, actor, group, invoke, report
from qsyncd.errors import QsyncError

LARGEST_FILE = 64 * 2**20

app = group("Keep the tables that match one system's codes to another's.")


@app.command("import")
def import_table(
    context: typer.Context,
    table: Annotated[str, typer.Argument(help="items, warehouses, suppliers, customers, units, or one of your own.")],
    file: Annotated[Path, typer.Argument(help="A .csv or .xlsx file.")],
    key: Annotated[list[str] | None, typer.Option(help="A key column of a new table. Can be repeated.")] = None,
    as_json: AsJson = False,
) -> None:
    """Add or update rows by key, all or nothing. Waiting documents then go by themselves."""
    try:
        with file.open("rb") as stream:
            content = stream.read(LARGEST_FILE + 1)
    except OSError as error:
        raise QsyncError(f"cannot read {file}: {error.strerror}") from None
    if len(content) > LARGEST_FILE:
        raise QsyncError(f"{file} is over {LARGEST_FILE >> 20} MB; split it")
    upload = {"file_name": typer.format_filename(file, shorten=True), "content": b64encode(content).decode()}
    report(
        invoke(context, "mappings.import", table=table, key=key or [], actor=actor(), **upload),
        as_json,
        views.imported,
    )
