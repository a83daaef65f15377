"""The index of documents by the codes on them."""

from collections.abc import Iterable, Sequence

from qsyncd.documents import Document
from qsyncd.store.database import Session


def _word(code: str) -> str:
    return code.encode().lower().hex()


def any_of(codes: Iterable[str]) -> str:
    """What `item_codes` is to MATCH."""
    return " OR ".join(f'"{_word(code)}"' for code in codes)


async def index(session: Session, documents: Sequence[Document]) -> None:
    rows = sorted((one.id, " ".join(map(_word, one.items))) for one in documents if one.items)
    await session.many("INSERT OR REPLACE INTO item_codes (rowid, codes) VALUES (?, ?)", rows)
