"""qsyncd documents …"""

from typing import Annotated

import typer

from qsyncd.cli import views
from qsyncd.cli.invocation import NEEDS_A_PERSON, AsJson, Strategies, actor, group, invoke, report
from qsyncd.documents import State

app = group("Look at documents, and decide about those that are held.")

States = Annotated[list[State] | None, typer.Option("--state", help="Only documents in this state. Can be repeated.")]


@app.command("list")
def list_documents(
    context: typer.Context,
    strategies: Strategies = None,
    states: States = None,
    limit: Annotated[int, typer.Option(min=1, max=100_000, help="The most to show.")] = 1000,
    as_json: AsJson = False,
) -> None:
    """List documents, newest first, with the reason why each is held."""
    result = invoke(context, "documents.list", strategies=strategies or [], states=states or [], limit=limit)
    report(result, as_json, views.documents)


@app.command()
def show(
    context: typer.Context,
    number: Annotated[str, typer.Argument(help="Its number in the source or the target.")],
    strategies: Strategies = None,
    as_json: AsJson = False,
) -> None:
    """Show a document's source record, the mappings used, what was sent, and its history."""
    report(invoke(context, "documents.show", number=number, strategies=strategies or []), as_json, views.stories)


def _add_decision(decision: str, summary: str) -> None:
    @app.command(decision, help=summary)
    def decide(
        context: typer.Context,
        numbers: Annotated[list[str] | None, typer.Argument(help="Numbers in the source or the target.")] = None,
        strategies: Strategies = None,
        states: States = None,
        note: Annotated[str, typer.Option(help="Why. It is kept in the document's history.")] = "",
        as_json: AsJson = False,
    ) -> None:
        chosen = {"numbers": numbers or [], "strategies": strategies or [], "states": states or []}
        result = invoke(context, "documents.decide", decision=decision, actor=actor(), note=note, **chosen)
        report(result, as_json, lambda result: views.decision(decision, result))
        if result["changed_meanwhile"]:
            raise typer.Exit(NEEDS_A_PERSON)


_add_decision("retry", "Try held or skipped documents again.")
_add_decision("skip", "Leave documents out, whatever happens to them at the source.")
_add_decision("accept", "Accept a conflict as it is, with a note.")
_add_decision("repost", "Send documents again whose bills were deleted or voided in the target.")
