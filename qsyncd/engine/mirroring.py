"""Delivery to a target that follows the source."""

from collections.abc import Sequence

from qsyncd.connectors.targets import Copy, Mirror
from qsyncd.documents import Document, Reason, Standing, State
from qsyncd.engine.drafts import copy_of
from qsyncd.engine.strategy import Strategy
from qsyncd.engine.verdicts import HIDDEN, WITHDRAWN, conclude, hold
from qsyncd.store import Store


class Mirroring:
    """A write replaces the document's rows, so it needs no look-up and is simply repeated after a fault."""

    def __init__(self, strategy: Strategy, mirror: Mirror, store: Store) -> None:
        self._strategy = strategy
        self._mirror = mirror
        self._store = store
        mirror.expect(strategy.recipe.header, strategy.recipe.line)

    async def deliver(self, documents: Sequence[Document]) -> None:
        revision = self._store.mappings.revision
        copies = [(document, *prepared) for document in documents if (prepared := self._prepare(document))]
        refused = await self._mirror.replace([copy for _, copy, _ in copies])
        for document, copy, remarks in copies:
            if refusal := refused.get(copy.key):
                conclude(document, State.DEAD, [Reason(refusal.code, refusal.advice, vendor=refusal.message)])
            else:
                document.posted, document.accepted = copy.header is not None, []
                conclude(document, State.DELIVERED if document.posted else State.SKIPPED, remarks)
        await self._store.outbox.save(documents, revision)

    def _prepare(self, document: Document) -> tuple[Copy, list[Reason]] | None:
        if document.standing in WITHDRAWN:
            return Copy(document.key, None, []), [WITHDRAWN[document.standing]]
        if document.standing is Standing.HIDDEN:
            conclude(document, State.CONFLICT, [HIDDEN])
            return None
        copy, reasons = copy_of(document, self._strategy, self._store.mappings.find)
        if copy is None:
            hold(document, reasons)
            return None
        document.items |= self._mirror.items(copy)
        return copy, reasons
