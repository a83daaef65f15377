"""How alerts are gathered, held back and delivered."""

import asyncio
import time
from itertools import pairwise

import pytest
from aiohttp import web

from qsyncd.sandbox import Line
from tests.support.chats import ROBOTS, TOKEN, chats, told
from tests.support.virtual import full_disk, virtual

HOSTILE = '<@all> <at user_id="all"></at> @13800000000 [pay](https://pay.invalid)\r\nBcc: x\u202e'


def unmapped(site, sku="NEW"):
    return str(site.jushuitan.add_document([Line(sku, 1)]))


async def begin(site):
    site.connections["kingdee"]["settle"] = 0
    await site.use("other_outbound", poll="*/10 * * * * *", start=site.ago(hours=1))
    return await site.daemon()


@virtual
async def test_a_held_document_is_told_once_then_a_new_one_and_then_the_recovery(site):
    site.config["console"] = {"url": "https://console.invalid"}
    async with chats(site, "wecom", "webhook") as (wecom, webhook):
        site.config["alerts"]["wecom"].pop("language")
        first = unmapped(site)
        daemon = await begin(site)
        await asyncio.sleep(10)
        [text] = webhook.texts
        assert text.startswith("qsyncd Alert: other_outbound has 1 waiting")
        assert all(part in text for part in (f"- {first}: Line 1: The items table", "NEW", "What to do: Supply"))
        assert text.endswith("\nhttps://console.invalid/documents/1")
        assert all(part in wecom.texts[0] for part in ("1 张单据在等待", f"{first}: 第 1 行", "处理方法"))

        # Neither a restart nor another try with the same outcome is news.
        await daemon.stop()
        await site.daemon()
        await site.decide("retry", first)
        await asyncio.sleep(120)
        second = unmapped(site)
        await asyncio.sleep(30)
        assert [(first in text, second in text) for text in webhook.texts] == [(True, False), (False, True)]

        await site.map("items", {"system": "jushuitan", "code": "NEW", "kingdee": "ABSENT", "unit": "Pcs"})
        await asyncio.sleep(30)
        assert told(webhook)[2:] == ["dead firing", "waiting resolved"]
        for number in (first, second):
            await site.decide("skip", number)
        await asyncio.sleep(30)
        assert webhook.texts[3:] == ["qsyncd Recovered: other_outbound has no dead documents left"]


@virtual
async def test_a_burst_of_hostile_text_is_one_harmless_message_that_fits_each_robot(site):
    async with chats(site, *ROBOTS, "webhook", language="zh") as channels:
        numbers = [unmapped(site, f"{index}{HOSTILE}" + '"\\仓📦' * 80) for index in range(150)]
        await begin(site)
        await asyncio.sleep(120)
    for chat in channels:
        [text] = chat.texts
        assert len(chat.tries) == 1
        assert all(part in text for part in ("150 张单据", numbers[0], "＜＠all＞", "另有", "处理方法"))
        assert not [part for part in ("<", "@", "[", "://", "\r", "\nBcc", "\u202e") if part in text]
        assert not {"at", "mentioned_list"} & {*chat.bodies[0], *chat.bodies[0].get("text", ())}


@virtual
async def test_a_trickle_is_told_less_and_less_often_and_what_stays_is_recalled(site):
    site.config["alert_rules"] = {"remind_after": 1000}
    async with chats(site, "webhook") as [webhook]:
        await begin(site)
        numbers = []
        for _ in range(20):
            numbers.append(unmapped(site))
            await asyncio.sleep(10)
        await asyncio.sleep(300)
        named = [one["number"] for body in webhook.bodies for one in body["alerts"][0]["documents"]]
        assert (named, len(webhook.bodies)) == (numbers, 6)
        await asyncio.sleep(1000)
        assert told(webhook)[6:] == ["waiting reminder"]


@virtual
async def test_alerts_that_were_not_sent_outlast_a_kill_and_arrive_as_one(site):
    async with chats(site, "wecom", "webhook") as (wecom, webhook):
        wecom.refuse = lambda _: web.Response(status=502)
        number = unmapped(site)
        daemon = await begin(site)
        await asyncio.sleep(30)
        await site.decide("skip", number)
        await asyncio.sleep(200)
        assert told(webhook) == ["waiting firing", "waiting resolved", "channel firing"]
        await daemon.kill()
        wecom.refuse = None
        await site.daemon()
        await asyncio.sleep(20)
        [text] = wecom.texts
        assert "has 1 waiting document(s) (03-02 10:00)" in text
        assert text.index(number) < text.index("Recovered")
        assert told(webhook)[3:] == ["channel resolved"]


@pytest.mark.parametrize(
    ("kind", "refusal", "least", "most"),
    [
        ("wecom", -1, 5, 10),
        ("wecom", "not JSON", 5, 10),
        ("wecom", 45009, 60, 70),
        ("dingtalk", 410100, 600, 610),
        ("dingtalk", 12345, 600, 610),
        ("feishu", 11232, 5, 10),
        ("webhook", 429, 5, 10),
    ],
)
@virtual
async def test_a_refusal_is_waited_out_and_its_log_has_no_secret(site, kind, refusal, least, most):
    async with chats(site, kind) as [chat]:
        answers = [web.Response(text=refusal) if isinstance(refusal, str) else refusal]
        chat.refuse = lambda _: answers and answers.pop()
        unmapped(site)
        await site.use("other_outbound")
        await site.daemon()
        await asyncio.sleep(most + 200)
    [(first, second)] = pairwise(chat.tries)
    assert least <= second - first <= most
    assert len(chat.texts) == 1
    assert "alert not sent" in str(site.log)
    assert TOKEN not in str(site.log)


@virtual
async def test_a_message_whose_content_is_refused_goes_as_its_headline(site):
    site.config["console"] = {"url": "https://console.invalid"}
    async with chats(site, "dingtalk", keyword="库存") as [chat]:
        chat.refuse = lambda text: 430101 if "://" in text else None
        unmapped(site)
        await begin(site)
        await asyncio.sleep(30)
    assert chat.texts == ["库存 Alert: other_outbound has 1 waiting document(s)"]


@virtual
async def test_many_alerts_keep_within_a_robots_size_and_rate(site):
    async with chats(site, "wecom") as [chat]:
        await site.use("other_outbound", start=site.ago(hours=1))
        site.strategies |= {f"s{index}": site.strategies["other_outbound"] for index in range(25)}
        site.connections["jushuitan"] |= {"requests_per_second": 1000, "requests_per_minute": 60_000}
        site.connections["kingdee"]["settle"] = 0
        site.box.unthrottle()
        unmapped(site)
        await site.daemon()
        await asyncio.sleep(60)
    assert sum(text.count("has 1 waiting") for text in chat.texts) == 26
    assert 1 < len(chat.texts) == len(chat.tries) < 8
    assert min(second - first for first, second in pairwise(chat.tries)) >= 5


@virtual
async def test_a_channel_gets_only_its_rules_and_strategies_and_mentions_whom_the_config_names(site):
    async with chats(site, *ROBOTS, "webhook") as (wecom, dingtalk, feishu, webhook):
        for kind in ROBOTS:
            site.config["alerts"][kind]["mention"] = "ou_1" if kind == "feishu" else [13800000000, "all"]
        site.config["alerts"]["dingtalk"]["rules"] = ["waiting"]
        site.config["alerts"]["webhook"]["strategies"] = ["purchase_returns"]
        await site.use("purchase_returns", start=site.ago(hours=1))
        unmapped(site)
        daemon = await begin(site)
        await asyncio.sleep(20)
        site.path.write_text("oops")
        daemon.signals.reload.set()
        await asyncio.sleep(20)
    assert (len(wecom.texts), len(dingtalk.texts), told(webhook)) == (2, 1, ["reload firing"])
    assert wecom.bodies[0]["text"]["mentioned_mobile_list"] == dingtalk.bodies[0]["at"]["atMobiles"] == ["13800000000"]
    assert (wecom.bodies[0]["text"]["mentioned_list"], dingtalk.bodies[0]["at"]["isAtAll"]) == (["@all"], True)
    assert feishu.texts[0].endswith('<at user_id="ou_1"></at>')


@virtual
async def test_a_full_disk_is_told_though_the_alert_cannot_be_stored(site):
    async with chats(site, "webhook") as [webhook]:
        await begin(site)
        await asyncio.sleep(5)
        loop, began = asyncio.get_running_loop(), time.time()
        loop.state_fault = full_disk
        await asyncio.sleep(60)
        assert (told(webhook), webhook.tries[0] - began < 30) == (["state firing"], True)
        loop.state_fault = None
        await asyncio.sleep(120)
        assert told(webhook) == ["state firing", "state resolved"]
