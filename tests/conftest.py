import pytest

from qsyncd.sandbox import Sandbox
from tests.support.mariadb import MariaDb
from tests.support.site import Site

pytest.register_assert_rewrite("tests.support.truth", "tests.simulation.audit")


@pytest.fixture
async def site(tmp_path):
    """A customer's installation beside simulated vendors, in real time."""
    async with Sandbox() as box, Site(box, tmp_path) as site:
        yield site


@pytest.fixture(scope="session")
def mariadb():
    with MariaDb() as server:
        yield server
