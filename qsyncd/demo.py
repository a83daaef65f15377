"""The real daemon, with all five recipes, against the simulated vendors."""

import asyncio
from base64 import b64encode
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import tomli_w

from qsyncd import daemon, standalone
from qsyncd.codec import Json
from qsyncd.config.loader import load_config
from qsyncd.lifecycle import Signals
from qsyncd.operations.sheet_writer import Table, as_csv
from qsyncd.sandbox import Sandbox
from qsyncd.sandbox.retailer import Retailer

DAYS = 7
STRATEGIES: dict[str, Json] = {
    "other_outbound": {
        "recipe": "jushuitan-other-outbound-to-kingdee",
        "source": "jushuitan",
        "target": "kingdee",
    },
    "purchase_returns": {
        "recipe": "jushuitan-purchase-return-to-kingdee",
        "source": "jushuitan",
        "target": "kingdee",
        "options": {"prices_include_tax": True},
    },
    "other_inbound": {
        "recipe": "wangdiantong-other-inbound-to-kingdee",
        "source": "wangdiantong",
        "target": "kingdee",
    },
    "sales_returns": {
        "recipe": "kingdee-sales-return-to-jushuitan",
        "source": "kingdee",
        "target": "jushuitan",
    },
    "transfers": {"recipe": "kingdee-transfer-out-to-sql", "source": "kingdee", "target": "reports"},
}


async def sync_once() -> Json:
    async with _site() as (config, _):
        return await standalone.perform(config, "sync", {"names": []})


async def run(announce: Callable[[Path, str], None]) -> None:
    signals = Signals()
    async with _site() as (config, retailer):
        trading = asyncio.create_task(retailer.trade(every=3.0))
        try:
            await daemon.run(load_config(config), signals, lambda web: announce(config, web.health_url))
        finally:
            trading.cancel()


@asynccontextmanager
async def _site() -> AsyncIterator[tuple[Path, Retailer]]:
    async with Sandbox() as box:
        with TemporaryDirectory(prefix="qsyncd-demo-") as folder:
            retailer = Retailer(box)
            retailer.history(days=DAYS)
            # Real quotas and settle times would make a slow show.
            box.unthrottle()
            pace = {"requests_per_second": 50, "requests_per_minute": 3000, "settle": 1}
            connections = {name: table | pace for name, table in box.connections().items()}
            schedule = {
                "start": (datetime.now(UTC) - timedelta(days=DAYS + 1)).replace(microsecond=0),
                "poll": "*/5 * * * * *",
            }
            content = {
                "listen": "127.0.0.1:0",
                "retry": {"first_delay": 1},
                "connections": connections | {"reports": {"kind": "sqlite", "path": "reports.db"}},
                "strategies": {name: table | schedule for name, table in STRATEGIES.items()},
            }
            config = Path(folder, "config.toml")
            await asyncio.to_thread(config.write_text, tomli_w.dumps(content), "utf-8")
            for table, rows in retailer.mappings().items():
                upload = {"table": table, "file_name": f"{table}.csv", "actor": "demo"}
                await standalone.perform(
                    config,
                    "mappings.import",
                    upload | {"content": b64encode(as_csv(Table(list(rows[0]), rows))).decode()},
                )
            yield config, retailer
