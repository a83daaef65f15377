"""The command line: parse, call, show."""

import gc
import io
import sys

from qsyncd.cli import commands, documents, ledger, mappings, upkeep, users
from qsyncd.cli.invocation import COULD_NOT_RUN
from qsyncd.errors import QsyncError

app = commands.app
app.add_typer(documents.app, name="documents")
app.add_typer(mappings.app, name="mappings")
app.add_typer(ledger.app, name="ledger")
app.add_typer(users.app, name="users")
app.add_typer(upkeep.app)


def main() -> None:
    # A batch is many thousands of objects without a cycle, which the collector would walk again and again.
    gc.set_threshold(200_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A terminal that cannot show Chinese must not turn finished work into a crash.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="qsyncd")
    except QsyncError as error:
        for line in str(error).splitlines():
            print(f"qsyncd: {line}", file=sys.stderr)
        sys.exit(COULD_NOT_RUN)
    finally:
        # Or Python walks every object once more on its way out, which is a tenth of a short command's time.
        gc.freeze()
