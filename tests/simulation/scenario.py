"""One seeded run: a busy shop, failing vendors and a daemon that keeps dying. Then calm, and an audit."""

import asyncio
import random
import shutil

from qsyncd.demo import STRATEGIES
from qsyncd.sandbox import faults
from tests.simulation.audit import audit
from tests.simulation.people import Clerk
from tests.support import truth
from tests.support.virtual import full_disk

STORM = 30 * 60
# Defaults. A write may take almost as long as `settle` to land.
SETTLE = {"kingdee": 180, "jushuitan": 120, "wangdiantong": 120}
TIMEOUT = {"kingdee": 120, "jushuitan": 30, "wangdiantong": 60}


class Scenario:
    def __init__(self, site, seed):
        self.site, self.rng = site, random.Random(seed)
        self.loop = asyncio.get_running_loop()
        self.names = self.rng.sample(list(STRATEGIES), self.rng.choice((1, 1, 2)))
        self.clerks = [Clerk(site, name, self.rng) for name in self.names]
        self.failure_rate = self.rng.choice((0, 0.05, 0.2, 0.2))
        self.kill_rate = self.rng.choice((0, 0.05, 0.15))
        self.split = self.rng.random() < 0.25
        self.forgotten = set()
        """Numbers of the documents that were there when the state was lost."""
        self.doomed = asyncio.Event()
        self.undoing = []

    async def run(self):
        await self._set_up()
        await self.site.daemon()
        events = [self._add] * 8 + [self._change] * 6 + [self._confirm] * 2
        events += [self._outage, self._restart, self._reload, self._lock, self._drop_line, self._step_clock]
        events += [self._fill_disk, self._hide_bills, self._map_everything]
        # Not in every run, since it excuses some of what the audit would find.
        events += [self._back_up, self._lose_state] * (self.rng.random() < 0.4)
        while self.loop.time() < STORM:
            try:
                await asyncio.wait_for(self.doomed.wait(), self.rng.expovariate(1 / 45))
                await self._restart(kill=True)
            except TimeoutError:
                await self.rng.choice(events)()
        await self._calm()
        await audit(self)

    async def _set_up(self):
        site, rng = self.site, self.rng
        site.box.randomize(rng)
        site.connections["wangdiantong"] |= site.box.connections(rng.choice(("qimen", "direct")))["wangdiantong"]
        site.connections["wangdiantong"]["batch_size"] = rng.choice((3, 100))
        site.connections["kingdee"] |= {"auth": rng.choice(("headers", "login")), "batch_size": rng.choice((3, 20))}
        site.start = site.ago(days=rng.choice((2, 9, 35))).replace(tzinfo=None, microsecond=0)
        for clerk in self.clerks:
            for _ in range(rng.randrange(8)):
                clerk.add(site.ago(hours=rng.uniform(0.1, 47)), draft=rng.random() < 0.2)
            if rng.random() < 0.1:
                moment = site.ago(hours=5)
                for _ in range(rng.randrange(55, 110)):
                    clerk.add(moment)
        keys = {"poll": rng.choice(("*/3 * * * *", "3-59/7 * * * *")), "drain": rng.choice(("", "", "1-59/4 * * * *"))}
        await site.use(*self.names, mapped=False, on_bad_line="split" if self.split else "hold", **keys)
        await self._map(skip=rng.choice((0, 0, 4)))
        for name, simulator in zip(SETTLE, site.box.simulators, strict=True):
            simulator.latency = rng.choice((0, 0.2, 3))
            simulator.intercept = lambda call, name=name: self._intercept(name, call)

    async def _map(self, skip=0):
        tables = self.site.retailer.mappings()
        unmapped = self.rng.sample(sorted(truth.MATERIAL), skip)
        await self.site.map_all(tables | {"items": [row for row in tables["items"] if row["code"] not in unmapped]})

    def _intercept(self, vendor, call):
        rng = self.rng
        if not call.is_write and rng.random() < 0.05:
            rng.choice(self.clerks).change("remark")
        if call.is_write and rng.random() < 0.1:
            rng.choice(self.clerks).change()
        if call.is_write and rng.random() < self.kill_rate:
            self.doomed.set()
            return faults.Hang(rng.choice((0.01, rng.uniform(0, SETTLE[vendor] - 10))))
        if rng.random() >= self.failure_rate:
            return None
        late = rng.uniform(0, SETTLE[vendor] - 10)
        return rng.choice(
            [
                faults.HttpStatus(rng.choice((500, 502, 503))),
                faults.ReplyLost(),
                faults.ReplyGarbled(),
                faults.LandsLate(late),
                # Within `settle` of being sent, since the daemon may be killed at once.
                faults.Hang(max(TIMEOUT[vendor] + 5, late)),
                faults.Throttled(per_minute=rng.random() < 0.5),
                faults.InternalError(executed=rng.random() < 0.5),
                faults.LoginExpired(executed=rng.random() < 0.2),
            ]
        )

    def _for_a_while(self, seconds, undo):
        self.undoing.append(undo)
        self.loop.call_later(self.rng.uniform(10, seconds), undo)

    def _set_for_a_while(self, seconds, owner, name, value, usual):
        setattr(owner, name, value)
        self._for_a_while(seconds, lambda: setattr(owner, name, usual))

    async def _add(self):
        clerk = self.rng.choice(self.clerks)
        for _ in range(self.rng.choice((1, 1, 2, 5))):
            clerk.add(draft=self.rng.random() < 0.15, late=self.rng.random() < 0.2)

    async def _change(self):
        self.rng.choice(self.clerks).change()

    async def _confirm(self):
        self.rng.choice(self.clerks).confirm()

    async def _map_everything(self):
        # The control socket and an import both need the disk.
        if not self.loop.state_fault:
            await self._map()

    async def _outage(self):
        self._set_for_a_while(900, self.rng.choice(self.site.box.simulators), "down", True, False)

    async def _hide_bills(self):
        # Only a source may go blank: a target that hides our own writes breaks what the promise assumes.
        if all(clerk.form for clerk in self.clerks):
            self._set_for_a_while(900, self.site.kingdee.behaviour, "no_data_permission", True, False)

    async def _step_clock(self):
        self._set_for_a_while(600, self.loop, "host_clock_error", self.rng.choice((-86400, -240, 240, 3600)), 0)

    async def _fill_disk(self):
        self._set_for_a_while(300, self.loop, "state_fault", full_disk, None)

    async def _lock(self):
        kingdee = self.site.kingdee
        for form in truth.FORMS.values():
            for bill in kingdee.bills(form):
                if bill["status"] != "C":
                    kingdee.lock(form, bill["id"])
                    self._for_a_while(400, lambda form=form, bill=bill: self._unlock(form, bill["id"]))

    def _unlock(self, form, bill):
        if any(one["id"] == bill for one in self.site.kingdee.bills(form)):
            self.site.kingdee.unlock(form, bill)

    async def _drop_line(self):
        self.site.kingdee.behaviour.drop_line_in_next_saves = 1

    async def _reload(self):
        self.site.connections["kingdee"]["concurrency"] = self.rng.randint(1, 4)
        self.site.connections["jushuitan"]["batch_size"] = self.rng.choice((2, 50))
        self.site.save()
        self.site.running.signals.reload.set()

    async def _restart(self, kill=None, meanwhile=None):
        daemon = self.site.running
        await (daemon.kill() if kill or self.rng.random() < 0.5 else daemon.stop())
        self.doomed.clear()
        self.loop.state_fault = None
        if meanwhile:
            await meanwhile()
        await asyncio.sleep(self.rng.choice((0.1, 0.1, 30)))
        await self.site.daemon()

    async def _back_up(self):
        async def copy():
            shutil.rmtree(self.site.folder / "backup", ignore_errors=True)
            shutil.copytree(self.site.folder / "state", self.site.folder / "backup")

        await self._restart(meanwhile=copy)

    async def _lose_state(self):
        async def lose():
            self.forgotten.update(number for clerk in self.clerks for number in clerk.versions)
            shutil.rmtree(self.site.folder / "state")
            if (self.site.folder / "backup").exists():
                shutil.copytree(self.site.folder / "backup", self.site.folder / "state")
            else:
                await self._map()

        await self._restart(meanwhile=lose)

    async def _calm(self):
        """The faults stop, and the daemon is left to itself."""
        for undo in self.undoing:
            undo()
        for simulator in self.site.box.simulators:
            simulator.intercept = None
        if self.doomed.is_set():
            await self._restart(kill=True)
        await self._map()
        await asyncio.sleep(20 * 60)
        for _ in range(12):
            if not {"pending", "sending"} & (await self.site.counts()).keys():
                break
            await asyncio.sleep(10 * 60)
        self.left_by_daemon = await self.site.counts()
        await self.site.running.stop()
        # Conflicts are checked ever more rarely. A sync checks them now.
        await self.site.sync()
