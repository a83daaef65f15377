"""The real daemon, with all five recipes, against the simulated vendors."""

import asyncio
import logging
import sys
from base64 import b64encode
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from secrets import token_urlsafe
from tempfile import TemporaryDirectory

import structlog
import tomli_w

from qsyncd import daemon, operations, standalone
from qsyncd.codec import Json
from qsyncd.config.loader import load_config
from qsyncd.lifecycle import Signals
from qsyncd.operations.sheet_writer import Table, as_csv
from qsyncd.sandbox import Sandbox
from qsyncd.sandbox.retailer import Retailer
from qsyncd.sandbox.retailer.mishaps import Mishaps
from qsyncd.store.demo_week import spread_tallies
from qsyncd.web.server import WebServer

DAYS = 7
USER = "demo"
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
    async with _site() as (config, _, _):
        return await standalone.perform(config, "sync", {"names": []})


async def run(announce: Callable[[Path, str, str], None]) -> None:
    """`announce` is given the config, the address of the health check, and a link that signs in to the console."""
    signals, ready = Signals(), asyncio.Future[WebServer]()
    if sys.stderr.isatty():
        # A line for each poll would scroll the link away.
        structlog.configure(wrapper_class=structlog.make_filtering_bound_logger(logging.ERROR))
    async with _site() as (config, box, retailer):
        mishaps = Mishaps(box)
        await _import(config, mishaps.mappings())
        await standalone.perform(config, "users.add", {"name": USER, "password": token_urlsafe(), "actor": USER})

        async def show() -> None:
            web = await ready
            announce(config, web.health_url, web.invite(USER))
            await mishaps.edit_once_posted()
            await operations.perform(web.service, "sync", {"names": []})
            await spread_tallies(web.service.store.database)
            await retailer.trade(every=3.0)

        showing = asyncio.create_task(show())
        try:
            await daemon.run(load_config(config), signals, ready.set_result)
        finally:
            showing.cancel()


@asynccontextmanager
async def _site() -> AsyncIterator[tuple[Path, Sandbox, Retailer]]:
    async with Sandbox() as box:
        with TemporaryDirectory(prefix="qsyncd-demo-") as folder:
            retailer = Retailer(box)
            retailer.history(days=DAYS)
            # Real quotas and settle times would make a slow show.
            box.unthrottle()
            pace = {"requests_per_second": 50, "requests_per_minute": 3000, "settle": 1}
            connections = {name: table | pace for name, table in box.connections().items()}
            schedule = {
                "start": (datetime.now(UTC) - timedelta(days=DAYS + 2)).replace(microsecond=0),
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
            await _import(config, retailer.mappings())
            yield config, box, retailer


async def _import(config: Path, tables: dict[str, list[dict[str, str]]]) -> None:
    for table, rows in tables.items():
        content = b64encode(as_csv(Table(list(rows[0]), rows))).decode()
        upload = {"table": table, "file_name": f"{table}.csv", "content": content, "actor": USER}
        await standalone.perform(config, "mappings.import", upload)
