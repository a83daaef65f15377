"""qsyncd mappings …"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from qsyncd.cli import files, setup_views
from qsyncd.cli.invocation import NEEDS_A_PERSON, AsJson, Overwrite, actor, group, invoke, report
from qsyncd.errors import QsyncError

app = group("Keep the tables that match one system's codes to another's.")

Table = Annotated[str, typer.Argument(help="items, warehouses, suppliers, customers, units, or one of your own.")]
SHEET = "An .xlsx or .csv file."


@app.command("import")
def import_table(
    context: typer.Context,
    table: Table,
    file: Annotated[Path, typer.Argument(help=SHEET)],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would change, and change nothing.")] = False,
    system: Annotated[str | None, typer.Option(help="The connection, for a sheet with no system column.")] = None,
    kingdee_side: Annotated[Literal["a", "b"], typer.Option(help="The side of Qeasy's export that is Kingdee.")] = "b",
    key: Annotated[list[str] | None, typer.Option(help="A key column of a new table. Can be repeated.")] = None,
    as_json: AsJson = False,
) -> None:
    """Add or update rows by key, all or nothing. Waiting documents then go by themselves."""
    upload = {"file_name": typer.format_filename(file, shorten=True), "content": files.upload(file)}
    layout = {"table": table, "key": key or [], "system": system, "kingdee_side": kingdee_side}
    result = invoke(context, "mappings.import", actor=actor(), dry_run=dry_run, **layout, **upload)
    report(result, as_json, setup_views.changes)


@app.command("set")
def set_row(
    context: typer.Context,
    table: Table,
    cells: Annotated[list[str], typer.Argument(help="COLUMN=VALUE for the key and for each cell to set.")],
    as_json: AsJson = False,
) -> None:
    """Add or change one row, as in: set items system=jushuitan code=CUP kingdee=01.0001 unit=Pcs"""
    if loose := [cell for cell in cells if "=" not in cell.lstrip("=") or cell.startswith("=")]:
        raise QsyncError(f'"{loose[0]}" should be COLUMN=VALUE, as in system=jushuitan code=CUP kingdee=01.0001')
    row = dict(cell.split("=", 1) for cell in cells)
    report(invoke(context, "mappings.set", table=table, cells=row, actor=actor()), as_json, setup_views.changes)


@app.command()
def export(
    context: typer.Context,
    table: Table,
    file: Annotated[Path, typer.Argument(help=SHEET)],
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Write a table as a sheet that can be edited and imported again."""
    result = invoke(context, "mappings.export", table=table, workbook=files.is_workbook(file, overwrite=overwrite))
    report(files.download(result, file), as_json, setup_views.exported)


@app.command()
def missing(
    context: typer.Context,
    file: Annotated[Path | None, typer.Argument(help=f"{SHEET} Without one, the codes are only listed.")] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """List the codes that hold documents up, those that block most first, as a sheet to fill in and import."""
    result = invoke(context, "mappings.missing", workbook=files.is_workbook(file, overwrite=overwrite))
    report(files.download(result, file), as_json, setup_views.missing)
    if result["missing"]:
        raise typer.Exit(NEEDS_A_PERSON)
