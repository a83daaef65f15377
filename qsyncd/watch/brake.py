"""Pausing a strategy whose documents keep failing."""

from qsyncd.language import phrase
from qsyncd.service import Service
from qsyncd.store.signs import Signs

ACTOR = "qsyncd"
WINDOW = 100
"""A failure rate is that of about this many of the latest documents."""


async def pause_the_failing(service: Service) -> None:
    for name, limits in service.config.thresholds.items():
        if limits.pause_failure_rate and name in service.running and not service.store.pauses.of(name):
            failed, total = Signs(service.store.database).failures(name, WINDOW)
            if total >= limits.min_documents and failed / total >= limits.pause_failure_rate:
                await service.pause(name, ACTOR, phrase(t"{failed} of the last {total} documents failed."))
