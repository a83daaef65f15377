"""Bare clients for the three protocols. The signing vectors check the servers that they talk to."""

import hashlib
import json
from datetime import datetime
from decimal import Decimal
from pathlib import Path

from qsyncd.sandbox import CHINA
from qsyncd.sandbox.wangdiantong.signatures import direct_signature, qimen_signature

NOW = datetime(2026, 3, 2, 9, 30, tzinfo=CHINA)
STUB = "Kingdee.BOS.WebApi.ServicesStub"


def vectors(vendor):
    return json.loads((Path(__file__).parents[1] / "vectors" / f"{vendor}.json").read_text("utf-8"))


class Clock:
    def __init__(self):
        self.now = NOW.timestamp()

    def __call__(self):
        return self.now


async def post(http, url, **request):
    async with http.post(url, **request) as reply:
        reply.raise_for_status()
        return json.loads(await reply.text(), parse_float=Decimal)


class KingdeeClient:
    def __init__(self, http, sim):
        self.http, self.sim, self.session = http, sim, ""

    async def send(self, operation, service="DynamicFormService", **request):
        url = f"{self.sim.url}/{STUB}.{service}.{operation}.common.kdsvc"
        return await post(self.http, url, **{"headers": {"kdservice-sessionid": self.session}} | request)

    async def login(self):
        account, now = self.sim.account, str(int(self.sim.clock()))
        names = [account.acct_id, account.username, account.app_id]
        sign = hashlib.sha256("".join(sorted([*names, account.app_secret, now])).encode()).hexdigest()
        reply = await self.send("LoginBySign", "AuthService", json={"parameters": [*names, now, sign, 2052]})
        self.session = reply["KDSVCSessionId"]

    async def query(self, form, keys, where="", **more):
        data = {"FormId": form, "FieldKeys": keys, "FilterString": where, **more}
        return await self.send("ExecuteBillQuery", json={"data": data})

    async def call(self, operation, form="STK_MisDelivery", **data):
        return (await self.send(operation, json={"formid": form, "data": data}))["Result"]

    async def status(self, operation, form="STK_MisDelivery", **data):
        return (await self.call(operation, form, **data))["ResponseStatus"]

    async def errors(self, operation, form="STK_MisDelivery", **data):
        return " ".join(error["Message"] for error in (await self.status(operation, form, **data))["Errors"])


class JushuitanClient:
    def __init__(self, http, sim):
        self.http, self.sim, self.token = http, sim, sim.issue_token()

    async def send(self, path, **form):
        form |= {
            "app_key": self.sim.account.app_key,
            "timestamp": str(int(self.sim.clock())),
            "charset": "utf-8",
        }
        text = self.sim.account.app_secret + "".join(name + form[name] for name in sorted(form))
        return await post(self.http, self.sim.url + path, data=form | {"sign": hashlib.md5(text.encode()).hexdigest()})

    async def call(self, path, **biz):
        return await self.send(f"/open/{path}", access_token=self.token, version="2", biz=json.dumps(biz))

    async def query(self, **biz):
        return await self.call("other/inout/query", **biz)

    async def ids(self, **biz):
        return [row["io_id"] for row in (await self.query(**biz))["data"]["datas"]]

    async def upload(self, **changes):
        biz = {"type": "in", "external_id": "X1", "is_confirm": True, "items": [{"sku_id": "0017", "qty": 2}]}
        return await self.call("jushuitan/otherinout/upload", **biz | changes)


class WangdiantongClient:
    def __init__(self, http, sim):
        self.http, self.sim = http, sim

    def _business(self, changes):
        usual = {"start_time": "2026-03-02 00:00:00", "end_time": "2026-03-02 09:30:00", "order_type": 6}
        params = usual | {"sid": self.sim.account.sid} | changes
        return {name: str(value) for name, value in params.items() if value is not None}

    async def direct(self, **changes):
        account = self.sim.account
        form = self._business({"appkey": account.direct_app_key, "timestamp": int(self.sim.clock())} | changes)
        form["sign"] = direct_signature(form, account.direct_secret)
        return await post(self.http, f"{self.sim.direct_url}/stockin_order_query.php", data=form)

    async def qimen(self, **changes):
        account = self.sim.account
        system = {
            "method": "wdt.stockin.order.query",
            "app_key": account.qimen_app_key,
            "target_app_key": account.target_app_key,
            "timestamp": f"{self.sim.moment():%Y-%m-%d %H:%M:%S}",
            "v": "2.0",
            "format": "json",
            "sign_method": "md5",
        }
        form = self._business(system | changes)
        form["sign"] = qimen_signature(form, account.qimen_secret, with_empty_values=False)
        return await post(self.http, self.sim.url, data=form)

    async def numbers(self, **changes):
        return [row["stockin_no"] for row in (await self.direct(**changes))["stockin_list"]]


def ref(code):
    return {"FNumber": code}


def outbound_line(material="01.0001", qty=2, warehouse="CK001", **more):
    return {
        "FMaterialId": ref(material),
        "FUnitID": ref("Pcs"),
        "FQty": qty,
        "FStockId": ref(warehouse),
        "FOwnerTypeId": "BD_OwnerOrg",
        "FOwnerId": ref("100"),
    } | more


def outbound(number="JST-1", *lines, **more):
    return {
        "FID": 0,
        "FBillNo": number,
        "FBillTypeID": {"FNUMBER": "QTCKD01_SYS"},
        "FStockOrgId": ref("100"),
        "FPickOrgId": ref("100"),
        "FStockDirect": "GENERAL",
        "FDate": "2026-03-02",
        "FDeptId": ref("BM000001"),
        "FOwnerTypeIdHead": "BD_OwnerOrg",
        "FOwnerIdHead": ref("100"),
        "FEntity": list(lines) or [outbound_line()],
    } | more
