"""Reading whole bills through ExecuteBillQuery, which has no snapshot and no bind parameters."""

import re
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import structlog

from qsyncd.codec import Json
from qsyncd.connectors.kingdee.client import Kingdee
from qsyncd.errors import Blocked, Unavailable
from qsyncd.period import Period

log = structlog.get_logger()

PAGE = 2000
BILLS_PER_QUERY = 200
UNKNOWN_KEY = re.compile(r"标识为\W*([\w.]+?)\W*的字段不存在")

type Columns = Sequence[str] | Mapping[str, str]
"""Field keys, or keys by the names that their cells are to have."""


def _by_name(columns: Columns) -> Mapping[str, str]:
    return columns if isinstance(columns, Mapping) else {key: key for key in columns}


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def among(key: str, values: Iterable[str | int]) -> str:
    return f"{key} in ({','.join(literal(v) if isinstance(v, str) else str(v) for v in values)})"


def dated_in(days: Period) -> str:
    return f"FDate >= '{days.first} 00:00:00' and FDate <= '{days.last} 23:59:59'"


@dataclass(slots=True)
class Rows:
    """One bill."""

    id: int
    header: Json
    lines: list[Json]


@dataclass(slots=True)
class Reply:
    keys: list[str]
    rows: list[list[Any]]

    def reader(self, columns: Columns) -> Callable[[list[Any]], Json]:
        """From a row to these cells. That of a key which the account lacks is empty."""
        places = [(name, self.keys.index(key) if key in self.keys else None) for name, key in _by_name(columns).items()]
        # Kingdee writes empty text as one space. To compare a Decimal with text is slow.
        return lambda row: {
            name: None if at is None or (type(cell := row[at]) is str and cell == " ") else cell for name, at in places
        }

    def named(self) -> list[Json]:
        return list(map(self.reader(self.keys), self.rows))


class Form:
    def __init__(self, kingdee: Kingdee, form: str, entry: str, optional: Iterable[str]) -> None:
        self._kingdee = kingdee
        self._form = form
        self.line_id = f"{entry}_FEntryID"
        self._optional = {key.casefold() for key in optional}
        self._absent: set[str] = set()

    def has(self, key: str) -> bool:
        return key.casefold() not in self._absent

    def learn_absence(self, error: Blocked) -> bool:
        """True if the error only says that this account lacks an optional key, which is left out from now."""
        named = UNKNOWN_KEY.search(str(error))
        if not named:
            return False
        lacking = {key for key in self._optional if named[1].casefold() in (key, key.partition(".")[0])}
        if lacking - self._absent:
            log.info("optional field is absent", form=self._form, field=named[1])
        self._absent |= lacking
        return bool(lacking)

    async def pages(self, key: str, keys: Sequence[str], where: str) -> AsyncIterator[list[Json]]:
        """Matching rows. Paging by the primary `key` cannot skip one when another is edited."""
        rest = where
        while rows := (await self._select([key, *keys], rest, f"{key} ASC")).named():
            yield rows
            if len(rows) < PAGE:
                return
            last = rows[-1][key]
            after = f"{key} > {literal(last) if isinstance(last, str) else last}"
            rest = f"({where}) and {after}" if where else after

    async def shows_anything(self, key: str, keys: Sequence[str] = ()) -> bool:
        return bool((await self._select([key, *keys], "", f"{key} ASC", limit=1)).rows)

    async def first_id(self) -> int:
        """0 if no bill is in sight."""
        rows = (await self._select(["FID"], "", "FID ASC", limit=1)).rows
        return int(rows[0][0]) if rows else 0

    async def headers(self, where: str, keys: Sequence[str]) -> list[Rows]:
        """Bills without their lines."""
        reply = await self._select(keys := ["FID", *keys], where, "FID ASC")
        return [Rows(int(row["FID"]), row, []) for row in map(reply.reader(keys), reply.rows)]

    async def find(
        self, where: str, header: Sequence[str], line: Columns, unseen: Callable[[list[Rows]], str | None]
    ) -> list[Rows]:
        """Bills that are asked for by id or number, also those without lines, which `bills` may hide.

        `unseen` is given the bills that were found, and returns the filter for the others, if there are any.
        """
        bills = {bill.id: bill for bill in await self.bills(where, header, line)}
        missing = unseen(list(bills.values()))
        others = await self.headers(missing, header) if missing else []
        if empty := {bill.id: bill for bill in others if bill.id not in bills}:
            # Asking for lines again rules out a bill that has just been saved, or has just got some.
            bills |= empty | {bill.id: bill for bill in await self.bills(among("FID", empty), header, line)}
        return list(bills.values())

    async def bills(self, where: str, header: Sequence[str], line: Columns) -> list[Rows]:
        """Each bill comes whole from one reply, unless it is longer than a page."""
        bills: list[Rows] = []
        rest = where
        while True:
            page, full = await self._page(rest, header, line)
            if not full:
                return bills + page
            # The page may end inside its last bill, so the next query starts with that bill.
            cut = page.pop().id
            if page:
                bills += page
                rest = f"({where}) and FID >= {cut}"
            else:
                bills += await self._long_bill(cut, header, line)
                rest = f"({where}) and FID > {cut}"

    async def _long_bill(self, bill_id: int, header: Sequence[str], line: Columns) -> list[Rows]:
        where = f"FID = {bill_id}"
        for _ in range(5):
            pieces: list[Rows] = []
            full = True
            while full:
                page, full = await self._page(where, header, line, start=PAGE * len(pieces))
                pieces += page
            if not (after := await self.headers(where, header)):
                return []
            # The same header on every page, and after them, shows that nobody saved the bill meanwhile.
            if all(piece.header == after[0].header for piece in pieces):
                return [Rows(bill_id, after[0].header, [row for piece in pieces for row in piece.lines])]
        raise Unavailable(f"Kingdee bill {bill_id} of {self._form} keeps changing while it is read")

    async def _page(self, where: str, header: Sequence[str], line: Columns, start: int = 0) -> tuple[list[Rows], bool]:
        """The bills in one reply, and whether it was full."""
        keys = ["FID", self.line_id, *header, *_by_name(line).values()]
        reply = await self._select(keys, where, f"FID ASC,{self.line_id} ASC", start=start)
        header_of, line_of = reply.reader(["FID", *header]), reply.reader(line)
        bills: dict[Any, Rows] = {}
        for row in reply.rows:
            if (bill := bills.get(row[0])) is None:
                bill = bills[row[0]] = Rows(int(row[0]), header_of(row), [])
            if row[1]:
                bill.lines.append(line_of(row))
        return list(bills.values()), len(reply.rows) >= PAGE

    async def _select(self, keys: Sequence[str], where: str, order: str, *, start: int = 0, limit: int = PAGE) -> Reply:
        present = [key for key in dict.fromkeys(keys) if self.has(key)]
        data = {
            "FormId": self._form,
            "FieldKeys": ",".join(present),
            "FilterString": where,
            "OrderString": order,
            "TopRowCount": 0,
            "StartRow": start,
            "Limit": limit,
        }
        try:
            rows = await self._kingdee.query(data)
        except Blocked as error:
            if self.learn_absence(error) and not all(map(self.has, present)):
                return await self._select(keys, where, order, start=start, limit=limit)
            raise
        return Reply(present, rows)
