"""The promise, checked against the simulators' own books."""

import re
from collections import Counter

from tests.support import truth


async def audit(scenario):
    site = scenario.site
    assert not {"pending", "sending", "waiting"} & scenario.left_by_daemon.keys(), "the queue did not drain"
    assert not [entry for entry in site.log if "It failed" in entry.get("reason", "")], "out of attempts"
    for clerk in scenario.clerks:
        listing = await site.perform("documents.list", strategies=[clerk.strategy], states=[], limit=10_000)
        listed = {document["number"]: document for document in listing["documents"]}
        (_audit_mirror if clerk.strategy == "transfers" else _audit_books)(scenario, clerk, listed)


def _audit_mirror(scenario, clerk, listed):
    site = scenario.site
    existing = {bill["number"] for bill in site.kingdee.bills(truth.TRANSFER)}
    headers = site.table("stock_transfer_out")
    stale = {row["id"]: row["bill_no"] for row in headers if row["bill_no"] not in existing}
    for number in stale.values():
        # A deleted bill leaves no trace for a state that has forgotten it.
        assert listed[number]["state"] == "conflict" if number in listed else number in scenario.forgotten, (
            f"{number} was deleted"
        )
    lines = [row for row in site.table("stock_transfer_out_line") if row["bill_id"] not in stale]
    truth.assert_mirrored(site, [row for row in headers if row["id"] not in stale], lines)
    assert {listed[number]["state"] for number in existing} <= {"delivered"}


def _audit_books(scenario, clerk, listed):
    bills = truth.actual(scenario.site, clerk.strategy)
    assert [number for number, count in Counter(bill[0] for bill in bills).items() if count > 1] == [], "doubled"
    by_source = {}
    for bill in bills:
        by_source.setdefault(re.sub(r"^(JST|WDT)-|-\d$", "", bill[0]), []).append(bill)
    wanted = truth.expected(scenario.site, clerk.strategy)
    assert by_source.keys() <= clerk.versions.keys()

    for number, versions in clerk.versions.items():
        found, entry = by_source.get(number, []), listed.get(number, {"state": None, "reasons": []})
        story = f"{number} is {entry}, and the target has {found}"
        approved = [content for _, is_approved, content in found if is_approved]
        agrees = len(approved) == len(found) and _booked(approved) == _booked(wanted.get(number, {}).values())
        for target_number, is_approved, content in found:
            whole = content in [parts.get(target_number) for parts in versions]
            sound = whole or (scenario.split and any(_is_share_of(content, parts) for parts in versions))
            assert sound or not is_approved, f"approved in a form that the source never had: {story}"
        forgotten = number in scenario.forgotten
        cause = entry["reasons"][0]["code"] if entry["reasons"] else None
        if agrees and entry["state"] != "conflict":
            assert entry["state"] in (["delivered"] if found else ["skipped", None]), story
        elif cause == "number_spent":
            assert scenario.site.jushuitan.behaviour.repeated_external_id == "return_first", story
        elif entry["state"] == "conflict" and found and not approved:
            assert forgotten or _cannot_take_back(scenario, entry), f"our own unapproved bill was left: {story}"
        elif number not in clerk.changed:
            # A restored state may remember a bill that qsyncd has since taken back.
            unfinished = entry["state"] == "conflict" and (len(approved) < len(found) or cause == "gone")
            assert unfinished, f"not delivered: {story}"
            assert forgotten, f"not delivered: {story}"
        elif entry["state"] == "conflict":
            assert not agrees or scenario.split or cause == "hidden", f"a conflict over nothing: {story}"
        else:
            # An un-audited or deleted Kingdee bill leaves no trace for a state that has forgotten it.
            traceless = forgotten and clerk.form and not wanted.get(number)
            # Jushuitan may refuse the number of a draft that qsyncd had to void.
            refused = entry["state"] == "dead" and f"[{number}" in entry["reason"]
            assert traceless or refused, f"differs, and is on no list: {story}"


def _cannot_take_back(scenario, entry):
    """Kingdee has no way to withdraw a bill, or a kill hid that it was our Submit that moved the bill's date."""
    behaviour = scenario.site.kingdee.behaviour
    return "would not take it back" in entry["reason"] or behaviour.submit_moves_modify_date


def _is_share_of(content, parts):
    """All of some of a version's lines, as `split` posts them."""
    return _booked([content]).items() <= _booked(parts.values()).items()


def _booked(contents):
    totals = Counter()
    for *header, lines in contents:
        totals.update({(*header, *key): quantity for key, quantity in lines.items()})
    return totals
