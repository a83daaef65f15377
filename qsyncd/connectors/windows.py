"""Reading by modified time from an API that pages by offset, without skipping a row."""

import math
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from itertools import pairwise

from qsyncd.connectors.sources import Record
from qsyncd.errors import Blocked

# Keeps the set of ids that is held while a window is checked small.
MOST_PAGES = 200
MOST_PASSES = 10
NARROWEST = 4

type Fetch = Callable[[int, int, int], Awaitable[tuple[list[Record], int]]]
"""From begin, end (both wanted) and a page number from 0, to that page's rows and the window's row count."""


def windows(watermark: float, overlap: float, longest: int) -> Iterator[tuple[int, int]]:
    """Windows from `overlap` before the watermark up to the moment when the last one is asked for.

    The last `overlap` is a window of its own. Only there can rows still appear in mid-scan, which a
    count cannot always reveal, and the next poll reads all of it again.
    """
    begin = int(min(watermark, time.time()) - overlap)
    settled = int(time.time() - overlap)
    if settled - begin > overlap:
        while begin < settled:
            yield begin, (end := min(begin + longest, settled))
            begin = end
    while time.time() - begin > longest:
        yield begin, (begin := begin + longest)
    yield begin, max(begin, int(time.time()))


async def scan(fetch: Fetch, begin: int, end: int, page_size: int) -> AsyncIterator[list[Record]]:
    """Every row that stays in the window while it is read, some perhaps twice.

    An edit moves a row out of the window and the later rows up, so pages are read from last to first.
    If the count moves or does not match the rows seen, the window is halved and read again.
    """
    seen: set[str] = set()
    for _ in range(MOST_PASSES):
        rows, count = await fetch(begin, end, 0)
        yield rows
        if count <= len(rows):
            return
        pages = math.ceil(count / page_size)
        if pages <= MOST_PAGES or end - begin <= NARROWEST:
            known = len(seen)
            for page in reversed(range(pages)):
                rows, recount = await fetch(begin, end, page)
                seen.update(row.key for row in rows)
                yield rows
            if len(seen) >= recount and (len(seen) == recount == count or len(seen) == known):
                return
        if end - begin > NARROWEST:
            for half in pairwise((begin, (begin + end) // 2, end)):
                async for rows in scan(fetch, *half, page_size):
                    yield rows
            return
    # Rows can keep arriving only in the newest window, which the next poll reads again.
    if len(seen) < recount == count:
        raise Blocked(f"the source counts {recount} documents in a few seconds but shows only {len(seen)} of them")
