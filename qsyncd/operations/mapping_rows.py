"""From a sheet, whoever wrote it, to a mapping table's rows."""

from dataclasses import dataclass

from qsyncd import labels
from qsyncd.codec import plain, to_decimal
from qsyncd.language import joined, phrase
from qsyncd.operations.sheets import BadSheet, Expectation, Sheet, read_sheet
from qsyncd.store.mappings import Cells

COLUMNS = {
    "items": ["system", "code", "kingdee", "unit"],
    "warehouses": ["system", "code", "kingdee", "org", "department", "cost_item", "location", "stock_status"],
    "suppliers": ["system", "code", "kingdee"],
    "customers": ["system", "code", "kingdee"],
    "units": ["item", "unit", "factor"],
}
TABLE, BLOCKED = "table", "documents"
"""Columns of the sheet of missing codes that are not part of a row."""
VENDORS = labels.by_chinese(labels.VENDORS)
QEASY = {"a_value", "b_value"}


@dataclass
class Layout:
    """What is known before the sheet is read."""

    table: str
    key: list[str]
    """Empty for a new table whose key the sheet decides."""
    systems: list[str]
    system: str | None = None
    """The system of rows that name none."""
    kingdee_side: str = "b"
    """Which side of Qeasy's export has Kingdee's codes."""
    unpaired: int = 0
    """How many of Qeasy's rows were found to have only one side."""


def read_rows(content: bytes, layout: Layout) -> list[Cells]:
    """Sets `layout.key` if it is empty. Raises BadSheet."""
    needed = [column for column in layout.key if not (column == "system" and layout.system)]

    def is_header(header: list[str]) -> bool:
        names = [name for name in header if name]
        unknown_table = not layout.key and len(names) > 1 and all(name.isidentifier() for name in names)
        return unknown_table or set(names) >= QEASY or bool(layout.key and set(names) >= set(needed))

    wanted = joined(needed, " and ", "、")
    expected = phrase(t"the columns {wanted}") if layout.key else phrase("two or more one-word column names")
    codes = {*layout.key, *QEASY, *COLUMNS.get(layout.table, ["code", "kingdee"])}
    aliases = labels.by_chinese(labels.COLUMNS) if layout.table in COLUMNS else {}
    sheet = read_sheet(content, Expectation(layout.table, is_header, expected, codes, aliases))
    if not layout.key:
        own = [column for column in sheet.columns if column not in (TABLE, BLOCKED, "name")] or sheet.columns
        paired = set(own) >= QEASY or ("code" in own and (layout.system or "system" in own))
        layout.key = ["system", "code"] if paired else own[:1]
    if set(sheet.columns) >= QEASY:
        sheet = _from_qeasy(sheet, layout)
    elif {TABLE, BLOCKED} <= set(sheet.columns):
        sheet = _filled_in(sheet, layout)

    seen: dict[tuple[str, ...], tuple[int, Cells]] = {}
    for number, row in sheet.rows:
        tidy_row(row, layout, phrase(t"row {number}"))
        identity = tuple(row[column] for column in layout.key)
        first, earlier = seen.setdefault(identity, (number, row))
        if _meaning(earlier) != _meaning(row):
            raise BadSheet(phrase(t"rows {first} and {number} disagree about {' / '.join(identity)}; keep one"))
    return [row for _, row in seen.values()]


def tidy_row(row: Cells, layout: Layout, where: str) -> None:
    if system := row.get("system") or layout.system:
        spellings = system.lower(), VENDORS.get(system)
        row["system"] = next((name for one in spellings for name in layout.systems if name.lower() == one), system)
    if empty := [column for column in layout.key if not row.get(column)]:
        raise BadSheet(phrase(t"{where} has no {empty[0]}, which is part of the key; fill it in"))
    if layout.table == "units" and row.get("factor"):
        row["factor"] = _factor(row["factor"], where)


def _meaning(row: Cells) -> Cells:
    return row | {"name": "", "kingdee_name": ""}


def _from_qeasy(sheet: Sheet, layout: Layout) -> Sheet:
    if not layout.system or layout.key != ["system", "code"]:
        raise BadSheet(
            phrase("it is Qeasy's export, which pairs a system's codes with Kingdee's; name the system with --system")
        )
    shop, kingdee = ("a", "b") if layout.kingdee_side == "b" else ("b", "a")
    names = {
        f"{shop}_value": "code",
        f"{shop}_label": "name",
        f"{kingdee}_value": "kingdee",
        f"{kingdee}_label": "kingdee_name",
    }
    kept = {theirs: ours for theirs, ours in names.items() if theirs in sheet.columns}
    paired = [(number, row) for number, row in sheet.rows if row["a_value"] and row["b_value"]]
    layout.unpaired = len(sheet.rows) - len(paired)
    return Sheet([*kept.values()], [(number, {kept[name]: row[name] for name in kept}) for number, row in paired])


def _filled_in(sheet: Sheet, layout: Layout) -> Sheet:
    """The rows of a sheet of missing codes that are for this table, and that someone has got round to."""
    rows = []
    for number, row in sheet.rows:
        table, _ = row.pop(TABLE), row.pop(BLOCKED)
        answered = any(value for column, value in row.items() if column not in (*layout.key, "name"))
        if table == layout.table and answered and all(row[column] for column in layout.key):
            rows.append((number, row))
    return Sheet(sheet.columns, rows)


def _factor(text: str, where: str) -> str:
    try:
        if 0 < (factor := to_decimal(text)) < 10**12:
            return plain(factor)
    except ValueError:
        pass
    raise BadSheet(phrase(t'{where} has the factor "{text}"; write a number above 0, such as 12 or 0.5'))
