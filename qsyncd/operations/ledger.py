"""Saying what becomes of a ledger when its strategy is pointed at another account or number pattern."""

import asyncio

from qsyncd.codec import Json
from qsyncd.config.loader import load_config
from qsyncd.errors import QsyncError
from qsyncd.service import Service


async def decide(service: Service, strategy: str, keep: bool) -> Json:
    # A daemon has refused the new file and still runs the old one, so the file is read again.
    config = await asyncio.to_thread(load_config, service.config.path, secrets=False)
    [name] = config.choose([strategy])
    if changes := await service.store.strategies.decide(config.strategies[name].profile, keep=keep):
        return {"changes": changes}
    raise QsyncError(f"{name} has the accounts and number pattern that its ledger is about; there is nothing to decide")
