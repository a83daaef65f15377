"""qsyncd ledger …"""

import typer

from qsyncd.cli.invocation import group, invoke

app = group("Say what a change of account or number pattern means for what was delivered.")


@app.command()
def keep(context: typer.Context, strategy: str) -> None:
    """It is the same books: what was delivered stays delivered."""
    _decide(context, strategy, keep=True)


@app.command()
def afresh(context: typer.Context, strategy: str) -> None:
    """It is other books: deliver everything from `start` again."""
    _decide(context, strategy, keep=False)


def _decide(context: typer.Context, strategy: str, *, keep: bool) -> None:
    changes = invoke(context, "ledger.decide", strategy=strategy, keep=keep)["changes"]
    outcome = "keeps its ledger" if keep else "starts afresh"
    print(f"{strategy}: {' and '.join(changes)}. It {outcome} at the next start, reload or sync.")
