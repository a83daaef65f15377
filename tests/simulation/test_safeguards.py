"""The proof can fail: with any one safeguard taken out, a test that passes with it does not."""

import itertools
from unittest import mock

import pytest

from qsyncd.connectors.settings import ConnectionSettings, HttpSettings
from qsyncd.engine.posting.ledger import Sighting
from qsyncd.engine.posting.worklist import Worklist
from qsyncd.sandbox import faults
from tests.delivery import test_lost_state, test_moving_source, test_unknown_outcomes
from tests.support import targets


def always_zero(model, setting):
    return mock.patch.object(model, setting, property(lambda _: 0), create=True)


def without_look_up():
    def only_what_the_ledger_knows(sighting, number, recorded):
        return [bill for bill in sighting.by_id.values() if recorded and bill.id == recorded.target_id]

    return mock.patch.object(Sighting, "bills", only_what_the_ledger_knows)


def without_safe_paging():
    async def forwards(fetch, begin, end, page_size):
        for page in itertools.count():
            rows, _ = await fetch(begin, end, page)
            yield rows
            if len(rows) < page_size:
                return

    return mock.patch("qsyncd.connectors.wangdiantong.source.scan", forwards)


def without_intent():
    save = Worklist.save

    async def only_after_the_write(work, jobs, intents=()):
        if not intents:
            await save(work, jobs)

    return mock.patch.object(Worklist, "save", only_after_the_write)


SAFEGUARDS = {
    "look-up": (without_look_up, test_lost_state.test_a_rerun_adopts_what_is_there, {"week_old": False}),
    "settle": (
        lambda: always_zero(ConnectionSettings, "settle"),
        test_unknown_outcomes.test_an_unanswered_write_is_there_once,
        {"target": targets.kingdee, "fault": faults.LandsLate(110)},
    ),
    "overlap": (
        lambda: always_zero(HttpSettings, "overlap"),
        test_moving_source.test_a_document_surfaces_90_seconds_after_its_timestamp,
        {"strategy": "other_outbound"},
    ),
    "safe paging": (
        without_safe_paging,
        test_moving_source.test_documents_are_edited_during_paging,
        {"strategy": "other_inbound", "same_second": False},
    ),
    "intent before write": (
        without_intent,
        test_unknown_outcomes.test_a_write_is_resolved_against_its_own_payload_before_a_newer_version_counts,
        {},
    ),
}


@pytest.mark.parametrize("safeguard", SAFEGUARDS)
def test_a_test_fails_without(safeguard, tmp_path_factory):
    take_out, test, arguments = SAFEGUARDS[safeguard]
    test(tmp_path_factory.mktemp("with"), **arguments)
    with take_out(), pytest.raises(AssertionError) as failure:
        test(tmp_path_factory.mktemp("without"), **arguments)
    assert "unexpected" not in str(failure.value)
