"""Trying the alert channels."""

import asyncio

from qsyncd import clock
from qsyncd.alerts.digest import Digest
from qsyncd.alerts.failure import Undelivered
from qsyncd.alerts.notice import Notice, Status, words
from qsyncd.alerts.sending import send
from qsyncd.codec import Json
from qsyncd.config.loader import Config, load_config
from qsyncd.errors import QsyncError
from qsyncd.language import phrase
from qsyncd.service import Service
from qsyncd.validation import suggest


def digest_for(config: Config, channel: str) -> Digest:
    return Digest(config.channels[channel], config.zone, config.console.url)


async def send_test(service: Service, names: list[str] | None = None) -> Json:
    """One message to each of these channels, or to all. A channel that did not take it has an `error`."""
    # The file as it is now, so that a change can be tried before the daemon is told to load it.
    config = await asyncio.to_thread(load_config, service.config.path)
    if not config.channels:
        raise QsyncError(f"there is no alert channel; add an [alerts.NAME] table to {config.path}")
    for name in set(names or ()) - config.channels.keys():
        raise QsyncError(f'there is no alert channel "{name}"; {suggest(name, config.channels)}')
    chosen = list(dict.fromkeys(names or config.channels))
    outcomes = await asyncio.gather(*(_try(config, name) for name in chosen))
    return {"channels": dict(zip(chosen, outcomes, strict=True))}


async def _try(config: Config, name: str) -> Json:
    title = words(phrase(t"The channel {name} works. Nothing needs to be done."))
    notice = Notice(rule="test", status=Status.TEST, subject=name, at=clock.steady(), title=title, page="/")
    error = None
    try:
        await send(digest_for(config, name), [notice])
    except Undelivered as failure:
        error = str(failure)
    return {"kind": config.channels[name].kind, "sent": error is None, "error": error}
