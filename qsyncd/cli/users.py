"""qsyncd users …"""

import sys

import typer

from qsyncd.cli.invocation import AsJson, actor, group, invoke, report
from qsyncd.cli.terminal import say, table
from qsyncd.codec import Json
from qsyncd.errors import QsyncError

app = group("Say who may sign in to the console.")


@app.command()
def add(context: typer.Context, name: str, as_json: AsJson = False) -> None:
    """Add a user, or give one a new password. It is asked for, or read from standard input."""
    result = invoke(context, "users.add", name=name, password=_password(), actor=actor())
    done = "can now sign in" if result["new"] else "has a new password, and is signed out"
    report(result, as_json, lambda result: say(f"{result['name']} {done}."))


@app.command()
def remove(context: typer.Context, name: str, as_json: AsJson = False) -> None:
    """Remove a user, who is signed out at once. What they did stays on record."""
    result = invoke(context, "users.remove", name=name, actor=actor())
    report(result, as_json, lambda result: say(f"Removed {result['name']}."))


@app.command("list")
def listing(context: typer.Context, as_json: AsJson = False) -> None:
    """List the users."""
    report(invoke(context, "users.list"), as_json, _show)


def _password() -> str:
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    try:
        return sys.stdin.buffer.readline().decode("utf-8-sig").rstrip("\r\n")
    except UnicodeDecodeError:
        raise QsyncError("the password on standard input is not UTF-8 text") from None


def _show(result: Json) -> None:
    if result["users"]:
        rows = [[user["name"], user["added"][:10], (user["last_sign_in"] or "never")[:10]] for user in result["users"]]
        table(["user", "added", "last signed in"], rows)
    else:
        say("Nobody can sign in yet. Run: qsyncd users add NAME")
