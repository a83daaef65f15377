import os
import subprocess
from pathlib import Path

import pytest

from tests.support.programs import program

UNIT = Path(__file__).parents[2] / "systemd" / "qsyncd.service"


def verify(path, **env):
    command = [program("systemd-analyze", "systemd"), "verify", path]
    return subprocess.run(command, capture_output=True, text=True, check=True, env=os.environ | env)


@pytest.mark.parametrize(("installed_as", "name"), [("qsyncd", "qsyncd"), ("qsyncd@", "qsyncd@hangzhou")])
def test_the_unit_serves_one_company_or_each_of_several(tmp_path, installed_as, name):
    UNIT.copy(tmp_path / f"{installed_as}.service")
    started = tmp_path / f"{name}.service"

    # Before version 253 systemd does not know this type, and keeps Type=notify.
    complaints = [line for line in verify(started).stderr.splitlines() if "qsyncd" in line]
    assert [line for line in complaints if not line.endswith("ignoring: notify-reload")] == []

    settings = verify(started, SYSTEMD_LOG_LEVEL="debug").stdout
    assert f"--config /etc/{name}/config.toml run" in settings
    assert f"StateDirectory: {name}\n" in settings
    assert f"ReadWritePaths: -/var/backups/{name}\n" in settings
