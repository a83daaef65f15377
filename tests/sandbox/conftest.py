import aiohttp
import pytest

from qsyncd.sandbox import Sandbox
from qsyncd.sandbox.retailer import Retailer
from tests.sandbox.clients import Clock, JushuitanClient, KingdeeClient, WangdiantongClient


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
async def box(clock):
    async with Sandbox(clock=clock) as box:
        box.unthrottle()
        yield box


@pytest.fixture
def retailer(box):
    return Retailer(box)


@pytest.fixture
async def http():
    async with aiohttp.ClientSession() as session:
        yield session


@pytest.fixture
async def kingdee(http, box, retailer):
    client = KingdeeClient(http, box.kingdee)
    await client.login()
    return client


@pytest.fixture
def jushuitan(http, box, retailer):
    return JushuitanClient(http, box.jushuitan)


@pytest.fixture
def wangdiantong(http, box):
    return WangdiantongClient(http, box.wangdiantong)
