"""What both peers of the first row share: Kingdee's transfers, read with the vendor's SDK, 2,000 rows a call."""

import json
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from k3cloud_webapi_sdk.main import K3CloudApiSdk

type Row = dict[str, Any]

PAGE = 2000
# The columns that qsyncd's recipe writes: their Kingdee key and their type.
HEADER = {
    "id": ("FID", "BIGINT"),
    "bill_no": ("FBillNo", "VARCHAR(255)"),
    "bill_date": ("FDate", "DATE"),
    "stock_org": ("FStockOrgID.FNumber", "VARCHAR(255)"),
    "stock_in_org": ("FStockInOrgID.FNumber", "VARCHAR(255)"),
    "status": ("FDocumentStatus", "VARCHAR(8)"),
    "cancel_status": ("FCancelStatus", "VARCHAR(8)"),
    "direction": ("FTransferDirect", "VARCHAR(32)"),
    "business_type": ("FTransferBizType", "VARCHAR(32)"),
    "note": ("FNOTE", "TEXT"),
    "modified_at": ("FModifyDate", "DATETIME(3)"),
    "approved_at": ("FApproveDate", "DATETIME(3)"),
}
LINE = {
    "id": ("FSTKTRSOUTENTRY_FEntryID", "BIGINT"),
    "bill_id": ("FID", "BIGINT"),
    "material": ("FMaterialID.FNumber", "VARCHAR(255)"),
    "unit": ("FUnitID.FNumber", "VARCHAR(255)"),
    "qty": ("FQty", "DECIMAL(28,10)"),
    "base_unit": ("FBaseUnitID.FNumber", "VARCHAR(255)"),
    "base_qty": ("FBaseQty", "DECIMAL(28,10)"),
    "lot": ("FLot.FNumber", "VARCHAR(255)"),
    "src_stock": ("FSrcStockID.FNumber", "VARCHAR(255)"),
    "dest_stock": ("FDestStockID.FNumber", "VARCHAR(255)"),
    "note": ("FEntryNote", "TEXT"),
}
TABLES = {"stock_transfer_out": HEADER, "stock_transfer_out_line": LINE}
KEYS = list(dict.fromkeys(key for columns in TABLES.values() for key, _ in columns.values()))


def sign_in(kingdee: dict[str, str]) -> K3CloudApiSdk:
    sdk = K3CloudApiSdk(kingdee["url"], timeout=120)
    sdk.InitConfig(*(kingdee[key] for key in ("acct_id", "username", "app_id", "app_secret", "url")))
    return sdk


def pages(kingdee: dict[str, str], since: object) -> Iterator[dict[str, list[Row]]]:
    """Each table's rows for some whole bills."""
    sdk, first = sign_in(kingdee), 0
    query = {"FormId": "STK_TRANSFEROUT", "FieldKeys": ",".join(KEYS), "OrderString": "FID ASC", "Limit": PAGE}
    while first is not None:
        where = f"(FModifyDate >= '{since}' or FApproveDate >= '{since}') and FID >= {first}"
        rows = json.loads(sdk.ExecuteBillQuery(query | {"FilterString": where}), parse_float=Decimal)
        # A full page may end inside its last bill, with which the next one then starts.
        first = rows[-1][0] if len(rows) == PAGE else None
        rows = [row for row in rows if row[0] != first]
        headers = list({row[0]: row for row in rows}.values())
        yield dict(zip(TABLES, (_named(headers, HEADER), _named(rows, LINE)), strict=True))


def _named(rows: list[list[Any]], columns: dict[str, tuple[str, str]]) -> list[Row]:
    places = [(name, KEYS.index(key)) for name, (key, _) in columns.items()]
    # Kingdee writes empty text as one space.
    return [
        {name: None if type(cell := row[place]) is str and cell == " " else cell for name, place in places}
        for row in rows
    ]
