import pytest

from tests.support.targets import jushuitan
from tests.support.truth import assert_exact
from tests.support.virtual import virtual


@pytest.mark.parametrize(("plain_query_shows", "asks_by_status"), [("all", False), ("confirmed", True)])
@virtual
async def test_numbers_are_looked_up_by_status_only_if_a_plain_query_hides_some(
    site, plain_query_shows, asks_by_status
):
    site.jushuitan.behaviour.status_omitted = plain_query_shows
    site.retailer.other_outbound(status="WaitConfirm", at=site.ago(days=2))
    flow = await jushuitan(site)
    for _ in range(20):
        flow.add()
    assert await site.sync() == {"delivered": 20}
    assert_exact(site)
    asked = {call.args.get("status") for call in site.jushuitan.calls if "so_ids" in call.args}
    assert ("WaitConfirm" in asked, "Archive" in asked) == (asks_by_status, True)
