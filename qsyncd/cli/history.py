"""The commands that go over past days: backfill, reconcile and stock."""

from pathlib import Path
from typing import Annotated, Any

import typer

from qsyncd.cli import files, history_views
from qsyncd.cli.invocation import NEEDS_A_PERSON, AsJson, Overwrite, actor, group, invoke, report
from qsyncd.cli.progress import progress_bar
from qsyncd.codec import Json
from qsyncd.errors import QsyncError
from qsyncd.language import Language

app = group("")

First = Annotated[str, typer.Option("--from", metavar="DAY", help="The first day, as in 2026-12-01.")]
Last = Annotated[str, typer.Option("--to", metavar="DAY", help="The last day, which is included.")]
Workbook = Annotated[Path | None, typer.Option("--xlsx", "--output", "-o", help="Also write this workbook.")]
InLanguage = Annotated[Language, typer.Option(help="The workbook's language.")]


@app.command()
def backfill(
    context: typer.Context,
    strategy: str,
    first: First,
    last: Last,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count the documents.")] = False,
    as_json: AsJson = False,
) -> None:
    """Read and deliver history, also from before `start`. If it is cut short, the same command goes on from there."""
    result = _follow(context, "backfill", strategy=strategy, first=first, last=last, dry_run=dry_run)
    report(result, as_json, history_views.backfill)
    if result.get("needs_a_person"):
        raise typer.Exit(NEEDS_A_PERSON)


@app.command()
def reconcile(
    context: typer.Context,
    first: First,
    last: Last,
    strategies: Annotated[list[str] | None, typer.Argument(help="All, if none is named.")] = None,
    workbook: Workbook = None,
    language: InLanguage = Language.ZH,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Compare the live source with the live target, line by line. Nothing is changed."""
    _check(workbook, overwrite)
    result = _follow(context, "reconcile", names=strategies or [], first=first, last=last)
    report(_saved(context, result, workbook, language), as_json, history_views.reconciliation)
    if result["differences"]:
        raise typer.Exit(NEEDS_A_PERSON)


@app.command()
def stock(
    context: typer.Context,
    workbook: Workbook = None,
    language: InLanguage = Language.ZH,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Compare Jushuitan's stock on hand with Kingdee's, allowing for documents on their way."""
    _check(workbook, overwrite)
    result = _follow(context, "stock")
    report(_saved(context, result, workbook, language), as_json, history_views.stock)
    if result["summary"]["differences"]:
        raise typer.Exit(NEEDS_A_PERSON)


def _follow(context: typer.Context, operation: str, **arguments: Any) -> Json:
    with progress_bar(operation):
        return invoke(context, operation, actor=actor(), **arguments)


def _check(workbook: Path | None, overwrite: bool) -> None:
    if workbook and workbook.suffix.lower() != ".xlsx":
        raise QsyncError(f"{workbook} should end in .xlsx")
    if workbook and not workbook.parent.is_dir():
        raise QsyncError(f"there is no folder {workbook.parent}")
    files.is_workbook(workbook, overwrite=overwrite)


def _saved(context: typer.Context, result: Json, workbook: Path | None, language: Language) -> Json:
    content = invoke(context, "runs.workbook", id=result["run"], language=language) if workbook else {}
    return files.download(result | content, workbook)
