"""Pausing, resuming and prompting strategies."""

from qsyncd.codec import Json
from qsyncd.errors import QsyncError
from qsyncd.language import phrase
from qsyncd.service import Service


async def pause(service: Service, names: list[str], actor: str, note: str = "") -> Json:
    names = service.config.choose(names)
    for name in names:
        await service.pause(name, actor, note.strip())
    return {"paused": names}


async def resume(service: Service, names: list[str], actor: str) -> Json:
    names = [name for name in service.config.choose(names) if service.store.pauses.of(name)]
    for name in names:
        await service.resume(name, actor)
    return {"resumed": names}


async def run_now(service: Service, names: list[str], actor: str) -> Json:
    """Start a poll and a delivery, whatever the schedules, without waiting for them."""
    names = service.config.choose(names)
    for name in names:
        if service.store.pauses.of(name):
            raise QsyncError(phrase(t"{name} is paused; resume it first"))
    for name in names:
        service.running[name].runner.prompt()
    return {"started": names}
