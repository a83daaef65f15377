"""Results of backfill, reconcile and stock, for a terminal."""

from qsyncd.cli.terminal import say, table
from qsyncd.codec import Json, plain, to_decimal
from qsyncd.documents import NEEDS_A_PERSON

MOST_ROWS = 100
TALLY = ["documents", "agree", "keyed_by_hand", "set_aside", "differ"]


def backfill(result: Json) -> None:
    if result["dry_run"]:
        _rows(["day", "documents", "new"], result["days"], ["documents", "new"], most=None)
        say(
            f"{result['documents']} documents, of which {result['new']} are new to qsyncd. Nothing was written.", "bold"
        )
        return
    counts = ", ".join(f"{count} {state}" for state, count in result["counts"].items() if count)
    say(f"The documents of these days: {counts or 'none'}.", "bold")
    if held := result["needs_a_person"]:
        states = [state for state in NEEDS_A_PERSON if result["counts"][state]]
        say(
            f"{held} held for a person. To see why: qsyncd documents list --state {' --state '.join(states)}",
            "yellow",
        )


def reconciliation(result: Json) -> None:
    _rows(["strategy", *TALLY], [{"strategy": name} | own for name, own in result["summary"].items()], TALLY)
    if any(day["keyed_by_hand"] for day in result["days"]):
        say()
        _rows(["strategy", "day", *TALLY], result["days"], TALLY, most=None)
    say()
    _rows(["strategy", "kind", "number", "target_number", "day", "detail"], result["differences"], [])
    for section, what in (("no_cost", "inbound lines have no cost"), ("other_bills", "other bills are in the targets")):
        if count := len(result[section]):
            say(f"{count} {what}. The workbook lists them.")
    _conclude(result, len(result["differences"]), f" from {result['first']} to {result['last']}")


def stock(result: Json) -> None:
    numbers = ["shop", "to_shop", "books", "to_books", "difference"]
    differing = [
        row | {name: plain(to_decimal(row[name])) for name in numbers} for row in result["stock"] if row["difference"]
    ]
    _rows(["item", "codes", "warehouse", "unit", *numbers], differing, numbers)
    for note in result["notes"]:
        say(note["detail"], "yellow")
    _conclude(result, len(differing), f" among {len(result['stock'])} pairs of item and warehouse")


def _rows(columns: list[str], rows: list[Json], numbers: list[str], most: int | None = MOST_ROWS) -> None:
    if rows:
        titles = {column: column.replace("_", " ") for column in columns}
        cells = [[row[column] for column in columns] for row in rows[:most]]
        table(titles.values(), cells, numbers=[titles[column] for column in numbers])
    if most and len(rows) > most:
        say(f"And {len(rows) - most} more, which --xlsx and --json list.")


def _conclude(result: Json, differences: int, scope: str) -> None:
    say(f"Differences{scope}: {differences or 'none'}.", "bold yellow" if differences else "bold green")
    if result["file"]:
        say(f"Wrote {result['file']}.")
