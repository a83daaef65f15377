from datetime import timedelta
from decimal import Decimal

import pytest

from qsyncd.sandbox import Line, faults
from tests.sandbox.clients import NOW


@pytest.fixture
def sim(box):
    for number, hours in (("A", 9.5), ("B", 1), ("C", 0)):
        at = NOW - timedelta(hours=hours)
        box.wangdiantong.add_stockin([Line("0017", 3, price="12.5")], warehouse="WH01", number=number, at=at)
    return box.wangdiantong


async def test_both_ends_are_included_and_only_page_zero_counts(wangdiantong, sim):
    assert await wangdiantong.numbers() == ["A", "B", "C"]
    assert (await wangdiantong.direct(page_size=2))["total_count"] == 3
    assert "total_count" not in await wangdiantong.direct(page_size=2, page_no=1)


async def test_an_edit_in_mid_scan_makes_a_forward_scan_skip(wangdiantong, sim):
    later = NOW + timedelta(seconds=1)
    sim.intercept = lambda call: sim.edit("A", at=later) if call.args["page_no"] == "1" else None
    assert [await wangdiantong.numbers(page_size=1, page_no=page) for page in (0, 1)] == [["A"], ["C"]]


async def test_defaults_hide_other_types_and_cancellations(wangdiantong, sim):
    sim.void("B")
    assert await wangdiantong.numbers(order_type=None) == []
    assert await wangdiantong.numbers() == ["A", "C"]
    assert await wangdiantong.numbers(status=10, stockin_no="B", start_time=None, end_time=None) == ["B"]


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"start_time": "2026-01-31 09:30:00"}, 0),
        ({"start_time": "2026-01-31 09:29:59"}, 2180),
        ({"end_time": None}, 2160),
        ({"page_size": 101}, 2220),
        ({"status": "10,80"}, 2830),
        ({"status": 80, "order_type": None}, 2900),
        ({"sid": "other"}, 2100),
    ],
)
async def test_limits_on_both_routes(wangdiantong, changes, code):
    assert (await wangdiantong.direct(**changes))["code"] == code
    assert (await wangdiantong.qimen(**changes))["response"]["errorcode"] == code


@pytest.mark.parametrize(("style", "wrapper"), [("flag", "response"), ("error_response", "error_response")])
async def test_errors_wrapped_by_the_gateway(wangdiantong, sim, style, wrapper):
    sim.behaviour.qimen_errors = style
    error = (await wangdiantong.qimen(page_size=101))[wrapper]
    assert (error["code"], error["sub_code"]) == (15, "2220")


async def test_throttling(wangdiantong, sim):
    sim.intercept = lambda _: faults.Throttled()
    assert (await wangdiantong.qimen())["response"]["code"] == 7
    assert (await wangdiantong.direct())["code"] == 1012


async def test_the_shapes_of_a_record(wangdiantong, sim):
    row = (await wangdiantong.direct())["stockin_list"][0]
    assert (row["status"], row["details_list"][0]["goods_count"]) == ("80", "3.0000")
    sim.behaviour.numbers_as_text, sim.behaviour.number_fields = False, "order_no"
    row = (await wangdiantong.direct())["stockin_list"][0]
    assert (row["status"], row["details_list"][0]["cost_price"]) == (80, Decimal("12.5"))
    assert (row["order_no"], "stockin_no" in row) == ("A", False)
