"""Results of the commands that prepare a site, for a terminal."""

from collections import Counter
from itertools import groupby
from pathlib import Path

from qsyncd import codec
from qsyncd.cli.terminal import cells, say, table
from qsyncd.codec import Json

MOST_ROWS = 10
MOST_FINDINGS = 50
LEVELS = {"fine": ("ok     ", "green"), "note": ("note   ", "yellow"), "problem": ("PROBLEM", "red")}
OUTCOMES = {
    "send": "would be sent",
    "adopt": "is in the target already",
    "delivered": "has been delivered",
    "skipped": "is skipped",
}


def starter(written: list[Path]) -> None:
    config, *sheets = written
    say(f"Wrote {config} and {len(sheets)} empty mapping sheets. Next:")
    say(f"  1. Fill in {config}, and remove what you do not use. Then: qsyncd check")
    say("  2. See what would be sent, and which codes are missing: qsyncd preview STRATEGY --missing codes.xlsx")
    say("  3. Fill in the codes, and import them: qsyncd mappings import items codes.xlsx")
    say("  4. Try one pass with `qsyncd sync`, then start the daemon with `qsyncd run`.")


def changes(result: Json) -> None:
    kinds = ("added", "changed", "removed", "unchanged")
    counts = ", ".join(f"{result[kind]} {kind}" for kind in kinds if result[kind] or kind != "removed")
    say(f"{result['table']}: {counts}." + (" This was a dry run; nothing has changed." if result["dry_run"] else ""))
    rows = [
        [kind, " / ".join(example["key"]), _change(example["before"] or {}, example["after"] or {}, example["key"])]
        for kind, examples in result["examples"].items()
        for example in examples[:MOST_ROWS]
    ]
    if rows:
        table(["", "key", "cells"], rows)
    if more := sum(result[kind] for kind in result["examples"]) - len(rows):
        say(f"And {more} more.")
    if (old := result["posted_with_old_row"])["count"]:
        more = " …" if old["count"] > len(old["numbers"]) else ""
        say(f"{old['count']} bills were posted with the old values: {', '.join(old['numbers'])}{more}", "yellow")
        say("They stay as they are, and are listed by: qsyncd documents list --remapped")
        say("If they are wrong, delete them in the target, and then run: qsyncd documents repost --remapped")
    for note in result["notes"]:
        say(note, "yellow")


def _change(before: Json, after: Json, key: list[str]) -> str:
    if not before:
        return cells(
            {name: value for name, value in after.items() if name not in ("system", "code") or value not in key}
        )
    changed = [name for name in before | after if before.get(name) != after.get(name)]
    return ", ".join(f"{name}: {before.get(name, '(empty)')} -> {after.get(name, '(empty)')}" for name in changed)


def exported(result: Json) -> None:
    say(f"Wrote {result['rows']} rows of {result['table']} to {result['file']}.")
    _warn_of_csv(result["file"])


def _warn_of_csv(file: str) -> None:
    if file.lower().endswith(".csv"):
        say(
            "To edit it in Excel, use .xlsx instead: Excel drops the zeros of a code like 0017 from any .csv.", "yellow"
        )


def missing(result: Json) -> None:
    gaps = result["missing"]
    if not gaps:
        say("No document is held for want of a mapping.")
        return
    shown = gaps[: MOST_ROWS if result["file"] else None]
    rows = [
        [one["documents"], one["table"], cells(one["where"]), one["name"], ", ".join(one["lacks"]) or "a row"]
        for one in shown
    ]
    table(["documents", "table", "code", "name", "lacks"], rows, numbers=["documents"])
    if file := result["file"]:
        say(f"\nWrote all {len(gaps)} to {file}. Fill it in, and then:")
        for name in dict.fromkeys(one["table"] for one in gaps):
            say(f"  qsyncd mappings import {name} {file}")
        _warn_of_csv(file)


def check(result: Json) -> None:
    for about, group in groupby(result["findings"], key=lambda finding: finding["about"]):
        say(about, "bold")
        findings = list(group)
        worst_first = sorted(findings, key=lambda finding: finding["level"] != "problem")
        for finding in findings if len(findings) <= MOST_FINDINGS else worst_first[:MOST_FINDINGS]:
            label, style = LEVELS[finding["level"]]
            say(f"  {label} {finding['text']}", style)
        if len(findings) > MOST_FINDINGS:
            say(f"  And {len(findings) - MOST_FINDINGS} more, which --json lists.")
    say(f"\nProblems to mend: {result['problems']}." if result["problems"] else "\nNo problems.", "bold")


def preview(result: Json, *, source: bool) -> None:
    if "documents" not in result:
        changes(result)
        return
    for one in result["documents"]:
        say(f"{one['number']} {OUTCOMES.get(one['outcome'], 'would be ' + one['outcome'])}", "bold")
        if one["reason"]:
            say(one["reason"], "yellow")
        if source:
            say(f"From the source record {codec.pretty(one['record'])}")
        for payload in one["payloads"] if one["outcome"] != "adopt" else ():
            say(codec.pretty(payload))
    if result["missing"]:
        say()
        missing(result)
    tally = ", ".join(
        f"{count} {outcome}" for outcome, count in Counter(one["outcome"] for one in result["documents"]).items()
    )
    say(f"\n{tally or 'The source has no eligible documents yet'}. Nothing was written.", "bold")
    if result["more"]:
        say("There may be more; raise --limit.")
