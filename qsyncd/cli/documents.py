"""qsyncd documents …"""

from functools import partial
from typing import Annotated, Any

import typer

from qsyncd.cli import views
from qsyncd.cli.invocation import NEEDS_A_PERSON, AsJson, Strategies, actor, group, invoke, report
from qsyncd.documents import State

app = group("Look at documents, and decide about those that are held.")

Numbers = Annotated[list[str] | None, typer.Argument(help="Numbers in the source or the target.")]
States = Annotated[list[State] | None, typer.Option("--state", help="Only documents in this state. Can be repeated.")]
Item = Annotated[str, typer.Option(help="Only those with this item, by either system's code.")]
First = Annotated[str | None, typer.Option("--from", metavar="DAY", help="Only those dated on or after this day.")]
Last = Annotated[str | None, typer.Option("--to", metavar="DAY", help="Only those dated on or before this day.")]
Because = Annotated[str, typer.Option(help="Only those whose reason has this code or these words.")]
Remapped = Annotated[bool, typer.Option("--remapped", help="Only those posted with a mapping row that has changed.")]
Note = Annotated[str, typer.Option(help="Why. It is kept in the document's history.")]


@app.command("list")
def list_documents(
    context: typer.Context,
    strategies: Strategies = None,
    states: States = None,
    number: Annotated[str, typer.Option(help="Only those whose number in either system starts like this.")] = "",
    item: Item = "",
    first: First = None,
    last: Last = None,
    reason: Because = "",
    remapped: Remapped = False,
    limit: Annotated[int, typer.Option(min=1, max=100_000, help="The most to show.")] = 1000,
    as_json: AsJson = False,
) -> None:
    """List documents, newest first, with the reason why each is held."""
    report(invoke(context, "documents.list", **_given(context)), as_json, views.documents)


@app.command()
def show(
    context: typer.Context,
    number: Annotated[str, typer.Argument(help="Its number in the source or the target.")],
    strategies: Strategies = None,
    as_json: AsJson = False,
) -> None:
    """Show a document's source record, the mappings used, each request and reply, and its history."""
    report(invoke(context, "documents.show", **_given(context)), as_json, views.stories)


def _given(context: typer.Context) -> dict[str, Any]:
    """The command's parameters are named like the operation's."""
    return {name: value for name, value in context.params.items() if value and name != "as_json"}


def _decide(context: typer.Context) -> None:
    decision = context.command.name
    result = invoke(context, "documents.decide", decision=decision, actor=actor(), **_given(context))
    report(result, context.params["as_json"], partial(views.decision, str(decision)))
    if result["changed_meanwhile"]:
        raise typer.Exit(NEEDS_A_PERSON)


@app.command("retry", help="Try held or skipped documents again.")
@app.command("skip", help="Leave documents out, whatever happens to them at the source.")
@app.command("accept", help="Accept a conflict as it is, with a note.")
@app.command("repost", help="Send documents again once their bills are deleted, or in spite of a look-alike.")
def decide(
    context: typer.Context,
    numbers: Numbers = None,
    strategies: Strategies = None,
    states: States = None,
    item: Item = "",
    first: First = None,
    last: Last = None,
    reason: Because = "",
    remapped: Remapped = False,
    note: Note = "",
    as_json: AsJson = False,
) -> None:
    _decide(context)


@app.command()
def link(
    context: typer.Context,
    number: Annotated[str | None, typer.Argument(help="The document's number.")] = None,
    bills: Annotated[
        list[str] | None, typer.Argument(help="The bill's number, or one for each part. Left out, the look-alike.")
    ] = None,
    strategies: Strategies = None,
    first: First = None,
    last: Last = None,
    reason: Because = "",
    note: Note = "",
    as_json: AsJson = False,
) -> None:
    """Adopt the bill that a person has keyed for a document. For all look-alikes: --reason lookalike"""
    context.params["numbers"] = [context.params.pop("number")] if number else context.params.pop("number")
    _decide(context)


@app.command()
def redate(
    context: typer.Context,
    day: Annotated[str, typer.Option("--to", "--date", metavar="DAY", help="The date to post them under.")],
    numbers: Numbers = None,
    strategies: Strategies = None,
    states: States = None,
    reason: Because = "",
    note: Note = "",
    as_json: AsJson = False,
) -> None:
    """Post documents under another date. For all that a closed period holds: --reason closed_period"""
    _decide(context)
