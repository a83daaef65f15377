"""An event loop on which waiting takes no time, so that tests can keep every default, quotas included.

The engine, the connectors, HTTP on loopback and SQLite are all real. Only time is not, and the
work of other threads is done on this one, so that a run can be repeated exactly.
"""

import asyncio
import functools
import inspect
import random
import selectors
import sqlite3
from contextlib import ExitStack, contextmanager
from datetime import datetime
from types import SimpleNamespace
from unittest import mock

import aiosqlite.core
import structlog

from qsyncd import daemon
from qsyncd.config.loader import load_config
from qsyncd.engine.transform import Transform
from qsyncd.lifecycle import Signals
from qsyncd.sandbox import CHINA, Sandbox
from tests.support.site import Site

EPOCH = datetime(2026, 3, 2, 10, 0, 7, tzinfo=CHINA).timestamp()
LONGEST_RUN = 400 * 86400


class VirtualLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        self.elapsed = 0.0
        self.host_clock_error = 0.0
        self.state_fault = None
        """A function that may raise in place of a statement on the state database."""
        loop = self

        class Selector(selectors.DefaultSelector):
            def select(self, timeout=None):
                # Code takes time. If it took none, a wait of a rounding error would never end.
                loop.elapsed += 1e-6
                if (events := super().select(0)) or timeout == 0:
                    return events
                # On a busy machine, the kernel can be a moment late with loopback traffic.
                if (timeout is None or timeout > 20) and (events := super().select(0.001)):
                    return events
                assert timeout is not None, "everything waits, and nothing will happen"
                assert loop.elapsed < LONGEST_RUN, "it never ends"
                loop.elapsed += timeout
                return []

        super().__init__(Selector())

    def time(self):
        return self.elapsed

    def true_time(self):
        return EPOCH + self.elapsed

    def host_time(self):
        return self.true_time() + self.host_clock_error

    def run_in_executor(self, executor, function, *arguments):
        return self.inline(self.create_future(), functools.partial(function, *arguments))

    def inline(self, future, function):
        try:
            outcome = functools.partial(aiosqlite.core.set_result, future, function())
        except Exception as error:
            outcome = functools.partial(aiosqlite.core.set_exception, future, error)
        if future:
            self.call_soon(outcome)
        return future


@contextmanager
def _virtual(loop):
    class Queue:
        def put_nowait(self, job):
            future, function = job

            def run():
                if loop.state_fault and isinstance(function, functools.partial):
                    loop.state_fault(function.func.__name__, function.args)
                return function()

            loop.inline(future, run)

    class Datetime(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.fromtimestamp(loop.host_time(), tz)

    with ExitStack() as patches:
        for target, replacement in {
            "time.time": loop.host_time,
            "apscheduler.schedulers.base.datetime": Datetime,
            "aiosqlite.core.SimpleQueue": Queue,
            "aiosqlite.core.Thread": lambda **_: SimpleNamespace(start=lambda: None),
            # The process never really dies here, so commits need not reach the disk.
            "sqlite3.connect": functools.partial(sqlite3.connect, factory=Unsynced),
            "gc.freeze": lambda: None,
            "qsyncd.config.strategies.Transform": _compiled_once,
        }.items():
            patches.enter_context(mock.patch(target, replacement))
        yield


_transforms = {}


def _compiled_once(*arguments):
    """Compiling the same recipes at every restart would be half of a simulation's time."""
    if (key := repr(arguments)) not in _transforms:
        _transforms[key] = Transform(*arguments)
    return _transforms[key]


def full_disk(statement, _):
    """A `state_fault`."""
    if statement == "commit":
        error = sqlite3.OperationalError("database or disk is full")
        error.sqlite_errorname = "SQLITE_FULL"
        raise error


class Unsynced(sqlite3.Connection):
    def __init__(self, *arguments, **keywords):
        super().__init__(*arguments, **keywords)
        self.execute("PRAGMA synchronous = OFF")

    def executescript(self, script):
        return super().executescript(script.replace("synchronous = FULL", "synchronous = OFF"))


class Daemon:
    def __init__(self, site):
        site.save()
        self.signals = Signals()
        self.task = asyncio.create_task(daemon.run(load_config(site.path), self.signals))

    async def stop(self):
        self.signals.stop.set()
        await self.task

    async def kill(self):
        """Nothing that it does from now on reaches the state."""

        def dead(statement, _):
            if statement not in ("close", "rollback"):
                raise sqlite3.OperationalError("killed")

        loop = asyncio.get_running_loop()
        loop.state_fault = dead
        self.task.cancel()
        await asyncio.gather(self.task, return_exceptions=True)
        loop.state_fault = None


class VirtualSite(Site):
    log = ()
    """Every log entry so far."""

    async def daemon(self):
        self.running = Daemon(self)
        await asyncio.sleep(0.01)
        return self.running


def run_virtually(scenario, folder, seed=0):
    """Run `scenario(site)`, with the vendors' real quotas and all of qsyncd's defaults."""

    async def main(log):
        loop = asyncio.get_running_loop()
        async with Sandbox(seed=seed, clock=loop.true_time) as box:
            site = VirtualSite(box, folder, hurried=False, seed=seed)
            site.log = log
            try:
                return await scenario(site)
            finally:
                if (running := getattr(site, "running", None)) and not running.task.done():
                    await running.kill()

    random.seed(seed)
    context = [structlog.contextvars.merge_contextvars]
    with (
        asyncio.Runner(loop_factory=VirtualLoop) as runner,
        _virtual(runner.get_loop()),
        structlog.testing.capture_logs(context) as log,
    ):
        result = runner.run(main(log))
    surprises = [entry["exc_info"] for entry in log if entry.get("exc_info") and str(entry["exc_info"]) != "killed"]
    if surprises:
        raise AssertionError("an unexpected error was logged") from surprises[0]
    return result


def virtual(test):
    """Turns `async def test(site, …)` into a test on virtual time."""

    @functools.wraps(test)
    def run(tmp_path, **arguments):
        run_virtually(functools.partial(test, **arguments), tmp_path)

    signature = inspect.signature(test)
    site, *others = signature.parameters.values()
    del run.__wrapped__
    run.__signature__ = signature.replace(parameters=[site.replace(name="tmp_path"), *others])
    return run
