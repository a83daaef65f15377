"""Reading a source into the outbox."""

import hashlib
import time
from collections.abc import Callable, Sequence
from itertools import batched

import structlog

from qsyncd import clock, codec
from qsyncd.connectors.base import Page, Position, QuietSource, Record, Source
from qsyncd.documents import Standing
from qsyncd.engine.expressions import Failure
from qsyncd.engine.strategy import Strategy
from qsyncd.store import Store
from qsyncd.store.inbox import Arrival, Known
from qsyncd.store.outbox import Book

log = structlog.get_logger()

RECENT = 45 * 86400
MOST_RECENT = 5000
# More documents than this, and more than this share, do not get deleted between two polls.
FEW_DELETIONS = 10
FEW_DELETIONS_SHARE = 0.25


class Poll:
    def __init__(
        self, strategy: Strategy, source: Source, store: Store, *, posts: bool, on_arrival: Callable[[], None]
    ) -> None:
        """`posts` says that the target is a system of record, to which qsyncd's own documents must not echo."""
        self._strategy = strategy
        self._source = source
        self._store = store
        self._posts = posts
        self._on_arrival = on_arrival
        self._changed = 0

    async def run(self) -> None:
        strategy, began, stored_before = self._strategy, time.time(), clock.steady()
        progress = await self._store.strategies.progress(strategy.name)
        self._changed = 0
        position = Position(progress.watermark or strategy.profile.start, progress.cursor, strategy.profile.start)
        if progress.watermark is None and self._posts:
            async for page in self._source.read_before(strategy.profile.start):
                await self._receive(page)
        async for page in self._source.read(position):
            await self._receive(page)
        if isinstance(self._source, QuietSource):
            await self._read_again(self._source, stored_before)
        await self._store.strategies.note_poll(strategy.name, began, empty=not self._changed)
        log.info("polled", new_or_changed=self._changed, seconds=round(clock.steady() - stored_before, 2))

    async def _receive(self, page: Page) -> None:
        records = {record.key: record for record in page.records}
        known = await self._store.inbox.known(self._strategy.name, records) if records else {}
        echoes = await self.echoes([record for key, record in records.items() if key not in known])
        arrivals = [
            one
            for key, record in records.items()
            if key not in echoes and (one := self.arrival(record, known.get(key)))
        ]
        position = (page.position.watermark, page.position.cursor) if page.position else None
        await self._keep(arrivals, position)

    async def _keep(self, arrivals: Sequence[Arrival], position: tuple[float, codec.Json] | None = None) -> None:
        if arrivals or position:
            await self._store.inbox.receive(self._strategy.name, arrivals, position)
        if admitted := sum(arrival.admitted for arrival in arrivals):
            self._changed += admitted
            self._on_arrival()

    async def echoes(self, records: Sequence[Record]) -> set[str]:
        """The keys of those that qsyncd itself wrote, by their mark, their number's prefix or the ledger."""
        if not self._posts or not records:
            return set()
        book, prefixes = Book(self._strategy.profile.binding.source, self._source.form), self._strategy.own_prefixes
        claims = await self._store.outbox.claims(book, [record.given_number for record in records])
        return {
            record.key
            for record in records
            if record.ours or record.given_number.startswith(prefixes) or record.given_number.lower() in claims
        }

    def arrival(self, record: Record, known: Known | None) -> Arrival | None:
        """What to store for a record, if anything."""
        try:
            verdict = self._strategy.transform.standing(record.raw)
        except Failure:
            verdict = Standing.UNCLEAR, None
        if verdict is None and known is None:
            return None
        standing, effective_at = verdict or (Standing.IDLE, None)
        effective_at = _first_effect(effective_at, known)
        admitted = bool(known and known.admitted) or self._admits(standing, effective_at)

        raw = codec.encode(record.raw)
        digest = hashlib.blake2b(raw, digest_size=16).digest()
        if known and (known.digest, known.standing, known.admitted) == (digest, standing, admitted):
            return None
        return Arrival(
            known.id if known else None,
            record.key,
            record.number,
            raw,
            digest,
            standing,
            effective_at,
            admitted,
            record.day,
        )

    def _admits(self, standing: Standing, effective_at: float | None) -> bool:
        # A voided document is admitted too: with a lost ledger, the target may hold it.
        if effective_at is None:
            return standing in (Standing.IN_EFFECT, Standing.UNCLEAR)
        return standing is not Standing.IDLE and effective_at >= self._strategy.profile.start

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
        vanished = {
            key: known
            for keys in batched(absent, 1000, strict=False)
            for key, known in (await inbox.known(name, keys)).items()
            if known.standing is not Standing.DELETED
        }
        if not vanished:
            return
        many = len(vanished) > max(FEW_DELETIONS, asked * FEW_DELETIONS_SHARE)
        believed = not many and await source.confirms_deletion(list(vanished))
        standing = Standing.DELETED if believed else Standing.HIDDEN
        await self._keep(
            [
                Arrival(
                    known.id,
                    key,
                    known.number,
                    None,
                    known.digest,
                    standing,
                    known.effective_at,
                    known.admitted,
                )
                for key, known in vanished.items()
                if known.standing is not standing
            ]
        )


def _first_effect(reported: float | None, known: Known | None) -> float | None:
    """When a document first took effect. A later edit or approval does not move it past `start`."""
    if known is None:
        return reported
    if known.effective_at is not None:
        return known.effective_at
    if reported is not None and known.standing is Standing.IDLE:
        # It was seen as a draft, so it took effect after that, whatever date it bears.
        return max(reported, known.received_at)
    return reported
