"""Documents beside their rows in a mirror."""

from collections.abc import Sequence
from itertools import batched

from qsyncd.connectors.content import describe
from qsyncd.connectors.sources import MOST_DAYS, QuietSource, Sought, Source
from qsyncd.connectors.targets import Copy, Mirror
from qsyncd.documents import Document, Standing, summarize
from qsyncd.engine.drafts import copy_of
from qsyncd.engine.intake import implausible
from qsyncd.engine.reconciliation.report import Examined, Kind, Mismatch, Report
from qsyncd.engine.strategy import Strategy
from qsyncd.engine.verdicts import WITHDRAWN
from qsyncd.engine.walk import OnStep
from qsyncd.language import phrase
from qsyncd.period import Period
from qsyncd.store import Store


class MirrorAudit:
    batch_size = 500

    def __init__(self, strategy: Strategy, source: Source, mirror: Mirror, store: Store) -> None:
        self._strategy = strategy
        self._source = source
        self._mirror = mirror
        self._store = store
        self._seen: set[str] = set()
        self._orphans: list[Sought] = []
        mirror.expect(strategy.recipe.header, strategy.recipe.line)

    async def examine(self, documents: Sequence[Document]) -> list[Examined]:
        self._seen.update(keys := [one.key for one in documents])
        stored = {copy.key: copy for copy in await self._mirror.read(keys)}
        return [self._examine(one, stored.get(one.key)) for one in documents]

    def _examine(self, document: Document, stored: Copy | None) -> Examined:
        examined = Examined(document, accepted=bool(document.accepted))
        if stored:
            examined.actual[document.number] = self._mirror.movements(stored)
        if document.standing in WITHDRAWN:
            kind = Kind.TARGET_ONLY if document.standing is Standing.DELETED else Kind.VOIDED_AT_SOURCE
            detail: str = WITHDRAWN[document.standing].words if stored else ""
        else:
            copy, faults = copy_of(document, self._strategy, self._store.mappings.find)
            examined.expected = self._mirror.movements(copy) if copy else []
            kind = Kind.DIFFERENT_CONTENT if stored and stored.header else Kind.MISSING
            detail = self._compare(document, copy, stored) if copy else summarize(faults)
        if detail:
            examined.mismatches.append(Mismatch(kind, document.number, detail))
        return examined

    def _compare(self, document: Document, copy: Copy, stored: Copy | None) -> str:
        if not stored or not stored.header:
            return phrase(t"{document.number} is not in the target.")
        try:
            return describe(self._mirror.differences(copy, stored))
        except ValueError as error:
            return phrase(t"The target cannot take it: {error}.")

    async def survey(self, period: Period, on_step: OnStep) -> None:
        """Once every document has been examined: find the period's rows that the source has no document for."""
        for done in range(0, period.days, MOST_DAYS):
            rows = await self._mirror.dated(days := period.part(done, MOST_DAYS))
            unseen = [Sought(key, *row) for key, row in rows.items() if key not in self._seen]
            there = {record.key for record in await self._source.look_up(unseen)} if unseen else set()
            self._orphans += [one for one in unseen if one.key not in there]
            await on_step(done + days.days, period.days)

    def keyed_by_hand(self, examined: Examined) -> bool:
        return False

    async def report_the_rest(self, report: Report, *, mend: bool) -> None:
        """Rows follow the source, so those of documents that it has certainly deleted are taken out."""
        source, orphans = self._source, {one.key: one for one in self._orphans}
        certain = mend and orphans and not implausible(len(orphans), len(self._seen))
        if certain and isinstance(source, QuietSource) and await source.confirms_deletion([*orphans]):
            await self._mirror.replace([Copy(key, None, []) for key in orphans])
            return
        for keys in batched(orphans, self.batch_size, strict=False):
            for copy in await self._mirror.read(keys):
                one = orphans[copy.key]
                detail = phrase("The source has no such document.")
                report.differ(one.number, one.day, Mismatch(Kind.TARGET_ONLY, one.number, detail))
                report.book("target", self._mirror.movements(copy))
