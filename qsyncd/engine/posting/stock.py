"""Sharing the stock on hand among outbound documents, in the order in which they took effect."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal

from qsyncd.codec import plain
from qsyncd.connectors.targets import Books, Need, Place, Stock
from qsyncd.documents import Part, Reason
from qsyncd.language import phrase

SHORT = "stock"

type Amounts = dict[Place, Decimal]
type Shortages = dict[str, str]
"""By a line's key, what it lacks."""


class Stockroom:
    """One strategy's batches are served in the order in which they were taken, and hold their share until they end."""

    def __init__(self, books: Books, *, split: bool) -> None:
        self.books = books
        self.split = split
        self.turns: list[Turn] = []

    @contextmanager
    def turn(self) -> Iterator[Turn]:
        self.turns.append(turn := Turn(self))
        try:
            yield turn
        finally:
            self.turns.remove(turn)
            turn.served.set()
            turn.ended.set()


class Turn:
    def __init__(self, room: Stockroom) -> None:
        self._room = room
        self._held: Amounts = {}
        self.served = asyncio.Event()
        self.ended = asyncio.Event()

    async def share(self, documents: Sequence[Sequence[Part]]) -> list[Shortages]:
        """For each document, given as its parts, the lines that stock does not cover."""
        room, first = self._room, not self.served.is_set()
        for earlier in room.turns[: room.turns.index(self)] if documents and first else ():
            await earlier.served.wait()
        shortages: list[Shortages] = []
        while documents:
            # Noted before asking, since a batch that ends meanwhile may or may not show in the answer.
            holders = {turn: dict(turn._held) for turn in room.turns if turn is not self}
            stock = await room.books.stock([part.payload for parts in documents for part in parts])
            left = dict(stock.on_hand)
            for held in holders.values():
                left = {place: amount - held.get(place, 0) for place, amount in left.items()}
            shortages, taken, scarce = allot(documents, stock, left, split=room.split)
            rivals = [turn for turn, held in holders.items() if scarce & held.keys()]
            # A rival's share may be counted twice. Only a batch that holds nothing can wait for it without deadlock.
            if not rivals or not first:
                self._held |= {place: amount + self._held.get(place, 0) for place, amount in taken.items()}
                break
            for rival in rivals:
                await rival.ended.wait()
        self.served.set()
        return shortages


def allot(
    documents: Sequence[Sequence[Part]], stock: Stock, left: Amounts, *, split: bool
) -> tuple[list[Shortages], Amounts, set[Place]]:
    """Each document's shortages, what all of them take together, and the places that ran short."""
    needs = iter(stock.needs)
    shortages: list[Shortages] = []
    taken: Amounts = {}
    scarce: set[Place] = set()
    for parts in documents:
        short: Shortages = {}
        with_this = dict(taken)
        for key, need in [pair for part in parts for pair in zip(part.lines, next(needs), strict=False)]:
            if need is None:
                continue
            there = left[need.place] - with_this.get(need.place, 0)
            if need.quantity > there:
                short[key] = _explain(need, there)
                scarce.add(need.place)
            else:
                with_this[need.place] = with_this.get(need.place, 0) + need.quantity
        taken = with_this if split or not short else taken
        shortages.append(short)
    return shortages, taken, scarce


def _explain(need: Need, there: Decimal) -> str:
    return phrase(
        t"There is too little stock of {need.name}: it needs {plain(need.quantity)} {need.unit}, has {plain(there)}, "
        t"and is short by {plain(need.quantity - there)}. It goes by itself when the stock arrives."
    )


def reasons(short: Shortages, positions: dict[str, int]) -> list[Reason]:
    return [Reason(SHORT, text, positions.get(key)) for key, text in short.items()]
