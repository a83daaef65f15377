"""A customer's installation: its config, its state, and the vendors that it talks to."""

import copy
import signal
import sqlite3
from base64 import b64encode
from contextlib import closing
from datetime import timedelta

import tomli_w

from qsyncd import control, standalone
from qsyncd.demo import STRATEGIES
from qsyncd.operations.sheet_writer import Table, as_csv
from qsyncd.sandbox.retailer import Retailer
from tests.support.processes import Process

EVERY_SECOND = "* * * * * *"
NEVER_SOON = "0 0 29 2 *"
HURRIED = {"requests_per_second": 1000, "requests_per_minute": 60_000, "settle": 0.1}


class Site:
    """`hurried` lifts the quotas and shortens the waits. Without it, every default applies."""

    def __init__(self, box, folder, *, hurried=True, seed=0):
        self.box, self.folder, self.path = box, folder, folder / "config.toml"
        self.kingdee, self.jushuitan, self.wangdiantong = box.kingdee, box.jushuitan, box.wangdiantong
        self.retailer = Retailer(box, seed)
        self.start = self.ago(days=41).replace(tzinfo=None, microsecond=0)
        self.connections = {name: table | (HURRIED if hurried else {}) for name, table in box.connections().items()}
        self.connections["reports"] = {"kind": "sqlite", "path": "reports.db"}
        self.strategies = {}
        self.retry = {"first_delay": 0.02, "max_attempts": 4} if hurried else {}
        self.config = {"listen": "127.0.0.1:0", "retry": self.retry}
        self.config |= {"connections": self.connections, "strategies": self.strategies}
        self._processes = []
        if hurried:
            box.unthrottle()

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        for process in self._processes:
            await process.stop(signal.SIGKILL)

    def ago(self, **span):
        return self.kingdee.moment() - timedelta(**span)

    async def use(self, *names, mapped=True, **keys):
        """Configure these strategies, or all five, with `keys` in each."""
        for name in names or STRATEGIES:
            self.strategies[name] = copy.deepcopy(STRATEGIES[name] | {"start": self.start} | keys)
        self.save()
        if mapped:
            await self.map_all(self.retailer.mappings())

    def save(self):
        self.path.write_text(tomli_w.dumps(self.config), "utf-8")

    # In this process

    async def perform(self, operation, **arguments):
        """As the CLI does it: through the daemon if there is one."""
        result = await control.call(self.folder / "state", operation, arguments)
        return result or await standalone.perform(self.path, operation, arguments)

    async def map(self, table, *rows):
        content = b64encode(as_csv(Table(list(rows[0]), rows))).decode()
        return await self.perform("mappings.import", table=table, file_name="a.csv", content=content, actor="t")

    async def map_all(self, tables):
        for table, rows in tables.items():
            await self.map(table, *rows)

    async def sync(self):
        """The counts that are not zero, over all strategies. Fails if a strategy could not finish."""
        self.save()
        report = await self.perform("sync", names=[])
        errors = [one["error"] for one in report["strategies"].values() if one["error"]]
        assert not errors, errors
        return totals(report)

    async def counts(self):
        return totals(await self.perform("status"))

    async def document(self, number):
        [document] = (await self.perform("documents.show", number=str(number), strategies=[]))["documents"]
        return document

    async def decide(self, decision, number, note="", **more):
        numbers = [str(number)] if number else []
        return await self.perform("documents.decide", decision=decision, actor="t", note=note, numbers=numbers, **more)

    def period(self, first, last=0):
        """From so many days ago, to so many."""
        return {"first": str(self.ago(days=first).date()), "last": str(self.ago(days=last).date())}

    async def reconcile(self, first=45, last=0):
        self.save()
        return await self.perform("reconcile", names=[], actor="t", **self.period(first, last))

    async def differences(self, first=45, last=0):
        return sorted((one["kind"], one["number"]) for one in (await self.reconcile(first, last))["differences"])

    async def backfill(self, strategy, first, last=0, **more):
        self.save()
        return await self.perform("backfill", strategy=strategy, actor="t", **self.period(first, last), **more)

    # As processes

    async def spawn(self, *arguments, env=None):
        process = await Process.start("--config", self.path, *arguments, cwd=self.folder.parent, env=env)
        self._processes.append(process)
        return process

    async def cli(self, *arguments, env=None):
        return await (await self.spawn(*arguments, env=env)).finish()

    async def daemon(self, env=None):
        self.save()
        return await (await self.spawn("run", env=env)).ready()

    # The targets

    def writes(self):
        return [call for simulator in self.box.simulators for call in simulator.calls if call.is_write]

    def execute(self, sql):
        with closing(sqlite3.connect(self.folder / "reports.db")) as link:
            link.executescript(sql)

    def table(self, name):
        with closing(sqlite3.connect(self.folder / "reports.db")) as link:
            link.row_factory = sqlite3.Row
            exists = link.execute("SELECT 1 FROM sqlite_schema WHERE name = ?", [name]).fetchone()
            return [dict(row) for row in link.execute(f"SELECT * FROM {name} ORDER BY id")] if exists else []


def totals(report):
    counts = {}
    for strategy in report["strategies"].values():
        for state, count in strategy["counts"].items():
            counts[state] = counts.get(state, 0) + count
    return {state: count for state, count in counts.items() if count}
