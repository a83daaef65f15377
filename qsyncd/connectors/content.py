"""Comparing what two documents book, however their lines are ordered or split."""

from collections import defaultdict
from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Decimal

from qsyncd.codec import plain
from qsyncd.connectors.base import Difference

NO_LINE = "no line"
CENT = Decimal("0.01")

type Totals = Iterable[tuple[tuple[str, ...], Decimal]]


def compare_fields(expected: dict[str, str], actual: dict[str, str]) -> list[Difference]:
    return [
        Difference(name, value, actual.get(name) or "nothing")
        for name, value in expected.items()
        if actual.get(name) != value
    ]


def compare_totals(what: str, expected: Totals, actual: Totals, *, money: bool = False) -> list[Difference]:
    ours, theirs = _sums(expected, money), _sums(actual, money)
    return [
        Difference(
            f"{what} of {' / '.join(filter(None, key))}",
            plain(ours[key]) if key in ours else NO_LINE,
            plain(theirs[key]) if key in theirs else NO_LINE,
        )
        for key in ours | theirs
        if ours.get(key) != theirs.get(key)
    ]


def _sums(totals: Totals, money: bool) -> dict[tuple[str, ...], Decimal]:
    sums: dict[tuple[str, ...], Decimal] = defaultdict(Decimal)
    for key, amount in totals:
        sums[key] += amount
    if money:
        return {key: amount.quantize(CENT, ROUND_HALF_UP) for key, amount in sums.items()}
    return dict(sums)
