"""Deciding what a source's records mean for the outbox, and storing that, whoever has read them."""

import asyncio
import hashlib
from collections.abc import Callable, Sequence
from itertools import batched

from qsyncd import clock, codec
from qsyncd.connectors.sources import QuietSource, Record, Source
from qsyncd.documents import Standing
from qsyncd.engine.expressions import Failure
from qsyncd.engine.strategy import Strategy
from qsyncd.errors import Blocked
from qsyncd.language import phrase
from qsyncd.store import Store
from qsyncd.store.inbox import Arrival, Known
from qsyncd.store.outbox import Book

# More documents than this, and more than this share, do not get deleted between two polls.
FEW_DELETIONS = 10
FEW_DELETIONS_SHARE = 0.25


class Intake:
    def __init__(
        self, strategy: Strategy, source: Source, store: Store, on_arrival: Callable[[], None] = lambda: None
    ) -> None:
        self._strategy = strategy
        self._source = source
        self._store = store
        self._storing = asyncio.Lock()
        self._on_arrival = on_arrival

    async def take_in(
        self,
        page: Sequence[Record],
        read_at: float,
        *,
        history: bool = False,
        position: tuple[float, codec.Json] | None = None,
    ) -> int:
        """Store what is new or changed, and return how many of those are eligible.

        What was stored after `read_at` is newer than the page. `history` is eligible whatever `start` says.
        """
        name, inbox = self._strategy.name, self._store.inbox
        records = {record.key: record for record in page}
        async with self._storing:
            known = await inbox.known(name, records) if records else {}
            echoes = await self.echoes([record for key, record in records.items() if key not in known])
            now = clock.steady()
            newer = {key for key, one in known.items() if one.admitted and read_at < one.received_at <= now}
            arrivals = [
                one
                for key, record in records.items()
                if key not in echoes and key not in newer and (one := self.arrival(record, known.get(key), history))
            ]
            admitted = await self._keep(arrivals, position)
        if history and (unchanged := known.keys() - newer - {one.key for one in arrivals}):
            raws = {key: codec.encode(records[key].raw) for key in unchanged}
            await inbox.revisit(name, raws, look_again=not self._strategy.posts)
            self._on_arrival()
        return admitted

    async def _keep(self, arrivals: Sequence[Arrival], position: tuple[float, codec.Json] | None = None) -> int:
        if arrivals or position:
            await self._store.inbox.receive(self._strategy.name, arrivals, position)
        if admitted := sum(arrival.admitted for arrival in arrivals):
            self._on_arrival()
        return admitted

    async def echoes(self, records: Sequence[Record]) -> set[str]:
        """The keys of those that qsyncd itself wrote, by their mark, their number's prefix or the ledger."""
        if not self._strategy.posts or not records:
            return set()
        book, prefixes = Book(self._strategy.profile.binding.source, self._source.form), self._strategy.own_prefixes
        claims = await self._store.outbox.claims(book, [record.given_number for record in records])
        return {
            record.key
            for record in records
            if record.ours or record.given_number.startswith(prefixes) or record.given_number.lower() in claims
        }

    def arrival(self, record: Record, known: Known | None, history: bool = False) -> Arrival | None:
        """What to store for a record, if anything."""
        try:
            verdict = self._strategy.transform.standing(record.raw)
        except Failure:
            verdict = Standing.UNCLEAR, None
        if verdict is None and known is None:
            return None
        standing, effective_at = verdict or (Standing.IDLE, None)
        effective_at = _first_effect(effective_at, known)
        was_admitted = bool(known and known.admitted)
        from_history = history and not was_admitted and standing in (Standing.IN_EFFECT, Standing.UNCLEAR)
        admitted = was_admitted or from_history or self._admits(standing, effective_at)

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
            from_history,
        )

    def _admits(self, standing: Standing, effective_at: float | None) -> bool:
        # A voided document is admitted too: with a lost ledger, the target may hold it.
        if effective_at is None:
            return standing in (Standing.IN_EFFECT, Standing.UNCLEAR)
        return standing is not Standing.IDLE and effective_at >= self._strategy.profile.start

    async def note_absence(self, absent: Sequence[str], asked: int) -> int:
        """The source was asked for so many documents, and did not show these. Returns how many that is news of."""
        inbox, name, source = self._store.inbox, self._strategy.name, self._source
        vanished = {
            key: known
            for keys in batched(absent, 1000, strict=False)
            for key, known in (await inbox.known(name, keys)).items()
            if known.standing is not Standing.DELETED
        }
        if not vanished:
            return 0
        if (many := implausible(len(vanished), asked)) and not isinstance(source, QuietSource):
            # No poll would read them again, to take so many conflicts back.
            raise Blocked(phrase(t"the source no longer shows {len(vanished)} documents; check the permissions there"))
        believed = not many and isinstance(source, QuietSource) and await source.confirms_deletion(list(vanished))
        standing = Standing.DELETED if believed else Standing.HIDDEN
        return await self._keep(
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


def implausible(deletions: int, among: int) -> bool:
    return deletions > max(FEW_DELETIONS, among * FEW_DELETIONS_SHARE)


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
