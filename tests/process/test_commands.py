import asyncio
import json
import signal
import ssl
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from aiohttp import web

from qsyncd.sandbox import Line
from tests.support.mariadb import free_port
from tests.support.processes import Process, until
from tests.support.programs import program
from tests.support.site import totals
from tests.support.truth import assert_exact

ROOT = Path(__file__).parents[2]


async def test_the_demo_keeps_delivering(tmp_path):
    demo = await Process.start("demo", cwd=tmp_path)
    try:
        await until(lambda: len({entry["strategy"] for entry in demo.logged("delivered")}) == 5)
        await until(lambda: any(entry["new_or_changed"] for entry in demo.logged("polled")[5:]))
    finally:
        result = await demo.stop(signal.SIGINT)
    assert result.status == 0
    assert "/healthz" in result.out
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_demo_from_another_folder(tmp_path, source):
    def run(*command, **keywords):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False, **keywords)
        assert done.returncode == 0, done.stderr
        return done.stdout

    pip, offline = [sys.executable, "-m", "pip"], ["--no-deps", "--no-build-isolation", "--no-index"]
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(*pip, "wheel", *offline, ROOT)
        [package] = tmp_path.glob("*.whl")
    run(*pip, "install", *offline, "--target", "installed", package)
    env = {"PYTHONPATH": str(tmp_path / "installed")}
    assert "installed" in run(sys.executable, "-c", "import qsyncd; print(qsyncd.__file__)", env=env)
    report = json.loads(run("installed/bin/qsyncd", "demo", "--once", "--json", env=env))
    assert [one["counts"]["delivered"] > 10 for one in report["strategies"].values()] == [True] * 5


async def test_from_init_to_a_first_delivery(site):
    assert (await site.cli("init")).status == 0
    assert site.path.stat().st_mode & 0o077 == 0
    unfilled = await site.cli("sync")
    assert unfilled.status == 2
    assert "connections.kingdee.url: is not filled in yet" in unfilled.err
    again = await site.cli("init")
    assert (again.status, "is there already" in again.err) == (2, True)

    starter = tomllib.loads(site.path.read_text())
    site.strategies |= {name: table | {"start": site.start} for name, table in starter["strategies"].items()}
    site.save()
    for table, rows in site.retailer.mappings().items():
        sheet = site.folder / "mappings" / f"{table}.csv"
        columns = sheet.read_text("utf-8-sig").strip().split(",")
        with sheet.open("a") as stream:
            stream.writelines(",".join(row[column] for column in columns) + "\n" for row in rows)
        assert (await site.cli("mappings", "import", table, sheet, "--json")).json["added"] == len(rows)
    site.retailer.other_outbound()
    site.retailer.transfer_out()
    assert (await site.cli("sync")).status == 0
    assert_exact(site)
    assert {path.stat().st_mode & 0o077 for path in (site.folder / "state", site.folder / "state/state.db")} == {0}


async def test_a_held_document_is_listed_shown_skipped_and_retried(site):
    number = str(site.jushuitan.add_document([Line("[red]\x1b[2J", 1), Line("CUP-RED", 0)]))
    await site.use("other_outbound")
    assert (await site.cli("sync")).status == 1
    listed = await site.cli("documents", "list", "--state", "dead")
    assert 'Line 1: The items table has no row for system "jushuitan", code "[red] [2J"' in listed.out
    assert "Line 2: The quantity of CUP-RED is 0" in listed.out

    assert (await site.cli("documents", "skip", number, "--note", "keyed by hand")).status == 0
    status = await site.cli("status", "--json")
    assert (status.status, totals(status.json)) == (0, {"skipped": 1})
    assert "keyed by hand" in (await site.cli("documents", "show", number)).out
    refused = await site.cli("documents", "accept", number, "--note", "x")
    assert (refused.status, f"{number} is skipped" in refused.err) == (2, True)
    assert (await site.cli("documents", "retry", "--state", "skipped", "--json")).json["done"] == [number]
    assert await site.counts() == {"pending": 1}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sync", "other_outbund"], 'there is no strategy "other_outbund"; did you mean "other_outbound"?'),
        (["documents", "show", "404"], 'no document has the number "404"'),
        (["mappings", "import", "items", "absent.csv"], "cannot read absent.csv: No such file"),
        (["--config", "absent.toml", "status"], "there is no absent.toml; write one with `qsyncd init`"),
    ],
)
async def test_a_mistake_is_named(site, arguments, message):
    await site.use("other_outbound", mapped=False)
    result = await site.cli(*arguments)
    assert result.status == 2
    assert message in result.err


@pytest.mark.parametrize(
    ("connection", "keys"),
    [("kingdee", {}), ("kingdee", {"auth": "login"}), ("jushuitan", {}), ("wangdiantong", {})],
)
@pytest.mark.parametrize("fault", ["secret", "host"])
async def test_wrong_credentials_or_an_unreachable_host_are_named_and_lose_nothing(site, connection, keys, fault):
    site.retailer.history(days=2, per_day=1)
    good, port = site.connections[connection] | keys, free_port()
    wrong = {"app_secret": "wrong-secret-123"} if fault == "secret" else {"url": f"http://127.0.0.1:{port}/x"}
    site.connections[connection] = good | wrong
    await site.use()
    result = await site.cli("sync")
    assert result.status == 2
    assert f"{connection}: " in result.out
    assert ("app_secret" if fault == "secret" else f"127.0.0.1:{port} (connection refused)") in result.out
    for secret in ("wrong-secret-123", good["app_secret"]):
        assert secret not in result.said

    site.connections[connection] = good
    assert list(await site.sync()) == ["delivered"]
    assert_exact(site)


async def test_tls_is_verified(site):
    certificate, key = site.folder / "certificate.pem", site.folder / "key.pem"
    command = [program("openssl", "openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=erp"]
    command += ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    await asyncio.to_thread(subprocess.run, command, check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate, key)

    async def no_bills(_):
        return web.json_response([])

    server, port = web.ServerRunner(web.Server(no_bills)), free_port()
    await server.setup()
    await web.TCPSite(server, "127.0.0.1", port, ssl_context=context).start()
    try:
        site.connections["kingdee"]["url"] = f"https://127.0.0.1:{port}/k3cloud"
        await site.use("transfers", mapped=False)
        untrusted = await site.cli("sync")
        assert (untrusted.status, "certificate verify failed" in untrusted.out) == (2, True)
        site.connections["kingdee"]["ca_file"] = "certificate.pem"
        assert await site.sync() == {}
    finally:
        await server.cleanup()


async def test_logs_are_readable_as_text(site):
    number = site.retailer.other_outbound()
    await site.use("other_outbound")
    [line] = [line for line in (await site.cli("--log-format", "text", "sync")).err.splitlines() if "delivered" in line]
    assert line.split()[-2:] == [f"document={number}", "strategy=other_outbound"]
