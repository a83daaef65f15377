from datetime import timedelta
from decimal import Decimal

import pytest

from qsyncd.sandbox import Line
from tests.sandbox.clients import NOW

WINDOW = {"modified_begin": "2026-03-02 07:30:00", "modified_end": "2026-03-02 09:30:00"}
DAY = 86400


@pytest.fixture
def sim(jushuitan):
    return jushuitan.sim


@pytest.fixture
def three(sim):
    """At the start, the middle and the end of WINDOW."""
    return [sim.add_document([Line("0017", 1)], at=NOW - timedelta(hours=hours)) for hours in (2, 1, 0)]


@pytest.mark.parametrize(("ends", "seen"), [("[)", slice(2)), ("[]", slice(3)), ("()", slice(1, 2))])
async def test_window_ends(jushuitan, sim, three, ends, seen):
    sim.behaviour.window_ends = ends
    assert await jushuitan.ids(**WINDOW) == three[seen]


async def test_an_edit_between_pages_hides_a_row(jushuitan, sim, three):
    assert await jushuitan.ids(**WINDOW, page_size=1) == three[:1]
    sim.edit(three[0], remark="x")
    assert await jushuitan.ids(**WINDOW, page_size=1, page_index=2) == []


async def test_the_cursor_follows_edits(jushuitan, sim, three):
    last = (await jushuitan.query(start_ts=1))["data"]["datas"][-1]["ts"]
    sim.void(three[0])
    assert await jushuitan.ids(start_ts=last) == [three[2], three[0]]
    sim.behaviour.cursor_inclusive = False
    assert await jushuitan.ids(start_ts=last) == [three[0]]
    sim.behaviour.status_omitted = "confirmed"
    assert await jushuitan.ids(start_ts=last) == []


@pytest.mark.parametrize(
    ("biz", "code"),
    [
        ({}, 130),
        (WINDOW | {"modified_begin": "2026-02-23 09:29:59"}, 130),
        (WINDOW | {"modified_begin": "2026-02-23 09:30:00"}, 0),
        (WINDOW | {"page_size": "50"}, 140),
        (WINDOW | {"status": ""}, 140),
        (WINDOW | {"types": ["其他出库"]}, 140),
        ({"so_ids": ["x"] * 50}, 0),
        ({"so_ids": ["x"] * 51}, 140),
        ({"start_ts": 1, "status": "Confirmed"}, 140),
    ],
)
async def test_query_limits(jushuitan, biz, code):
    assert (await jushuitan.query(**biz))["code"] == code


async def test_an_oversized_page_corrupts_the_count(jushuitan, sim, three):
    sim.limits.page_size = 1
    page = (await jushuitan.query(**WINDOW, page_size=2))["data"]
    assert (len(page["datas"]), page["data_count"], page["has_next"]) == (1, 2, False)


async def test_sites_and_the_archive_filter(jushuitan, sim):
    io_id = sim.add_document([Line("0017", 1)], site=20002, status="Archive")
    assert await jushuitan.ids(io_ids=[io_id], status="Archive") == [io_id]
    sim.behaviour.site_omitted, sim.behaviour.archive_filter_refused = "main", True
    assert await jushuitan.ids(io_ids=[io_id]) == []
    assert await jushuitan.ids(io_ids=[io_id], wms_co_id=20002) == [io_id]
    assert (await jushuitan.query(io_ids=[io_id], status="Archive"))["code"] == 140


async def test_a_purchase_return(jushuitan, sim):
    io_id = sim.add_purchase_return([Line("1e5", 3, price="0.1", tax_rate=13, lot="L")], supplier=301)
    assert (await jushuitan.call("purchaseout/query", io_ids=[io_id]))["code"] == 140
    [row] = (await jushuitan.call("purchaseout/query", io_ids=[str(io_id)]))["data"]["datas"]
    [item] = row["items"]
    assert (row["wms_co_id"], row["seller_id"], "ts" in row) == ("20001", 301, False)
    assert (item["cost_amount"], item["batch_no"], item["tax_rate"]) == (Decimal("0.3"), "L", 13)


@pytest.mark.parametrize(
    ("policy", "code", "quantities"),
    [("create", 0, [2, 5]), ("refuse", 130, [2]), ("return_first", 0, [2]), ("overwrite", 0, [5])],
)
async def test_a_repeated_external_id(jushuitan, sim, policy, code, quantities):
    sim.behaviour.repeated_external_id = policy
    await jushuitan.upload(is_confirm=False)
    assert (await jushuitan.upload(items=[{"sku_id": "0017", "qty": 5}]))["code"] == code
    assert [upload["items"][0]["qty"] for upload in sim.uploads()] == quantities


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"remark": ""}, 140),
        ({"warehouse": 5}, 140),
        ({"items": [{"sku_id": "0017", "qty": 1.5}]}, 140),
        ({"items": [{"sku_id": 17, "qty": 1}]}, 140),
        ({"items": [{"sku_id": "0017", "qty": 1}] * 1001}, 140),
        ({"items": [{"sku_id": "17", "qty": 1}]}, 130),
        ({"type": "out", "warehouse": 3}, 130),
        ({"wms_co_id": 9}, 170),
    ],
)
async def test_refused_uploads_leave_nothing(jushuitan, sim, changes, code):
    assert ((await jushuitan.upload(**changes))["code"], sim.uploads()) == (code, [])


async def test_an_upload_left_unconfirmed_and_seen_late(jushuitan, sim, clock):
    sim.behaviour.unconfirmed_next_uploads, sim.behaviour.upload_visible_after = 1, 5
    assert (await jushuitan.upload(wms_co_id=20002, warehouse=2))["code"] == 130
    assert await jushuitan.ids(so_ids=["X1"]) == []
    clock.now += 5
    [io_id] = await jushuitan.ids(so_ids=["X1"], status="WaitConfirm")

    async def change(**more):
        await jushuitan.call("jushuitan/otherinout/cancel", io_ids=[str(io_id)], **more)
        return sim.document(io_id)["status"], sim.on_hand("0017", site=20002, category=2)

    assert await change(operate_type="4") == ("WaitConfirm", 0)
    assert await change(operate_type="4", wms_co_id=20002) == ("Confirmed", 2)
    assert await change(wms_co_id=20002) == ("Cancelled", 0)


async def test_the_life_of_a_token(jushuitan, clock):
    grant = {"grant_type": "authorization_code", "code": "a1B2c3"}
    first = (await jushuitan.send("/openWeb/auth/getInitToken", **grant))["data"]
    jushuitan.token = first["access_token"]

    async def refresh():
        form = {"grant_type": "refresh_token", "refresh_token": first["refresh_token"], "scope": "all"}
        return (await jushuitan.send("/openWeb/auth/refreshToken", **form))["data"]

    clock.now += 14 * DAY
    assert await refresh() == first | {"expires_in": 16 * DAY}
    clock.now += DAY
    second = await refresh()
    assert (await jushuitan.query(start_ts=1))["code"] == 100
    jushuitan.token = second["access_token"]
    assert (await jushuitan.query(start_ts=1))["code"] == 0
    clock.now += 30 * DAY
    assert (await jushuitan.query(start_ts=1))["code"] == 100


async def test_rate_limits(jushuitan, sim, clock):
    sim.limits.per_second, sim.limits.per_minute = 2, 3
    codes = []
    for pause in (0, 0, 0, 1, 1, 58):
        clock.now += pause
        codes.append((await jushuitan.query(start_ts=1))["code"])
    assert codes == [0, 0, 199, 0, 200, 0]
    assert [call.throttled for call in sim.calls] == [code != 0 for code in codes]
