"""A document in the target's terms, by the mapping rows that apply to it."""

from qsyncd.connectors.targets import Copy
from qsyncd.documents import Document, Reason, Stage, Standing
from qsyncd.engine.lookups import Finder, Lookups, Used
from qsyncd.engine.strategy import Strategy
from qsyncd.engine.transform import Draft
from qsyncd.engine.verdicts import unclear


def draft_of(document: Document, strategy: Strategy, find: Finder) -> Draft:
    """A posted document keeps the rows that it was posted with. Notes the codes to find the document by."""
    recorded = [mapping for part in document.parts if part.stage is Stage.DONE for mapping in part.mappings]
    draft = strategy.transform.draft(document.raw, Lookups(find, recorded))
    gaps: Used = {(fault.gap.table, fault.gap.where): [] for fault in draft.faults if fault.gap}
    for (_, where), rows in (gaps | used_by(draft)).items():
        document.items.update(code for column, code in where if column != "system")
        document.items.update(row[name] for row in rows for name in ("code", "kingdee") if name in row)
    return draft


def used_by(draft: Draft) -> Used:
    return draft.used | {key: rows for line in draft.lines for key, rows in line.used.items()}


def copy_of(document: Document, strategy: Strategy, find: Finder) -> tuple[Copy | None, list[Reason]]:
    """Its rows for a mirror and any warnings, or else None and the faults."""
    if document.standing is Standing.UNCLEAR:
        return None, [unclear(document, strategy.transform)]
    draft = draft_of(document, strategy, find)
    if faults := draft.faults:
        return None, faults
    header = next(iter(draft.headers.values()))
    return Copy(document.key, header, [line.fields for line in draft.lines]), draft.warnings
