"""Comparing what two documents book, however their lines are ordered or split."""

from collections import defaultdict
from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Decimal

from qsyncd.codec import plain
from qsyncd.connectors.targets import Difference
from qsyncd.language import joined, phrase

NO_LINE = phrase("no line")
MOST_DIFFERENCES = 10
CENT = Decimal("0.01")

type Totals = Iterable[tuple[tuple[str, ...], Decimal]]


def compare_fields(expected: dict[str, str], actual: dict[str, str]) -> list[Difference]:
    return [
        Difference(name, value, actual.get(name) or phrase("nothing"))
        for name, value in expected.items()
        if actual.get(name) != value
    ]


def compare_totals(what: str, expected: Totals, actual: Totals, *, money: bool = False) -> list[Difference]:
    ours, theirs = _sums(expected, money), _sums(actual, money)
    return [
        Difference(
            phrase(t"{what} of {' / '.join(filter(None, key))}"),
            plain(ours[key]) if key in ours else NO_LINE,
            plain(theirs[key]) if key in theirs else NO_LINE,
        )
        for key in ours | theirs
        if ours.get(key) != theirs.get(key)
    ]


def describe(differences: Iterable[Difference]) -> str:
    shown = [phrase(t"{one.what}: the source has {one.expected}, the target {one.actual}") for one in differences]
    more = [phrase("and more")] if len(shown) > MOST_DIFFERENCES else []
    return joined([*shown[:MOST_DIFFERENCES], *more], "; ", "；")


def _sums(totals: Totals, money: bool) -> dict[tuple[str, ...], Decimal]:
    sums: dict[tuple[str, ...], Decimal] = defaultdict(Decimal)
    for key, amount in totals:
        sums[key] += amount
    if money:
        return {key: amount.quantize(CENT, ROUND_HALF_UP) for key, amount in sums.items()}
    return dict(sums)
