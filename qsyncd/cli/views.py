"""Results of the commands that run and watch strategies, for a terminal."""

from qsyncd import codec
from qsyncd.cli.terminal import cells, say, table
from qsyncd.codec import Json
from qsyncd.documents import COUNTED, NEEDS_A_PERSON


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
            *("" if one["fills"] else one["counts"][state] for state in COUNTED),
            _duration(one["lag_seconds"]) if one["read_up_to"] else "-",
        ]
        for name, one in strategies.items()
    ]
    table(["strategy", *COUNTED, "lag"], rows, numbers=[*COUNTED, "lag"])
    for name, one in strategies.items():
        if pause := one["pause"]:
            why = f": {pause['note'].rstrip('.')}" if pause["note"] else ""
            say(f"{name} was paused by {pause['by']} at {_time(pause['at'])}{why}. Run: qsyncd resume {name}", "yellow")
        if one["waits_for"] and not one["error"]:
            say(f"{name} delivers nothing until {' and '.join(one['waits_for'])} has completed a run.", "yellow")
    problems = [f"{name}: {one['error']}" for name, one in strategies.items() if one["error"]]
    problems += [one["reason"] for one in result["connections"].values() if one["reason"] and not problems]
    if result["reload_error"]:
        problems.append(f"The last reload was refused: {result['reload_error']}")
    for problem in problems:
        say(problem, "red")
    if held := result["needs_a_person"]:
        states = [state for state in NEEDS_A_PERSON if any(one["counts"][state] for one in strategies.values())]
        say(
            f"\n{held} held for a person. To see why: qsyncd documents list --state {' --state '.join(states)}",
            "yellow",
        )


def documents(result: Json) -> None:
    if not result["documents"]:
        say("No documents.")
        return
    rows = [
        [
            one["strategy"],
            one["number"],
            " ".join(one["target_numbers"]),
            one["state"],
            one["day"],
            one["reason"] or (f"Posted with an old row: {', '.join(one['remapped'])}" if one["remapped"] else ""),
        ]
        for one in result["documents"]
    ]
    table(["strategy", "number", "in the target", "state", "date", "reason"], rows)
    if result["more"]:
        say("There are more. Narrow the list with --state or --strategy, or raise --limit.")


def stories(result: Json) -> None:
    for one in result["documents"]:
        say(f"{one['number']} in {one['strategy']}: {one['state']} since {_time(one['since'])}", "bold")
        if one["reason"]:
            say(one["reason"])
        say("\nHistory", "bold")
        table(
            ["when", "who", "what", "detail"],
            [[_time(e["at"]), e["actor"], e["event"], e["detail"]] for e in one["history"]],
        )
        if used := [[used["table"], cells(row)] for used in one["mappings"] for row in used["rows"]]:
            say()
            table(["mapping", "row used"], used)
        for part in one["parts"]:
            say(
                f"\n{part['number']} in the target: {part['stage']}, id {part['target_id'] or 'unknown'}",
                "bold",
            )
            if part["payload"] and not one["calls"]:
                say(codec.pretty(part["payload"]))
        for call in one["calls"]:
            say(f"\n{call['operation']} at {_time(call['at'])}", "bold")
            say(f"Request: {codec.pretty(call['request'])}")
            say(f"Reply: {codec.pretty(call['reply']) if call['reply'] else 'none came'}")
        say("\nSource record", "bold")
        say(
            codec.pretty(one["record"])
            if one["record"]
            else "It has been pruned. A backfill of its day reads it again."
        )


def decision(name: str, result: Json) -> None:
    done = result["done"]
    say(f"{name}: {len(done)} done" + (f" ({', '.join(done)})" if 0 < len(done) <= 10 else ""))
    if missed := result["changed_meanwhile"]:
        say(f"These changed meanwhile and were left as they are: {', '.join(missed)}", "yellow")
