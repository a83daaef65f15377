"""Results for a terminal."""

import re
import sys
from collections.abc import Iterable
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from qsyncd import codec
from qsyncd.codec import Json
from qsyncd.documents import COUNTED, NEEDS_A_PERSON

CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def _console() -> Console:
    # Users' text is never markup. In a pipe nothing is wrapped, so that each row stays on one line.
    return Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 10_000)


def _safe(value: object) -> str:
    return CONTROL_CHARACTERS.sub(" ", "" if value is None else str(value))


def _say(text: str = "", style: str | None = None) -> None:
    _console().print(_safe(text), style=style, soft_wrap=True)


def _table(columns: Iterable[str], rows: Iterable[Iterable[object]], *, numbers: Iterable[str] = ()) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 0, 0, 0))
    for column in columns:
        table.add_column(_safe(column), justify="right" if column in numbers else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(_safe, row))
    console = _console()
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def _duration(seconds: int) -> str:
    for unit, length in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= 2 * length:
            return f"{seconds // length}{unit}"
    return f"{seconds}s"


def _time(stamp: str | None) -> str:
    return (stamp or "")[:19].replace("T", " ")


def status(result: Json) -> None:
    strategies = result["strategies"]
    rows = [
        [
            name,
            *(one["counts"][state] for state in COUNTED),
            _duration(one["lag_seconds"]) if one["read_up_to"] else "-",
        ]
        for name, one in strategies.items()
    ]
    _table(["strategy", *COUNTED, "lag"], rows, numbers=[*COUNTED, "lag"])
    problems = [f"{name}: {one['error']}" for name, one in strategies.items() if one["error"]]
    problems += [one["reason"] for one in result["connections"].values() if one["reason"] and not problems]
    if result["reload_error"]:
        problems.append(f"The last reload was refused: {result['reload_error']}")
    for problem in problems:
        _say(problem, "red")
    if held := result["needs_a_person"]:
        states = [state for state in NEEDS_A_PERSON if any(one["counts"][state] for one in strategies.values())]
        _say(
            f"\n{held} held for a person. To see why: qsyncd documents list --state {' --state '.join(states)}",
            "yellow",
        )


def documents(result: Json) -> None:
    if not result["documents"]:
        _say("No documents.")
        return
    rows = [
        [
            one["strategy"],
            one["number"],
            " ".join(one["target_numbers"]),
            one["state"],
            _time(one["took_effect"])[:10],
            one["reason"],
        ]
        for one in result["documents"]
    ]
    _table(["strategy", "number", "in the target", "state", "took effect", "reason"], rows)
    if result["more"]:
        _say("There are more. Narrow the list with --state or --strategy, or raise --limit.")


def stories(result: Json) -> None:
    for one in result["documents"]:
        _say(f"{one['number']} in {one['strategy']}: {one['state']} since {_time(one['since'])}", "bold")
        if one["reason"]:
            _say(one["reason"])
        _say("\nHistory", "bold")
        _table(
            ["when", "who", "what", "detail"],
            [[_time(e["at"]), e["actor"], e["event"], e["detail"]] for e in one["history"]],
        )
        for part in one["parts"]:
            _say(
                f"\n{part['number']} in the target: {part['stage']}, id {part['target_id'] or 'unknown'}",
                "bold",
            )
            used = [[used["table"], _cells(row)] for used in part["mappings"] for row in used["rows"]]
            _table(["mapping", "row used"], used)
            _say(codec.pretty(part["payload"]))
        _say("\nSource record", "bold")
        _say(codec.pretty(one["record"]))


def _cells(row: Json) -> str:
    return ", ".join(f"{column}={value}" for column, value in row.items())


def decision(name: str, result: Json) -> None:
    done = result["done"]
    _say(f"{name}: {len(done)} done" + (f" ({', '.join(done)})" if 0 < len(done) <= 10 else ""))
    if missed := result["changed_meanwhile"]:
        _say(f"These changed meanwhile and were left as they are: {', '.join(missed)}", "yellow")


def imported(result: Json) -> None:
    _say(f"{result['table']}: {result['added']} added, {result['changed']} changed, {result['unchanged']} unchanged.")
    if result["sample"]:
        _say("The first rows, as they were read:")
        _table(result["columns"], [row.values() for row in result["sample"]])
    for note in result["notes"]:
        _say(note, "yellow")


def starter(written: list[Path]) -> None:
    config, *sheets = written
    _say(f"Wrote {config} and {len(sheets)} empty mapping sheets. Next:")
    _say(f"  1. Fill in {config}, and remove what you do not use.")
    _say(f"  2. Fill in each sheet, and import it: qsyncd mappings import items {config.parent / 'mappings/items.csv'}")
    _say("  3. Try one pass with `qsyncd sync`, then start the daemon with `qsyncd run`.")


def demo_banner(config: Path, health_url: str) -> None:
    _say(
        "\nqsyncd is running against simulated vendors, and new documents keep arriving. Ctrl-C stops it.",
        "bold",
    )
    _say("In another terminal, try:")
    for command in ("status", "documents list --limit 20"):
        _say(f"  {Path(sys.executable).with_name('qsyncd')} --config {config} {command}")
    _say(f"  curl {health_url}\n")
