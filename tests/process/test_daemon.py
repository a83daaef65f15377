import asyncio
import signal
import socket

import pytest

from qsyncd.sandbox import Line, faults
from tests.support.mariadb import free_port
from tests.support.processes import until
from tests.support.scripts import named, on
from tests.support.site import EVERY_SECOND, NEVER_SOON, totals
from tests.support.truth import INBOUND, OUTBOUND, assert_exact


def approved(site, form=OUTBOUND):
    return [bill for bill in site.kingdee.bills(form) if bill["status"] == "C"]


async def test_it_delivers_what_arrives_and_reports_its_health(site):
    await site.use(poll=EVERY_SECOND)
    daemon = await site.daemon()
    retailer = site.retailer
    for add in (retailer.other_outbound, retailer.purchase_return, retailer.other_inbound, retailer.transfer_out):
        add()
    number = retailer.sales_return(shape="plain")
    await until(lambda: len(daemon.logged("delivered")) == 5)

    assert_exact(site)
    assert ("sales_returns", number) in [(entry["strategy"], entry["document"]) for entry in daemon.logged("delivered")]
    status, body = await daemon.health()
    assert (status, body["status"]) == (200, "ok")
    assert {name: one["condition"] for name, one in body["connections"].items()} == dict.fromkeys(
        site.connections, "ok"
    )

    async def caught_up():
        return all(one["lag_seconds"] < 30 for one in (await daemon.health())[1]["strategies"].values())

    # A document can be delivered before the poll that found it has moved the watermark.
    await until(caught_up)
    assert (await daemon.stop()).status == 0


async def test_commands_hand_their_work_to_the_daemon(site):
    await site.use("other_outbound", poll=NEVER_SOON)
    daemon = await site.daemon()
    await until(lambda: daemon.logged("polled"))
    site.jushuitan.add_document([Line("NEW-1", 2)])
    result = await site.cli("sync", "--json")
    assert (result.status, result.json["daemon"], totals(result.json)) == (1, True, {"waiting": 1})

    sheet = site.folder / "items.csv"
    sheet.write_text("system,code,kingdee,unit\njushuitan,NEW-1,01.0001,Pcs\n")
    assert (await site.cli("mappings", "import", "items", sheet)).status == 0
    await until(lambda: approved(site))


async def test_a_second_daemon_is_refused(site):
    await site.use("other_outbound")
    first = await site.daemon()
    second = await site.cli("run")
    assert second.status == 2
    assert "already running" in second.err
    assert (await first.health())[0] == 200
    assert (await site.cli("status", "--json")).json["daemon"]


async def test_a_port_in_use_is_named(site):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        site.config["listen"] = f"127.0.0.1:{taken.getsockname()[1]}"
        await site.use("other_outbound", mapped=False)
        result = await site.cli("run")
    assert result.status == 2
    assert f"listen: cannot use {site.config['listen']} (Address already in use)" in result.err


async def test_sigterm_finishes_the_write_in_flight(site):
    site.retailer.other_outbound()
    site.kingdee.intercept = on("Save", faults.Hang(1))
    await site.use("other_outbound")
    daemon = await site.daemon()
    await until(lambda: named(site.kingdee, "Save"))
    assert (await daemon.stop()).status == 0
    assert_exact(site)
    assert await site.counts() == {"delivered": 1}


async def test_a_second_signal_stops_at_once_and_loses_nothing(site):
    site.retailer.other_outbound()
    site.kingdee.intercept = on("Save", faults.Hang(600))
    await site.use("other_outbound")
    daemon = await site.daemon()
    await until(lambda: named(site.kingdee, "Save"))
    daemon.send(signal.SIGTERM)
    await until(lambda: daemon.logged("stopping"))
    assert (await daemon.stop()).status == 0
    assert await site.counts() == {"sending": 1}


async def test_a_reload_changes_strategies_schedules_credentials_and_address_with_a_write_in_flight(site):
    site.retailer.other_outbound()
    site.kingdee.intercept = on("Save", faults.Hang(1))
    await site.use("other_outbound", "transfers", poll=NEVER_SOON)
    daemon = await site.daemon()
    await until(lambda: named(site.kingdee, "Save"))

    site.retailer.other_outbound()
    site.retailer.other_inbound()
    site.jushuitan.rotate_secret()
    site.connections["jushuitan"] |= site.jushuitan.connection()
    site.connections["kingdee"]["batch_size"] = 7
    site.config["listen"] = f"127.0.0.1:{free_port()}"
    del site.strategies["transfers"]
    await site.use("other_outbound", "other_inbound", mapped=False, poll=EVERY_SECOND)
    assert (await daemon.reload())["event"] == "reloaded"

    await until(lambda: len(approved(site)) == 2 and approved(site, INBOUND))
    assert_exact(site)
    daemon.health_url = f"http://{site.config['listen']}/healthz"
    assert list((await daemon.health())[1]["strategies"]) == ["other_outbound", "other_inbound"]


async def test_a_bad_reload_leaves_the_old_config_running(site):
    await site.use("other_outbound", poll=EVERY_SECOND)
    daemon = await site.daemon()
    good = site.path.read_text()
    for text, cause in [
        (good.replace("poll =", "pol ="), 'other_outbound.pol: unknown key; did you mean "poll"?'),
        ('state_dir = "elsewhere"\n' + good, "state_dir: cannot change"),
        ("[[[", "is not valid TOML"),
    ]:
        site.path.write_text(text)
        assert cause in (await daemon.reload())["reason"]
        status, body = await daemon.health()
        assert (status, body["status"]) == (200, "degraded")
        assert cause in body["reload_error"]
    site.retailer.other_outbound()
    await until(lambda: approved(site))

    site.path.write_text(good)
    assert (await daemon.reload())["event"] == "reloaded"
    assert (await daemon.health())[1]["reload_error"] is None


async def test_health_is_503_only_when_no_strategy_can_work(site):
    await site.use("other_outbound", "transfers", poll=EVERY_SECOND)
    site.jushuitan.down = True
    daemon = await site.daemon()

    async def health_is(status, word):
        code, body = await daemon.health()
        return (code, body["status"]) == (status, word) and body

    body = await until(lambda: health_is(200, "degraded"))
    assert body["connections"]["jushuitan"]["condition"] == "down"
    site.kingdee.down = True
    await until(lambda: health_is(503, "down"))
    site.kingdee.down = site.jushuitan.down = False
    await until(lambda: health_is(200, "ok"))


@pytest.mark.parametrize("abstract", [False, True])
async def test_systemd_is_notified(site, abstract):
    credentials = site.folder / "credentials"
    credentials.mkdir()
    (credentials / "secret_kingdee").write_text(site.connections["kingdee"]["app_secret"] + "\n")
    site.connections["kingdee"]["app_secret"] = {"credential": "secret_kingdee"}
    site.retailer.other_outbound()
    await site.use("other_outbound")
    address = f"@qsyncd-test-{free_port()}" if abstract else str(site.folder / "n")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(address.replace("@", "\0"))
        manager.setblocking(False)

        async def expect(first):
            async with asyncio.timeout(20):
                while True:
                    fields = (await asyncio.get_running_loop().sock_recv(manager, 4096)).decode().split("\n")
                    if fields[0] == first:
                        return fields
                    assert fields == ["WATCHDOG=1"]

        env = {"NOTIFY_SOCKET": address, "WATCHDOG_USEC": "1500000", "CREDENTIALS_DIRECTORY": str(credentials)}
        daemon = await site.daemon(env)
        await expect("READY=1")
        await until(lambda: approved(site))
        for _ in range(3):
            await expect("WATCHDOG=1")
        for text, status in [(site.path.read_text(), "STATUS=Running"), ("[", "STATUS=Running the previous config")]:
            site.path.write_text(text)
            asked = asyncio.get_running_loop().time()
            daemon.send(signal.SIGHUP)
            # systemd takes only a notice that is stamped after its signal.
            assert int((await expect("RELOADING=1"))[1].removeprefix("MONOTONIC_USEC=")) >= asked * 1e6
            assert (await expect("READY=1"))[1].partition(":")[0] == status
        daemon.send(signal.SIGTERM)
        await expect("STOPPING=1")
    assert (await daemon.finish()).status == 0
