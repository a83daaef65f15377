import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.support import transfers
from benchmarks.support.bench import open_bench
from benchmarks.support.runs import qsyncd
from tests.support import mariadb
from tests.support.programs import program


def test_the_benchmarks_against_peers_and_a_large_state_run_at_a_tiny_scale():
    program("mariadbd", "mariadb-server")
    names = ["transfers", "posting", "uploads", "growth", "idle", "health"]
    command = [sys.executable, "-m", "benchmarks", *names, "--scale", "0.0005", "--without-dlt"]
    result = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "| 15 transfer bills of 5 lines, Kingdee to MariaDB, beside a bare" in result.stdout
    assert "| A poll that finds nothing, with 500 documents |" in result.stdout


async def test_a_wrong_quantity_in_the_target_fails_the_run():
    async with open_bench(1, with_dlt=False) as bench, bench.site() as site:
        await transfers.set_up(bench, site, 250)
        await qsyncd(site, "sync")
        await transfers.assert_copied(site, 250)
        wrong = "UPDATE stock_transfer_out_line SET qty = qty + 1 ORDER BY id DESC LIMIT 1"
        await mariadb.query(site.connections["reports"], wrong)
        with pytest.raises(AssertionError, match="where Kingdee has"):
            await transfers.assert_copied(site, 250)
