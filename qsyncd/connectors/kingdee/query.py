"""Reading whole bills through ExecuteBillQuery, which has no snapshot and no bind parameters."""

import re
from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import structlog

from qsyncd.codec import Json
from qsyncd.connectors.kingdee.client import Kingdee
from qsyncd.errors import Blocked, Unavailable

log = structlog.get_logger()

PAGE = 2000
BILLS_PER_QUERY = 200
UNKNOWN_KEY = re.compile(r"标识为\W*([\w.]+?)\W*的字段不存在")


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def among(key: str, values: Iterable[str | int]) -> str:
    return f"{key} in ({','.join(literal(v) if isinstance(v, str) else str(v) for v in values)})"


@dataclass(slots=True)
class Rows:
    """One bill, by field key."""

    id: int
    header: Json
    lines: list[Json]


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
        while rows := await self._select([key, *keys], rest, f"{key} ASC"):
            yield rows
            if len(rows) < PAGE:
                return
            last = rows[-1][key]
            after = f"{key} > {literal(last) if isinstance(last, str) else last}"
            rest = f"({where}) and {after}" if where else after

    async def shows_anything(self, key: str, keys: Sequence[str] = ()) -> bool:
        return bool(await self._select([key, *keys], "", f"{key} ASC", limit=1))

    async def headers(self, where: str, keys: Sequence[str]) -> list[Rows]:
        """Bills without their lines. A query for lines may hide a bill that has none."""
        rows = await self._select(["FID", *keys], where, "FID ASC")
        return [Rows(int(row["FID"]), row, []) for row in rows]

    async def bills(self, where: str, header: Sequence[str], line: Sequence[str]) -> list[Rows]:
        """Each bill comes whole from one reply, unless it is longer than a page."""
        keys = ["FID", *header, self.line_id, *line]
        bills: list[Rows] = []
        rest = where
        while True:
            rows = await self._lines(keys, rest)
            page = self._group(rows)
            if len(rows) < PAGE:
                return bills + page
            # The page may end inside its last bill, so the next query starts with that bill.
            cut = page.pop().id
            if page:
                bills += page
                rest = f"({where}) and FID >= {cut}"
            else:
                bills += await self._long_bill(cut, keys, header)
                rest = f"({where}) and FID > {cut}"

    async def _long_bill(self, bill_id: int, keys: list[str], header: Sequence[str]) -> list[Rows]:
        for _ in range(5):
            rows: list[Json] = []
            while len(page := await self._lines(keys, f"FID = {bill_id}", len(rows))) == PAGE:
                rows += page
            rows += page
            # The same header on every page, and after them, shows that nobody saved the bill meanwhile.
            after = [bill.header for bill in await self.headers(f"FID = {bill_id}", header)]
            if len({tuple(row.get(key) for key in header) for row in rows + after}) <= 1:
                return self._group(rows) if after else []
        raise Unavailable(f"Kingdee bill {bill_id} of {self._form} keeps changing while it is read")

    def _group(self, rows: list[Json]) -> list[Rows]:
        bills: dict[Any, Rows] = {}
        for row in rows:
            if row["FID"] not in bills:
                bills[row["FID"]] = Rows(int(row["FID"]), row, [])
            if row[self.line_id]:
                bills[row["FID"]].lines.append(row)
        return list(bills.values())

    async def _lines(self, keys: list[str], where: str, start: int = 0) -> list[Json]:
        return await self._select(keys, where, f"FID ASC,{self.line_id} ASC", start=start)

    async def _select(
        self, keys: Sequence[str], where: str, order: str, *, start: int = 0, limit: int = PAGE
    ) -> list[Json]:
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
        # Kingdee writes empty text as one space.
        return [{key: None if cell == " " else cell for key, cell in zip(present, row, strict=True)} for row in rows]
