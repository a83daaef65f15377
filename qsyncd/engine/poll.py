"""Reading what has changed in a source."""

import asyncio
import math
import time
from collections.abc import AsyncIterator

import structlog

from qsyncd import clock
from qsyncd.connectors.sources import Page, Position, QuietSource, Record, Source
from qsyncd.engine.intake import Intake
from qsyncd.engine.strategy import Strategy
from qsyncd.store import Store

log = structlog.get_logger()

RECENT = 45 * 86400
MOST_RECENT = 5000
MOST_AT_ONCE = 600


class Poll:
    def __init__(self, strategy: Strategy, source: Source, intake: Intake, store: Store) -> None:
        self._strategy = strategy
        self._source = source
        self._intake = intake
        self._store = store
        self._changed = 0

    async def run(self) -> None:
        strategy, began, stored_before = self._strategy, time.time(), clock.steady()
        progress = await self._store.strategies.progress(strategy.name)
        self._changed = 0
        position = Position(progress.watermark or strategy.profile.start, progress.cursor, strategy.profile.start)
        if progress.watermark is None and strategy.posts:
            async for page in self._source.read_before(strategy.profile.start):
                await self._receive(page)
        await self._receive_all(self._source.read(position))
        if isinstance(self._source, QuietSource):
            await self._read_again(self._source, stored_before)
        await self._store.strategies.note_poll(strategy.name, began, empty=not self._changed)
        log.info("polled", new_or_changed=self._changed, seconds=round(clock.steady() - stored_before, 2))

    async def _receive_all(self, pages: AsyncIterator[Page]) -> None:
        """Pages are stored in their order while the next are read. Those that come meanwhile share a transaction."""
        storing = asyncio.create_task(asyncio.sleep(0))
        records: list[Record] = []
        try:
            async for page in pages:
                records += page.records
                if storing.done() or page.position or len(records) >= MOST_AT_ONCE:
                    await storing
                    storing, records = asyncio.create_task(self._receive(Page(records, page.position))), []
        except BaseException:
            # Its own failure must not take the place of a cancellation.
            await asyncio.gather(storing, return_exceptions=True)
            raise
        await storing
        await self._receive(Page(records))

    async def _receive(self, page: Page) -> None:
        position = (page.position.watermark, page.position.cursor) if page.position else None
        self._changed += await self._intake.take_in(page.records, math.inf, position=position)

    async def _read_again(self, source: QuietSource, before: float) -> None:
        """Notice the changes that move no date: a submit, an un-audit, a deletion."""
        inbox, name = self._store.inbox, self._strategy.name
        asked = 0
        absent: list[str] = []
        async for keys in inbox.watched(name, since=before - RECENT, before=before, most=MOST_RECENT):
            records = await source.reread(keys)
            await self._receive(Page(records))
            asked += len(keys)
            absent += sorted(set(keys) - {record.key for record in records})
        self._changed += await self._intake.note_absence(absent, asked)
