from urllib.parse import urlsplit

import pytest

from tests.sandbox.clients import KingdeeClient, post, vectors

KINGDEE, JUSHUITAN, WANGDIANTONG = map(vectors, ("kingdee", "jushuitan", "wangdiantong"))
FORM = {"Content-Type": "application/x-www-form-urlencoded;charset=UTF-8"}


def each(cases):
    return pytest.mark.parametrize("vector", cases, ids=lambda vector: vector["name"])


def kingdee_for(http, box, clock, given):
    account = box.kingdee.account
    account.acct_id, account.username = given["acct_id"], given["user_name"]
    account.app_id, account.app_secret = given["app_id"], given["app_secret"]
    clock.now = int(str(given["timestamp"])[:10])
    return KingdeeClient(http, box.kingdee)


@each(KINGDEE["signed_headers"]["vectors"])
async def test_kingdee_signed_headers(http, box, clock, vector):
    client = kingdee_for(http, box, clock, vector["input"])
    box.kingdee.site = urlsplit(vector["input"]["base_url"]).path.rstrip("/")

    async def is_accepted(**changed):
        operation = vector["input"]["service"].rpartition(".")[2]
        reply = await client.send(operation, json={}, headers=vector["headers"] | changed)
        return "会话信息已丢失" not in str(reply)

    # The vectors on which the vendor's two SDKs disagree have a malformed app_id.
    assert await is_accepted() == vector["java_sdk_same_signatures"]
    for name in vector["headers"]:
        assert not await is_accepted(**{name: "MTIz"}), name
    clock.now += 602
    assert not await is_accepted()


@each(KINGDEE["login_by_sign"]["vectors"])
async def test_kingdee_login_by_sign(http, box, clock, vector):
    client = kingdee_for(http, box, clock, vector["input"])

    async def result(sign):
        parameters = list(vector["body"]["parameters"])
        parameters[4] = sign
        return (await client.send("LoginBySign", "AuthService", json={"parameters": parameters}))["LoginResultType"]

    assert (await result(vector["sha256"]), await result(vector["sha1"])) == (1, 0)
    box.kingdee.behaviour.sha1_login = True
    assert (await result(vector["sha256"]), await result(vector["sha1"])) == (0, 1)


@each([vector for vector in JUSHUITAN["vectors"] if "partner" not in vector["path"]])
async def test_jushuitan(http, box, clock, vector):
    clock.now = int(vector["params"]["timestamp"])
    box.jushuitan.issue_token("made-up-access-token", "made-up-refresh-token")

    async def code(body):
        return (await post(http, box.jushuitan.url + vector["path"], data=body, headers=FORM))["code"]

    assert await code(vector["form_body"]) in ((130, 170) if "upload" in vector["path"] else (0,))
    assert await code(vector["form_body"].replace("1767225600", "1767225601")) == 120
    clock.now += 601
    assert await code(vector["form_body"]) == 180


@each(WANGDIANTONG["qimen"])
async def test_qimen(http, box, clock, vector):
    clock.now = vector["unix_time"]
    box.wangdiantong.account.target_app_key = vector["query"]["target_app_key"]

    async def reply(**changed):
        query = vector["query"] | {"sign": vector["sign"]}
        return (await post(http, box.wangdiantong.url, params=query, data=vector["body"] | changed))["response"]

    assert (await reply())["errorcode"] == 0
    assert (await reply(page_no="1"))["code"] == 25
    clock.now += 601
    assert (await reply())["code"] == 31


@each(WANGDIANTONG["enterprise_direct"])
async def test_wangdiantong_direct(http, box, clock, vector):
    params, account = vector["params"], box.wangdiantong.account
    clock.now = int(params["timestamp"])
    account.sid, account.direct_app_key, account.direct_secret = (
        params["sid"],
        params["appkey"],
        vector["appsecret"],
    )

    async def code(sign):
        url = f"{box.wangdiantong.direct_url}/stockin_order_query.php"
        return (await post(http, url, data=params | {"sign": sign}))["code"]

    assert await code(vector["sign"]) == 0
    assert await code(vector.get("sign_if_lengths_were_bytes", vector["sign"].upper())) == 2100
    clock.now += 301
    assert await code(vector["sign"]) == 2100
