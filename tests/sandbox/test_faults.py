import asyncio
import json

import aiohttp
import pytest

from qsyncd.sandbox import Sandbox, faults
from tests.sandbox.clients import JushuitanClient


@pytest.fixture
def sim(jushuitan):
    return jushuitan.sim


async def until(condition):
    async with asyncio.timeout(5):
        while not condition():  # noqa: ASYNC110 - the simulator signals nothing
            await asyncio.sleep(0.005)


@pytest.mark.parametrize(
    ("fault", "error", "uploads"),
    [
        (faults.HttpStatus(502), aiohttp.ClientResponseError, 0),
        (faults.ReplyLost(), aiohttp.ClientConnectionError, 1),
        (faults.ReplyGarbled(), json.JSONDecodeError, 1),
    ],
)
async def test_faults_of_the_transport(jushuitan, sim, fault, error, uploads):
    sim.intercept = lambda _: fault
    with pytest.raises(error):
        await jushuitan.upload()
    assert (len(sim.uploads()), sim.calls[0].fault) == (uploads, fault)


@pytest.mark.parametrize(
    ("fault", "code", "uploads"),
    [
        (faults.Throttled(per_minute=True), 200, 0),
        (faults.InternalError(), 150, 0),
        (faults.InternalError(executed=True), 150, 1),
        (faults.LoginExpired(), 100, 0),
        (faults.HugeReply(200_000), 0, 1),
    ],
)
async def test_faults_in_the_vendors_envelope(jushuitan, sim, fault, code, uploads):
    async def intercept(_):
        return fault

    sim.intercept = intercept
    assert ((await jushuitan.upload())["code"], len(sim.uploads())) == (code, uploads)


async def test_a_write_lands_after_its_504(jushuitan, sim):
    sim.intercept = lambda _: faults.LandsLate(0.2)
    with pytest.raises(aiohttp.ClientResponseError, match="504"):
        await jushuitan.upload()
    assert not sim.uploads()
    await until(sim.uploads)


async def test_a_hung_call_takes_a_slot_and_lands_without_its_client(jushuitan, sim):
    sim.limits.concurrency = 1
    sim.intercept = lambda _: faults.Hang(0.3)
    abandoned = asyncio.create_task(jushuitan.upload())
    await until(lambda: sim.calls)
    abandoned.cancel()
    assert ((await jushuitan.upload())["code"], sim.uploads()) == (199, [])
    await until(sim.uploads)


async def test_stopping_does_not_wait_for_a_hung_call(http):
    async with asyncio.timeout(5), Sandbox() as box:
        box.jushuitan.intercept = lambda _: faults.Hang(3600)
        hung = asyncio.create_task(JushuitanClient(http, box.jushuitan).upload())
        await until(lambda: box.jushuitan.calls)
    with pytest.raises(aiohttp.ClientConnectionError):
        await hung


async def test_down_and_the_call_log(jushuitan, sim):
    sim.down = True
    with pytest.raises(aiohttp.ClientResponseError, match="503"):
        await jushuitan.upload()
    sim.down = False
    await jushuitan.upload()
    sim.log_calls = False
    await jushuitan.upload()
    assert [(c.operation, c.is_write, c.args["external_id"]) for c in sim.calls] == [("upload", True, "X1")]
