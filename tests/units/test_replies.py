"""Replies that the vendors are known to send, and the simulators do not."""

import re
from collections import deque
from datetime import UTC
from unittest import mock

import aiohttp
import pytest
from aioresponses import aioresponses

from qsyncd.connectors import registry
from qsyncd.connectors.gate import Gate
from qsyncd.connectors.settings import Retry
from qsyncd.errors import Blocked, Condition, Unavailable

SECRET = "the-app-secret"
KEYS = {
    "kingdee": {"acct_id": "1", "username": "u", "app_id": "900001_MadeUpAppIdForQsyncdVectors00001"},
    "jushuitan": {"app_key": "k", "access_token": "the-token"},
    "wangdiantong": {"app_key": "k", "sid": "s"},
}
QUERIES = {
    "kingdee": [{"FormId": "F", "FieldKeys": "FID"}],
    "jushuitan": ["/q", {"so_ids": ["1"]}],
    "wangdiantong": ["m", "s", {}],
}


class Response(aiohttp.ClientResponse):
    """aioresponses does not pass the stream_writer that aiohttp asks for."""

    def __init__(self, *arguments, **keywords):
        super().__init__(*arguments, stream_writer=mock.Mock(output_size=0), **keywords)


async def query(kind, **reply):
    declared = registry.KINDS[kind]
    settings = declared.settings(kind=kind, url="http://127.0.0.1:1", app_secret=SECRET, **KEYS[kind])
    gate = Gate(kind, settings, Retry(max_attempts=1), deque())
    link = registry.load(declared.connection)(settings, gate, UTC, memory=None)
    try:
        with aioresponses() as server:
            server.post(re.compile(".*"), response_class=Response, repeat=True, **reply)
            return await link.query(*QUERIES[kind])
    finally:
        await link.close()


def kingdee_error(code, message):
    return {"Result": {"ResponseStatus": {"IsSuccess": False, "Errors": [{"Message": message}], "MsgCode": code}}}


@pytest.mark.parametrize("kind", KEYS)
@pytest.mark.parametrize(
    "body", ["", "<html>张三 13800138000</html>", '{"name": "张三', "{}", "null", "[1]", "[" * 10**5]
)
async def test_nonsense_is_never_no_documents_and_is_not_quoted(kind, body):
    with pytest.raises(Unavailable, match="answered with") as error:
        await query(kind, body=body)
    assert "张三" not in str(error.value)


@pytest.mark.parametrize(
    ("kind", "reply", "condition"),
    [
        ("kingdee", {"status": 429}, Condition.THROTTLED),
        ("kingdee", {"status": 403}, Condition.REFUSED),
        ("kingdee", {"status": 302, "headers": {"Location": "http://127.0.0.1:2/"}}, Condition.DOWN),
        ("kingdee", {"body": "response_error:"}, Condition.DOWN),
        ("kingdee", {"payload": [[kingdee_error(14, "limit")]]}, Condition.THROTTLED),
        ("kingdee", {"payload": [kingdee_error(1, f"lost {SECRET}")]}, Condition.REFUSED),
        ("jushuitan", {"payload": {"code": "200", "msg": "调用频次超过限制!"}}, Condition.THROTTLED),
        ("jushuitan", {"payload": {"code": 110, "msg": "已设置IP白名单"}}, Condition.REFUSED),
        ("jushuitan", {"payload": {"code": 140, "msg": "验证失败！appkey无效"}}, Condition.REFUSED),
        ("jushuitan", {"payload": {"code": 100, "msg": f"Token the-token {SECRET}"}}, Condition.REFUSED),
        ("wangdiantong", {"payload": {"response": {"errorcode": 9, "message": "调用频率过高"}}}, Condition.THROTTLED),
        ("wangdiantong", {"payload": {"error_response": {"code": 15, "sub_code": "isp.timeout"}}}, Condition.DOWN),
        (
            "wangdiantong",
            {"payload": {"response": {"flag": "failure", "code": 15, "sub_code": "2100"}}},
            Condition.REFUSED,
        ),
    ],
)
async def test_faults_of_the_connection(kind, reply, condition):
    with pytest.raises(Unavailable) as error:
        await query(kind, **reply)
    assert error.value.condition is condition
    assert not re.search(f"{SECRET}|the-token", str(error.value))


@pytest.mark.parametrize(
    ("kind", "payload"),
    [
        ("kingdee", [[kingdee_error(9, "元数据中标识为FX的字段不存在")]]),
        ("jushuitan", {"code": 190, "msg": "验证失败！无API权限，请申请API权限"}),
        ("wangdiantong", {"response": {"errorcode": 2900, "message": "缺少参数"}}),
    ],
)
async def test_a_refused_query_blocks_only_its_strategy(kind, payload):
    with pytest.raises(Blocked):
        await query(kind, payload=payload)


async def test_a_ban_is_waited_out():
    ban = {"code": 7, "msg": "App Call Limited", "sub_msg": "This ban will last for 71 more seconds"}
    with pytest.raises(Unavailable) as error:
        await query("wangdiantong", payload={"error_response": ban})
    assert error.value.wait == 71


async def test_a_remark_cut_inside_an_emoji_does_not_spoil_the_page():
    body = rb'[["gift \ud83d"], ["\ud83d\ude00 \\ud83d"], ["' + "张".encode()[:2] + b'"]]'
    assert await query("kingdee", body=body) == [["gift \ufffd"], ["😀 \\ud83d"], ["\ufffd"]]
