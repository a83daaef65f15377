"""The daemon's life: start, reload, stop."""

import asyncio
import gc
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, closing
from functools import partial

import structlog

from qsyncd import clock, control, operations, systemd
from qsyncd.config.loader import Config, load_config
from qsyncd.engine.timetable import Timetable
from qsyncd.engine.trouble import explain
from qsyncd.errors import ConfigError, QsyncError
from qsyncd.lifecycle import PATIENCE, Signals, stop
from qsyncd.service import Service, open_service
from qsyncd.store.directory import Busy
from qsyncd.watch import Watch
from qsyncd.web.server import WebServer

log = structlog.get_logger()


async def run(config: Config, signals: Signals, on_ready: Callable[[WebServer], None] | None = None) -> None:
    async with _sole_service(config) as service, WebServer(service) as web, AsyncExitStack() as stack:
        await web.listen(config.listen)
        service.timetable = stack.enter_context(closing(Timetable()))
        await service.apply(config, config.strategies)
        await stack.enter_async_context(control.serve(config.state_dir, partial(operations.perform, service)))
        stack.callback(asyncio.create_task(systemd.feed_watchdog()).cancel)
        watch = await stack.enter_async_context(Watch(service))
        reloads = asyncio.create_task(_keep_reloading(service, web, watch, signals))
        # What start-up has built lives for ever, so the collector need not walk it again.
        gc.freeze()
        log.info("started", strategies=len(config.strategies), health=web.health_url)
        systemd.notify("READY=1", "STATUS=Running")
        if on_ready:
            on_ready(web)
        try:
            await signals.stop.wait()
        finally:
            reloads.cancel()
        systemd.notify("STOPPING=1")
        await stop(service, signals)
    log.info("stopped")


@asynccontextmanager
async def _sole_service(config: Config) -> AsyncIterator[Service]:
    """Wait for a short command to let go of the state, but not for a daemon."""
    deadline = clock.steady() + PATIENCE
    async with AsyncExitStack() as stack:
        while True:
            try:
                service = await stack.enter_async_context(open_service(config))
                break
            except Busy:
                if clock.steady() > deadline or await control.call(config.state_dir, "ping", {}):
                    raise
                await asyncio.sleep(0.05)
        yield service


async def _keep_reloading(service: Service, web: WebServer, watch: Watch, signals: Signals) -> None:
    while True:
        await signals.reload.wait()
        signals.reload.clear()
        systemd.notify_reloading()
        try:
            await _reload(service, web)
        except Exception as error:
            service.reload_error = explain(error)
            trace = None if isinstance(error, QsyncError) else error
            log.error("reload refused", reason=service.reload_error, running="the previous config", exc_info=trace)
            systemd.notify("READY=1", f"STATUS=Running the previous config: {service.reload_error}")
        else:
            service.reload_error = None
            log.info("reloaded", strategies=len(service.running))
            systemd.notify("READY=1", "STATUS=Running")
        watch.reconfigure()


async def _reload(service: Service, web: WebServer) -> None:
    old = service.config
    config = await asyncio.to_thread(load_config, old.path)
    if config.state_dir != old.state_dir:
        raise ConfigError(f"{old.path}: state_dir: cannot change while qsyncd runs; stop it and move the folder")
    await web.listen(config.listen)
    try:
        await service.apply(config, config.strategies)
    except QsyncError:
        await web.listen(old.listen)
        raise
