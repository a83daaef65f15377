"""SEEDS=0-4999 runs more seeds, and SEEDS=417 replays one."""

import os

import pytest

from tests.simulation.scenario import Scenario
from tests.support.virtual import run_virtually

FIRST, _, LAST = os.environ.get("SEEDS", "0-199").partition("-")


def simulate(seed, folder):
    async def scenario(site):
        try:
            await Scenario(site, seed).run()
        except Exception:
            print(*site.log, sep="\n")
            raise
        return [(round(call.time, 1), call.operation) for one in site.box.simulators for call in one.calls]

    return run_virtually(scenario, folder, seed)


@pytest.mark.parametrize("seed", range(int(FIRST), int(LAST or FIRST) + 1))
def test_the_promise_holds(seed, tmp_path):
    assert simulate(seed, tmp_path)


@pytest.mark.parametrize("seed", [3, 4])
def test_a_seed_replays_call_for_call(seed, tmp_path_factory):
    assert simulate(seed, tmp_path_factory.mktemp("a")) == simulate(seed, tmp_path_factory.mktemp("b"))
