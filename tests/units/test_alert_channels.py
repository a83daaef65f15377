"""The robots' signatures, and email through a real SMTP server."""

import asyncio
import json
import ssl
from contextlib import asynccontextmanager
from email import message_from_bytes, policy
from pathlib import Path
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest
import trustme
from aiosmtpd.smtp import SMTP, AuthResult

from qsyncd import clock
from qsyncd.alerts.digest import Digest
from qsyncd.alerts.failure import Fault, Undelivered
from qsyncd.alerts.notice import Item, Notice, Status, words
from qsyncd.alerts.robots import dingtalk_query, feishu_fields
from qsyncd.alerts.sending import send
from qsyncd.alerts.settings import Email, Robot
from qsyncd.language import both

VECTORS = json.loads((Path(__file__).parents[1] / "vectors/alerts.json").read_text("utf-8"))
CHINA = ZoneInfo("Asia/Shanghai")
USER, PASSWORD = "qsyncd@example.com", "authorisation-code"

pytestmark = pytest.mark.filterwarnings("ignore:Requiring AUTH", "ignore:Session.login_data")


@pytest.mark.parametrize("case", VECTORS["dingtalk"], ids=lambda case: case["name"])
def test_dingtalks_signature(case):
    assert f"access_token=demo-token&{dingtalk_query(case['secret'], case['timestamp_ms'])}" == case["query_string"]


@pytest.mark.parametrize("case", VECTORS["feishu"], ids=lambda case: case["name"])
def test_feishus_signature(case):
    assert feishu_fields(case["secret"], case["timestamp_s"]) == {
        key: case["body"][key] for key in ("timestamp", "sign")
    }


def notice(reason):
    items, title = [Item.of("700001\r\nBcc: spy@example.com", reason)], words(both("1 dead", "1 张单据同步失败"))
    return Notice(rule="dead", status=Status.FIRING, at=clock.steady(), title=title, items=items, count=1)


@pytest.mark.parametrize("case", VECTORS["text_sizes"], ids=lambda case: case["utf8_bytes"])
async def test_a_message_is_measured_in_bytes_and_cut_between_characters(case):
    digest, notices = Digest(Robot(kind="wecom", url="http://127.0.0.1:1"), CHINA, None), [notice(case["text"])]
    whole = digest.compose(notices, 2048).text
    for size in range(len(whole.encode()) - case["utf8_bytes"], len(whole.encode()) + 1):
        text = digest.compose(notices, size).text
        assert whole.startswith(text)
        assert size - 4 < len(text.encode()) <= size


@asynccontextmanager
async def mail_server(folder, tls, **handlers):
    """Yields a channel's table, and the envelopes that have arrived."""
    authority, context, envelopes = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), []
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(folder / "ca.pem")

    async def accept(server, session, envelope):
        envelopes.append(envelope)
        return "250 OK"

    def check(server, session, envelope, mechanism, login):
        return AuthResult(success=tuple(login) == (USER.encode(), PASSWORD.encode()), handled=False)

    def smtp():
        upgrade = {"tls_context": context, "require_starttls": True} if tls == "starttls" else {}
        login = {"authenticator": check, "auth_required": True, "auth_require_tls": tls == "starttls"}
        return SMTP(SimpleNamespace(**{"handle_DATA": accept} | handlers), hostname="mail", **login, **upgrade)

    server = await asyncio.get_running_loop().create_server(
        smtp, "127.0.0.1", 0, ssl=context if tls == "implicit" else None
    )
    table = {"kind": "email", "host": "127.0.0.1", "port": server.sockets[0].getsockname()[1], "tls": tls}
    table |= {"user": USER, "password": PASSWORD, "to": ["it@example.com", "books@example.com"]}
    try:
        yield table | {"ca_file": folder / "ca.pem"}, envelopes
    finally:
        server.close()


async def mail(table):
    await send(Digest(Email(**table), CHINA, None), [notice("仓库\r\n.\r\nSubject: other")])


@pytest.mark.parametrize("tls", ["implicit", "starttls", "none"])
async def test_an_email_arrives_with_only_our_headers(tmp_path, tls):
    async with mail_server(tmp_path, tls) as (table, envelopes):
        await mail(table)
    [envelope] = envelopes
    letter = message_from_bytes(envelope.content, policy=policy.default)
    assert (envelope.mail_from, envelope.rcpt_tos) == (USER, table["to"])
    assert (letter.get_all("Subject"), letter["Bcc"]) == (["qsyncd 告警：1 张单据同步失败"], None)
    assert "- 700001 Bcc: spy＠example.com: 仓库 . Subject: other" in letter.get_content()


async def test_junk_after_the_mail_was_accepted_is_no_failure(tmp_path):
    async def junk(*_):
        return "\0\0\0"

    async with mail_server(tmp_path, "implicit", handle_QUIT=junk) as (table, envelopes):
        await mail(table)
    assert len(envelopes) == 1


@pytest.mark.parametrize(
    ("tls", "change", "said", "fault"),
    [
        ("implicit", {"ca_file": None}, "TLS failed", Fault.SETUP),
        ("starttls", {"ca_file": None}, "TLS failed", Fault.SETUP),
        ("none", {"tls": "starttls"}, "check host, port and tls", Fault.PASSING),
        ("implicit", {"tls": "none", "timeout": 0.2}, "check host, port and tls", Fault.PASSING),
        ("implicit", {"password": "mistyped-code"}, "refuses the login", Fault.SETUP),
    ],
)
async def test_a_failure_names_its_cause_and_nothing_goes_unprotected(tmp_path, tls, change, said, fault):
    async with mail_server(tmp_path, tls) as (table, envelopes):
        with pytest.raises(Undelivered, match=said) as error:
            await mail(table | change)
    assert (error.value.fault, envelopes) == (fault, [])
