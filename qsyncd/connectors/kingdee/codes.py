"""The codes in the mapping tables beside Kingdee's master data."""

from collections.abc import Iterator
from dataclasses import dataclass

from qsyncd.codec import Json
from qsyncd.connectors.findings import Finding
from qsyncd.connectors.kingdee.client import Kingdee
from qsyncd.connectors.kingdee.lists import USABLE, matching, usable
from qsyncd.connectors.kingdee.query import Form
from qsyncd.errors import Blocked

ORG, LOCATIONS = "FUseOrgId.FNumber", "FIsOpenLocation"
ESSENTIAL = ("BD_STOCK", "BD_MATERIAL", "BD_Supplier")
"""Forms that a user who posts bills must be able to see."""

type Tables = dict[str, list[dict[str, str]]]


@dataclass(frozen=True)
class Master:
    table: str
    column: str
    noun: str
    form: str
    key: str
    by_org: bool = True


MASTERS = (
    Master("warehouses", "org", "organization", "ORG_Organizations", "FOrgID", by_org=False),
    Master("warehouses", "kingdee", "warehouse", "BD_STOCK", "FStockId"),
    Master("warehouses", "department", "department", "BD_Department", "FDEPTID"),
    # No source gives the primary key of these three, and their codes serve as well.
    Master("warehouses", "cost_item", "cost item", "BD_Expense", "FNumber", by_org=False),
    Master("warehouses", "stock_status", "stock status", "BD_StockStatus", "FNumber", by_org=False),
    Master("customers", "kingdee", "customer", "BD_Customer", "FNumber"),
    Master("items", "kingdee", "material", "BD_MATERIAL", "FMATERIALID"),
    Master("items", "unit", "unit", "BD_UNIT", "FUNITID", by_org=False),
    Master("suppliers", "kingdee", "supplier", "BD_Supplier", "FSupplierId"),
    Master("units", "item", "material", "BD_MATERIAL", "FMATERIALID"),
    Master("units", "unit", "unit", "BD_UNIT", "FUNITID", by_org=False),
)


async def inspect_codes(kingdee: Kingdee, tables: Tables, fixed_org: str | None) -> list[Finding]:
    orgs = {fixed_org} if fixed_org else {row["org"] for row in tables.get("warehouses", []) if "org" in row}
    if fixed_org:
        tables = tables | {"warehouses": [{"system": "option", "code": "org", "org": fixed_org}, *tables["warehouses"]]}
    findings: list[Finding] = []
    checked = 0
    for master in MASTERS:
        rows = [row for row in tables.get(master.table, []) if master.column in row]
        keys = ["FNumber", *USABLE, *[ORG] * master.by_org, *[LOCATIONS] * (master.form == "BD_STOCK")]
        form = Form(kingdee, master.form, "", keys[1:])
        try:
            records = await matching(form, master.key, keys, "FNumber", (row[master.column] for row in rows))
            if rows and not records and master.form not in ESSENTIAL and not await form.shows_anything(master.key):
                raise Blocked(f"{master.form} shows this user nothing")
        except Blocked as error:
            findings.append(Finding.note(f"The {master.column} column of {master.table} is not checked: {error}"))
            continue
        by_code: dict[str, list[Json]] = {}
        for record in records:
            by_code.setdefault(record["FNumber"].casefold(), []).append(record)
        for row in rows:
            own_org = {fixed_org or row.get("org", "")} - {""} if master.table == "warehouses" else orgs
            findings += _judge(master, row, by_code.get(row[master.column].casefold(), []), own_org)
        checked += len(rows)
    if checked and not any(finding.is_problem for finding in findings):
        findings.append(Finding.fine(f"All {checked} mapped codes that were checked are in Kingdee's master data."))
    return findings


def _judge(master: Master, row: dict[str, str], records: list[Json], orgs: set[str]) -> Iterator[Finding]:
    name = " / ".join(row[column] for column in (("item", "unit") if master.table == "units" else ("system", "code")))
    subject = f"{master.table}, row {name}: the {master.noun} {row[master.column]}"
    live = [record for record in records if usable(record)]
    users = {record.get(ORG) for record in live}
    lacking = sorted(orgs - users) if None not in users else []
    if not records:
        yield Finding.problem(
            f"{subject} is not in Kingdee, or this user may not see it. Correct the {master.column} column."
        )
    elif not live:
        yield Finding.problem(f"{subject} is disabled or not approved. Mend that in Kingdee, or map another.")
    elif lacking:
        text = f"{subject} cannot be used in organization {', '.join(lacking)}. Allocate it, or correct the row."
        # An item that only some of the organizations stock is no mistake.
        yield Finding.problem(text) if len(lacking) == len(orgs) else Finding.note(text)
    elif "org" in row and "location" not in row and any(record.get(LOCATIONS) is True for record in live):
        yield Finding.problem(f"{subject} keeps stock by location. Fill in the location column.")
