"""What a strategy would do with the documents that its source has now. Nothing is written."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
from itertools import batched

from qsyncd.codec import Json
from qsyncd.connectors.sources import Position, Record, Source
from qsyncd.connectors.targets import Books, Target
from qsyncd.documents import Document, Reason, Standing, State
from qsyncd.engine.drafts import copy_of
from qsyncd.engine.intake import Intake
from qsyncd.engine.lookups import Finder
from qsyncd.engine.posting import stock
from qsyncd.engine.posting.job import Action, Job, Move
from qsyncd.engine.posting.judge import judge
from qsyncd.engine.posting.ledger import Sighting
from qsyncd.engine.posting.plan import make_plan
from qsyncd.engine.strategy import Strategy
from qsyncd.engine.verdicts import held_state
from qsyncd.language import phrase
from qsyncd.store import Store


@dataclass
class Forecast:
    number: str
    outcome: str
    """`send`, `adopt`, or the state in which it would be held."""
    payloads: list[Json] = field(default_factory=list)
    reasons: list[Reason] = field(default_factory=list)


class Preview:
    def __init__(self, strategy: Strategy, source: Source, target: Target, store: Store) -> None:
        self._strategy = strategy
        self._source = source
        self._target = target
        self._store = store
        self._intake = Intake(strategy, source, store)

    async def documents(self, since: float, most: int, numbers: Sequence[str]) -> list[Document]:
        found: dict[str, tuple[float, Document]] = {}
        async for record in self._records(since):
            arrival = self._intake.arrival(record, None)
            if (
                arrival
                and arrival.admitted
                and arrival.standing is not Standing.VOID
                and record.number in (numbers or [record.number])
            ):
                document = Document(len(found), record.key, record.number, record.raw, arrival.standing)
                found[record.key] = arrival.effective_at or 0, document
            if len(found) >= (len(numbers) or most):
                break
        return [document for _, document in sorted(found.values(), key=lambda pair: pair[0])]

    async def forecast(self, documents: list[Document], find: Finder) -> list[Forecast]:
        """In the same order. What the ledger has already settled stays as it is."""
        settled = {one.id: forecast for one in documents if (forecast := await self._settled(one))}
        rest = [one for one in documents if one.id not in settled]
        if isinstance(self._target, Books):
            forecasts = iter(await self._posting(rest, self._target, find))
        else:
            forecasts = (self._mirroring(one, find) for one in rest)
        return [settled.get(one.id) or next(forecasts) for one in documents]

    async def _settled(self, document: Document) -> Forecast | None:
        for entry in await self._store.desk.numbered([self._strategy.name], document.number):
            skipped = entry.state is State.SKIPPED and entry.standing is Standing.IN_EFFECT
            posted = entry.state is State.DELIVERED and isinstance(self._target, Books)
            if (skipped or posted) and await self._store.strategies.is_bound_to(self._strategy.profile):
                return Forecast(document.number, entry.state, reasons=entry.reasons)
        return None

    async def _records(self, since: float) -> AsyncIterator[Record]:
        async for page in self._source.read(Position(since, start=self._strategy.profile.start)):
            echoes = await self._intake.echoes(page.records)
            for record in page.records:
                if record.key not in echoes:
                    yield record

    def _mirroring(self, document: Document, find: Finder) -> Forecast:
        copy, reasons = copy_of(document, self._strategy, find)
        if copy is None:
            return Forecast(document.number, held_state(reasons), reasons=reasons)
        return Forecast(document.number, "send", [(copy.header or {}) | {"lines": copy.lines}], reasons)

    async def _posting(self, documents: list[Document], books: Books, find: Finder) -> list[Forecast]:
        jobs = [Job(one, make_plan(one, self._strategy, books, find, {})) for one in documents]
        forecasts, to_send = [], []
        for batch in batched(jobs, books.gate.settings.batch_size, strict=False):
            wanted = [one for job in batch for one in job.wanted()]
            sighting = Sighting.of(await books.find(wanted) if wanted else [], 0)
            for job in batch:
                findings = [judge(job, number, sighting, books) for number in job.plan.parts]
                forecasts.append(forecast := _forecast(job, findings))
                if parts := [one.part for one in findings if isinstance(one, Move) and one.action is Action.CREATE]:
                    to_send.append((forecast, job, parts))
        payloads = [part.payload for *_, parts in to_send for part in parts]
        lacks = iter(await books.empty_but_required(payloads))
        for forecast, _, parts in to_send:
            if empty := dict.fromkeys(name for _ in parts for name in next(lacks)):
                forecast.outcome = State.DEAD
                forecast.reasons.append(
                    Reason("required_field", phrase(t"The target requires {', '.join(empty)}, which is empty."))
                )
        on_hand = await books.stock(payloads)
        split = self._strategy.recipe.on_bad_line == "split"
        shortages, *_ = stock.allot([parts for *_, parts in to_send], on_hand, dict(on_hand.on_hand), split=split)
        for (forecast, job, _), short in zip(to_send, shortages, strict=True):
            forecast.reasons += stock.reasons(short, job.plan.positions)
            forecast.outcome = State.WAITING if short and forecast.outcome == "send" else forecast.outcome
        return forecasts


def _forecast(job: Job, findings: Sequence[object]) -> Forecast:
    plan, number = job.plan, job.document.number
    payloads = [part.payload for part in plan.parts.values()]
    if conflicts := [finding for finding in findings if isinstance(finding, Reason)]:
        return Forecast(number, State.CONFLICT, payloads, conflicts + plan.faults)
    if plan.faults:
        return Forecast(number, held_state(plan.faults), payloads, list(plan.faults))
    if plan.withdrawn:
        return Forecast(number, State.SKIPPED, reasons=[plan.withdrawn])
    adopted = len(job.document.parts) == len(plan.parts)
    return Forecast(number, "adopt" if adopted else "send", payloads, list(plan.warnings))
