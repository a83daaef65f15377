"""Kingdee's master data and other plain lists, whose primary key is not FID."""

from collections.abc import AsyncIterator, Iterable, Sequence
from itertools import batched

from qsyncd.codec import Json
from qsyncd.connectors.findings import Finding
from qsyncd.connectors.kingdee.client import Kingdee
from qsyncd.connectors.kingdee.metadata import inspect_reading
from qsyncd.connectors.kingdee.query import Form, among
from qsyncd.connectors.kingdee.spec import List

CODES_PER_QUERY = 100
USABLE = ("FDocumentStatus", "FForbidStatus")


def usable(row: Json) -> bool:
    """Approved and enabled. Kingdee treats any other record as missing."""
    return row.get("FDocumentStatus") in ("C", None) and row.get("FForbidStatus") != "B"


async def matching(
    form: Form, key: str, keys: Sequence[str], column: str, codes: Iterable[str], also: str = ""
) -> list[Json]:
    """The rows that have one of these codes in `column`. `key` is the form's primary key."""
    rows: list[Json] = []
    for batch in batched(sorted(set(codes)), CODES_PER_QUERY, strict=False):
        async for page in form.pages(key, keys, among(column, batch) + (f" and {also}" if also else "")):
            rows += page
    return rows


class KingdeeList:
    def __init__(self, kingdee: Kingdee, spec: List) -> None:
        self._kingdee = kingdee
        self._spec = spec
        self._form = Form(kingdee, spec.form, "", [*spec.optional, *USABLE])

    async def records(self) -> AsyncIterator[list[Json]]:
        """One for each organization that uses it."""
        fields = self._spec.fields
        async for rows in self._form.pages(self._spec.key, [*fields.values(), *USABLE], ""):
            yield [{name: row.get(key) for name, key in fields.items()} for row in rows if usable(row)]

    async def inspect(self) -> list[Finding]:
        spec = self._spec
        keys = {f"read.fields.{name}": key for name, key in spec.fields.items()}
        return await inspect_reading(self._kingdee, spec.form, "", keys, spec.optional, self.records)
