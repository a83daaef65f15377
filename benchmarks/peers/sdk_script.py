"""Look up, save, submit and audit one bill at a time, on the vendor's SDK. The bills come ready-made in bills.json."""

import json
import tomllib
from pathlib import Path

from transfers import sign_in

FORM = "STK_MisDelivery"


def result(reply: str) -> dict[str, object]:
    outcome = json.loads(reply)["Result"]
    if not outcome["ResponseStatus"]["IsSuccess"]:
        raise SystemExit(reply)
    return outcome


sdk = sign_in(tomllib.loads(Path("config.toml").read_text("utf-8"))["connections"]["kingdee"])
for bill in json.loads(Path("bills.json").read_bytes()):
    look_up = {"FormId": FORM, "FieldKeys": "FID", "FilterString": f"FBillNo = '{bill['FBillNo']}'"}
    if not json.loads(sdk.ExecuteBillQuery(look_up)):
        saved = {"Ids": str(result(sdk.Save(FORM, {"IsVerifyBaseDataField": True, "Model": bill}))["Id"])}
        result(sdk.Submit(FORM, saved))
        result(sdk.Audit(FORM, saved))
