"""A run's result as a workbook for a bookkeeper."""

from decimal import Decimal

from qsyncd.codec import Json
from qsyncd.language import Language, phrase, say
from qsyncd.operations.sheet_writer import Table, as_workbook

LABELS = {
    "strategy": phrase("Strategy"),
    "first": phrase("First day"),
    "last": phrase("Last day"),
    "finished_at": phrase("Compared at"),
    "documents": phrase("Source documents"),
    "agree": phrase("In agreement"),
    "keyed_by_hand": phrase("Keyed by hand"),
    "set_aside": phrase("Skipped or accepted"),
    "differ": phrase("With a difference"),
    "kind": phrase("Kind of difference"),
    "number": phrase("Document number"),
    "target_number": phrase("Number in the target"),
    "day": phrase("Document date"),
    "detail": phrase("Explanation"),
    "item": phrase("Item code"),
    "warehouse": phrase("Warehouse code"),
    "unit": phrase("Unit of measure"),
    "quantity": phrase("Line quantity"),
    "source_quantity": phrase("Quantity, source"),
    "target_quantity": phrase("Quantity, target"),
    "quantity_difference": phrase("Quantity, difference"),
    "source_amount": phrase("Amount, source"),
    "target_amount": phrase("Amount, target"),
    "amount_difference": phrase("Amount, difference"),
    "other_quantity": phrase("Quantity, other bills"),
    "codes": phrase("Codes in the shop"),
    "system": phrase("Shop system"),
    "shop": phrase("On hand, shop"),
    "to_shop": phrase("On its way to the shop"),
    "books": phrase("On hand, Kingdee"),
    "to_books": phrase("On its way to Kingdee"),
    "difference": phrase("Unexplained difference"),
    "missing": phrase("Missing from the target"),
    "duplicate": phrase("Duplicated"),
    "not_approved": phrase("Not approved there"),
    "different_content": phrase("Content differs"),
    "empty_supplier": phrase("Supplier is empty"),
    "voided_at_source": phrase("Voided in the source"),
    "target_only": phrase("Only in the target"),
}
KINDS = list(LABELS)[list(LABELS).index("missing") :]
TALLY = ["differ", "documents", "agree", "keyed_by_hand", "set_aside"]
DOCUMENT = ["strategy", "number", "day", "detail"]
NOTED = {
    "undelivered": phrase("Undelivered documents"),
    "skipped": phrase("Skipped documents"),
    "accepted": phrase("Accepted documents"),
    "redated": phrase("Re-dated documents"),
    "linked": phrase("Linked documents"),
}

type Sheets = dict[str, tuple[list[str], list[Json]]]


def as_report(run: Json, language: Language) -> bytes:
    def cell(column: str, value: object) -> str | int | Decimal:
        if isinstance(value, int | Decimal):
            return value
        return say(LABELS[str(value)] if column == "kind" else str(value or ""), language)

    sheets = _stock(run) if run["kind"] == "stock" else _reconciliation(run)
    return as_workbook(
        {
            say(title, language): Table(
                [say(LABELS[column], language) for column in columns],
                [{say(LABELS[column], language): cell(column, row.get(column)) for column in columns} for row in rows],
            )
            for title, (columns, rows) in sheets.items()
        }
    )


def _reconciliation(run: Json) -> Sheets:
    when = {"first": run["first"], "last": run["last"], "finished_at": run["finished_at"][:19].replace("T", " ")}
    summary = [
        {"strategy": name} | when | own | dict.fromkeys(KINDS, 0) | own["kinds"] for name, own in run["summary"].items()
    ]
    sides = [
        f"{side}_{what}" if side else f"{what}_difference"
        for what in ("quantity", "amount")
        for side in ("source", "target", "")
    ]
    return {
        phrase("Summary of the period"): (["strategy", *when, *TALLY, *KINDS], summary),
        phrase("Differences found"): (
            ["strategy", "kind", "number", "target_number", "day", "detail"],
            run["differences"],
        ),
        phrase("Totals by item and warehouse"): (
            ["strategy", "item", "warehouse", "unit", *sides, "other_quantity"],
            [_with_differences(row) for row in run["totals"]],
        ),
        phrase("Inbound lines with no cost"): (
            ["strategy", "number", "target_number", "day", "item", "warehouse", "quantity"],
            run["no_cost"],
        ),
        **{title: (DOCUMENT, [row for row in run["noted"] if row["what"] == what]) for what, title in NOTED.items()},
        phrase("Other bills in the target"): (DOCUMENT, run["other_bills"]),
        phrase("Day by day"): (["strategy", "day", *TALLY], run["days"]),
    }


def _with_differences(row: Json) -> Json:
    return row | {
        f"{what}_difference": row.get(f"source_{what}", 0) - row.get(f"target_{what}", 0)
        for what in ("quantity", "amount")
        if f"source_{what}" in row or f"target_{what}" in row
    }


def _stock(run: Json) -> Sheets:
    columns = ["system", "item", "codes", "warehouse", "unit", "shop", "to_shop", "books", "to_books", "difference"]
    return {
        phrase("Stock on hand"): (columns, sorted(run["stock"], key=lambda row: not row["difference"])),
        phrase("What was left out"): (["detail"], run["notes"]),
    }
