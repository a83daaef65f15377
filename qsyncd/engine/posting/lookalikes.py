"""Bills that someone may have keyed by hand for a document, under a number of their own."""

from collections.abc import AsyncIterator, Iterable, Sequence
from decimal import Decimal

from qsyncd import clock
from qsyncd.connectors.targets import Bill, Books, Movement, Progress, Wanted
from qsyncd.documents import LOOKALIKE, Document, Part, Reason
from qsyncd.engine.strategy import Strategy
from qsyncd.language import phrase
from qsyncd.period import Period
from qsyncd.store.outbox import Book, Claim, Outbox

REMEMBERED = 60
MOST_NAMED = 5

type Likeness = frozenset[tuple[tuple[str, str], Decimal]]


def likeness(movements: Iterable[Movement]) -> Likeness:
    """The quantity of each item in each warehouse, however the lines are ordered or split."""
    totals: dict[tuple[str, str], Decimal] = {}
    for one in movements:
        place = one.item.casefold(), one.warehouse.casefold()
        totals[place] = totals.get(place, 0) + one.quantity
    return frozenset(totals.items())


class Strangers:
    """The target's live bills that no document has claimed."""

    def __init__(self, strategy: Strategy, books: Books, outbox: Outbox, book: Book) -> None:
        self._strategy = strategy
        self._books = books
        self._outbox = outbox
        self._book = book
        self._recent: dict[str, tuple[float, dict[Likeness, list[str]]]] = {}

    async def of(self, days: Period) -> AsyncIterator[tuple[Bill, Claim | None]]:
        """Each live bill of these days, with the claim on it. A stranger has none."""
        recipe, seen = self._strategy.recipe, set[str]()
        async for bills in self._books.dated(days, recipe.header, recipe.line):
            for bill, claim in await self._with_claims(bills):
                if bill.id not in seen:
                    seen.add(bill.id)
                    yield bill, claim

    async def _with_claims(self, bills: Sequence[Bill]) -> list[tuple[Bill, Claim | None]]:
        live = [bill for bill in bills if bill.progress is not Progress.VOID]
        claims = await self._outbox.claims(self._book, [bill.number for bill in live])
        return [(bill, claims.get(bill.number.lower())) for bill in live]

    def is_marked(self, bill: Bill) -> bool:
        """It is numbered or labelled as this strategy's."""
        return bill.ours or bool(self._strategy.mark and bill.number.startswith(self._strategy.mark))

    async def like(self, document: Document, parts: Sequence[Part]) -> Reason | None:
        """Why these parts may be in the target already."""
        if not (reason := await self._alike_now(parts, document.day)) and (reason := document.lookalike):
            # Correcting the bill or the document does not decide whether they are the same.
            bills = await self._books.find([Wanted(number, [], near=document.day) for _, number in reason.bills])
            return reason if any(claim is None for _, claim in await self._with_claims(bills)) else None
        return reason

    async def _alike_now(self, parts: Sequence[Part], day: str) -> Reason | None:
        by_likeness = await self._of_day(day)
        movements = {part.position: self._books.movements(part.payload) for part in parts}
        found = [
            (position, number) for position, own in movements.items() for number in by_likeness.get(likeness(own), [])
        ]
        # One bill may also have been keyed for all the parts.
        whole = likeness(one for own in movements.values() for one in own)
        found = found or [(parts[0].position, number) for number in by_likeness.get(whole, [])]
        claims = await self._outbox.claims(self._book, [number for _, number in found]) if found else {}
        if not (bills := tuple(one for one in found if one[1].lower() not in claims)):
            return None
        numbers = ", ".join(number for _, number in bills[:MOST_NAMED])
        text = phrase(
            t"It is a possible duplicate: {numbers} in the target has the same date, warehouse and lines. "
            t"If that was keyed by hand for it, link the two. If not, repost it."
        )
        return Reason(LOOKALIKE, text, bills=bills)

    async def _of_day(self, day: str) -> dict[Likeness, list[str]]:
        now = clock.steady()
        self._recent = {known: entry for known, entry in self._recent.items() if entry[0] > now}
        if not (entry := self._recent.get(day)):
            entry = now + REMEMBERED, {}
            async for bill, claim in self.of(Period.of(day)):
                if not claim and not self.is_marked(bill):
                    entry[1].setdefault(likeness(self._books.movements(bill.content)), []).append(bill.number)
            self._recent[day] = entry
        return entry[1]
