"""Running the scripts in benchmarks/peers."""

import sys
from pathlib import Path

from benchmarks.support.runs import Run, Usage
from tests.support.site import Site

PEERS = Path(__file__).parents[1] / "peers"
DLT_VENV = Path(sys.prefix, "dlt")


async def peer(site: Site, script: str, python: Path | str = sys.executable) -> Usage:
    site.save()
    return await Run(python, PEERS / script, folder=site.folder).finish()


async def dlt_python(site: Site) -> Path:
    """That of dlt's own venv, which is made when it is first needed."""
    python, installed, wanted = DLT_VENV / "bin" / "python", DLT_VENV / "installed", PEERS / "requirements.txt"
    if not installed.exists() or installed.read_bytes() != wanted.read_bytes():
        print(f"Installing dlt into {DLT_VENV} ...", file=sys.stderr)
        await Run(sys.executable, "-m", "venv", "--clear", DLT_VENV, folder=site.folder).finish()
        await Run(python, "-m", "pip", "install", "--requirement", wanted, folder=site.folder).finish()
        wanted.copy(installed)
    return python
