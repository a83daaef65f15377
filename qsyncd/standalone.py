"""Running one operation in this process, when no daemon is there to take it."""

import asyncio
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from qsyncd import clock, control, operations
from qsyncd.codec import Json
from qsyncd.config.loader import load_config
from qsyncd.lifecycle import PATIENCE, Signals, stop
from qsyncd.service import Service, open_service
from qsyncd.store.directory import Busy

CALL_VENDORS = ("check", "preview", "backfill", "reconcile", "stock")


async def perform(path: Path, operation: str, arguments: Json) -> Json:
    delivers = operation in ("sync", "backfill") and not arguments.get("dry_run")
    config = load_config(path, secrets=delivers)
    deadline = clock.steady() + PATIENCE
    while True:
        try:
            async with open_service(config) as service:
                if delivers:
                    return await _deliver(service, operation, arguments)
                # Others need not wait for a command that calls the vendors.
                serving = control.serve(config.state_dir, partial(operations.perform, service))
                async with serving if operation in CALL_VENDORS else nullcontext():
                    return await operations.perform(service, operation, arguments)
        except Busy:
            # The holder is a short command, or a daemon that is just starting or stopping.
            if (result := await control.call(config.state_dir, operation, arguments)) is not None:
                return result
            if clock.steady() > deadline:
                raise
            await asyncio.sleep(0.05)


async def _deliver(service: Service, operation: str, arguments: Json) -> Json:
    from qsyncd.watch import during_sync

    config, signals = service.config, Signals()
    await service.apply(config, config.to_sync(arguments["names"] if operation == "sync" else [arguments["strategy"]]))

    async def stop_on_signal() -> None:
        await signals.stop.wait()
        await stop(service, signals)

    async with control.serve(config.state_dir, partial(operations.perform, service)):
        stopping = asyncio.create_task(stop_on_signal())
        try:
            async with during_sync(service):
                return await operations.perform(service, operation, arguments)
        finally:
            if signals.stop.is_set():
                await stopping
            stopping.cancel()
