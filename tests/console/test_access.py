"""Who gets in, and what keeps everyone else out."""

import asyncio
import subprocess
import sys

import aiohttp
import pytest

from qsyncd.web.attempts import WINDOW, Attempts
from qsyncd.web.guard import local_path
from qsyncd.web.pages import ROUTES
from tests.console.clerk import PASSWORD
from tests.support.virtual import virtual

PUBLIC = "https://qsyncd.example.com"


async def users(site, *arguments, typed=""):
    command = [sys.executable, "-m", "qsyncd", "--config", site.path, "users", *arguments]
    return await asyncio.to_thread(subprocess.run, command, input=typed, capture_output=True, text=True)


async def test_users_come_and_go_and_their_sessions_with_them(site, clerk):
    await site.use("other_outbound", mapped=False)
    daemon = await site.daemon()
    url = daemon.health_url.removesuffix("/healthz")
    mei = clerk(url)
    assert "qsyncd users add NAME" in (await mei.get("/")).text
    assert (await mei.sign_in("admin", "admin")).status == 401

    short = await users(site, "add", "张梅", typed="short\n")
    assert (short.returncode, short.stderr) == (2, "qsyncd: a password has 8 to 256 characters\n")
    assert (await users(site, "add", "张梅", typed=f"{PASSWORD}\r\n")).stdout == "张梅 can now sign in.\n"
    assert (await mei.sign_in("张梅", path="/sign-in?next=/attention")).path == "/attention"
    assert "never" not in (await users(site, "list")).stdout

    elsewhere = clerk(url)
    await elsewhere.sign_in("张梅")
    change = {"back": "/account", "new_password": "another one", "repeated_password": "another one"}
    assert "current password is wrong" in (await mei.post("/account", change | {"password": "guess"})).text
    assert "has changed" in (await mei.post("/account", change | {"password": PASSWORD})).text
    assert (await elsewhere.get("/")).path == "/sign-in"
    assert (await elsewhere.sign_in("张梅")).status == 401

    await elsewhere.sign_in("张梅", "another one")
    copied = "; ".join(f"{cookie.key}={cookie.value}" for cookie in elsewhere.session.cookie_jar)
    await elsewhere.post("/sign-out")
    assert (await clerk(url, Cookie=copied).get("/")).path == "/sign-in"

    assert "Set a user's password" in (await mei.get("/activity")).text
    assert (await users(site, "remove", "张梅")).returncode == 0
    assert (await mei.get("/")).path == "/sign-in"
    kept = b"".join(file.read_bytes() for file in (site.folder / "state").glob("state.db*"))
    assert b"correct horse" not in kept + (await daemon.stop()).said.encode()


async def test_only_a_signed_in_user_on_our_own_page_gets_anything_done(site, start, clerk):
    number = str(site.retailer.other_outbound())
    url = await start(upload_megabytes=1)
    stranger, mei = clerk(url), clerk(url)
    signed_in = await mei.sign_in(allow_redirects=False)
    assert "HttpOnly" in signed_in.headers["Set-Cookie"]
    assert "SameSite=Lax" in signed_in.headers["Set-Cookie"]
    assert "default-src 'none'" in (await mei.get("/")).headers["Content-Security-Policy"]

    for route in (route for route in ROUTES if not route.public):
        path = route.path.replace("{extension:xlsx|csv}", "csv").format(name="other_outbound", table="items", id=1)
        assert (await stranger.request(route.method, path)).path.startswith("/sign-in"), route.path
        if route.method == "POST":
            assert (await mei.post(path, {"token": "猜的"})).status == 403, route.path

    pause = "/strategies/other_outbound/pause"
    for headers in ({"Origin": "http://other.example"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}):
        assert (await mei.post(pause, headers=headers)).status == 403
        assert (await stranger.sign_in(headers=headers)).status == 403
    for host in ("other.example", "127.0.0.1.other.example", "other.example@localhost", "[", "localhost:x"):
        assert (await mei.get("/", headers={"Host": host})).status == 400, host
    assert not (await site.perform("status"))["strategies"]["other_outbound"]["paused"]
    assert "Paused by mei" in (await mei.post(pause, headers={"Origin": url})).text

    for chunked in (None, True):
        upload = aiohttp.FormData({"token": mei.token})
        upload.add_field("file", b"x" * 1_200_000, filename="items.csv")
        refused = await mei.request("POST", "/mappings/items/upload", data=upload, chunked=chunked)
        assert (refused.status, "up to 1 MB" in refused.text) == (413, True)
    assert (await stranger.sign_in(password="x" * 100_000)).status == 413

    for path in ("/healthz", "/metrics"):
        page = await stranger.get(path)
        assert (page.status, "other_outbound" in page.html, f'"{number}"' in page.html) == (200, True, False)


async def test_behind_a_proxy_guessing_is_limited_for_each_client(start, clerk):
    url = await start(url=f"{PUBLIC}/")

    def through_the_proxy(address):
        return clerk(url, Host="qsyncd.example.com", Origin=PUBLIC, **{"X-Forwarded-For": address})

    guesses = [through_the_proxy(f"10.0.0.{claimed}, 192.0.2.1").sign_in(password="guess") for claimed in range(8)]
    assert sorted(page.status for page in await asyncio.gather(*guesses)) == [401] * 5 + [429] * 3
    locked = await through_the_proxy("192.0.2.1").sign_in()
    assert (locked.status, "Try again in 15 min" in locked.text) == (429, True)

    admitted = await through_the_proxy("192.0.2.2").sign_in(allow_redirects=False)
    assert (admitted.status, "Secure" in admitted.headers["Set-Cookie"]) == (303, True)
    assert (await clerk(url, Origin=url).sign_in()).path == "/"


async def test_a_session_outlasts_a_restart_but_not_its_hours(site, start, clerk):
    url = await start()
    mei = clerk(url)
    await mei.sign_in()
    await start.daemon.stop()
    site.config["listen"] = url.removeprefix("http://")
    daemon = await site.daemon()
    assert (await mei.get("/activity")).path == "/activity"
    site.config["console"] = {"session_hours": 0.000001}
    site.save()
    await daemon.reload()
    assert (await mei.get("/activity")).path == "/sign-in?next=/activity"


@virtual
async def test_the_limit_covers_many_addresses_and_many_names_and_then_lifts(site):
    attempts = Attempts()
    assert [bool(attempts.admit("mei", f"address {number}")) for number in range(26)] == [False] * 25 + [True]
    assert [bool(attempts.admit(f"name {number}", "one")) for number in range(31)] == [False] * 30 + [True]
    await asyncio.sleep(WINDOW + 1)
    assert attempts.admit("mei", "one") == 0


@pytest.mark.parametrize(
    "path", ["//other.example", "/\\other.example", "https://other.example", "/\t/x", "/\r\nA: b", ""]
)
def test_a_form_never_leads_to_another_site(path):
    assert local_path(path) == "/"
