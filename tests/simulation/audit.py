"""The promise, checked against the simulators' own books."""

import re
from collections import Counter

from tests.support import truth


async def audit(scenario):
    site = scenario.site
    assert not {"pending", "sending", "waiting"} & scenario.left_by_daemon.keys(), "the queue did not drain"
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
        assert listed[number]["state"] == "conflict" if number in listed else scenario.forgot, f"{number} was deleted"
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
        if not scenario.split:
            for target_number, is_approved, content in found:
                whole = content in [parts.get(target_number) for parts in versions]
                assert whole or not is_approved, f"approved in a form that the source never had: {story}"
        if agrees and entry["state"] != "conflict":
            assert entry["state"] in (["delivered"] if found else ["skipped", None]), story
        elif number in clerk.changed:
            # An un-audited or deleted Kingdee bill leaves no trace for a state that has forgotten it.
            traceless = scenario.forgot and clerk.form and not wanted.get(number)
            # Jushuitan may refuse the number of a draft that qsyncd had to void.
            refused = entry["state"] == "dead" and f"[{number}" in entry["reason"]
            assert entry["state"] == "conflict" or traceless or refused, f"differs, and is on no list: {story}"
            excused = scenario.forgot or scenario.split or entry["reasons"][0]["code"] == "hidden" if agrees else True
            assert excused, f"a conflict over nothing: {story}"
        else:
            # If the read-back was missed, a line that Kingdee dropped cannot be told from a person's edit.
            excused = scenario.dropped_a_line and len(approved) < len(found) and entry["state"] == "conflict"
            assert excused, f"not delivered: {story}"


def _booked(contents):
    totals = Counter()
    for *header, lines in contents:
        totals.update({(*header, *key): quantity for key, quantity in lines.items()})
    return totals
