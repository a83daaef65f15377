"""The five stock bills. Fields are listed in the order in which the screen is filled in."""

from dataclasses import replace

from qsyncd.sandbox.kingdee import master_forms as master
from qsyncd.sandbox.kingdee.master_forms import ORG, UNIT, WAREHOUSE, reference
from qsyncd.sandbox.kingdee.schema import Entity, Field, Form

OWNER_FORMS = {
    "BD_OwnerOrg": ORG,
    "BD_KeeperOrg": ORG,
    master.SUPPLIER: master.SUPPLIER,
    master.CUSTOMER: master.CUSTOMER,
}
_PARTNERS = (master.SUPPLIER, master.CUSTOMER)
PRICES = ("price", "tax_price")


def _required(field: Field) -> Field:
    return replace(field, required=True)


def _header(*fields: Field) -> Entity:
    return Entity("FBillHead", "BillHead").add(
        [
            Field("FID", "id", "内码", "integer", writable=False),
            Field("FBillNo", "number", "单据编号"),
            Field("FDocumentStatus", "status", "单据状态", options=tuple("ZABCD"), writable=False),
            Field("FCancelStatus", "cancel_status", "作废状态", options=("A", "B"), writable=False),
            Field("FCancelDate", "cancelled", "作废日期", "time", writable=False),
            Field("FCreateDate", "created", "创建日期", "time", writable=False),
            Field("FModifyDate", "modified", "最后修改日期", "time", writable=False),
            Field("FApproveDate", "approved", "审核日期", "time", writable=False),
            *fields,
        ]
    )


def _entry(key: str, entry_name: str, quantity_key: str, *fields: Field) -> Entity:
    return Entity(key, entry_name).add(
        [
            Field(f"{key}_FEntryID", "id", "分录内码", "integer", writable=False),
            Field(f"{key}_FSeq", "seq", "序号", "integer", writable=False),
            reference(
                "FMaterialId",
                "material",
                "物料编码",
                master.MATERIAL,
                required=True,
                resets=("unit", *PRICES),
            ),
            reference("FUnitID", "unit", "单位", UNIT, required=True, resets=PRICES),
            reference("FBaseUnitId", "base_unit", "基本单位", UNIT, writable=False),
            Field(quantity_key, "qty", "数量", "decimal", required=True),
            *fields,
        ]
    )


def _place(warehouse_key: str = "FStockId", prefix: str = "F") -> tuple[Field, ...]:
    cleared = ("location", "stock_status")
    return (
        reference(warehouse_key, "warehouse", "仓库", WAREHOUSE, required=True, resets=cleared),
        reference(f"{prefix}StockLocId", "location", "仓位", master.LOCATION),
        reference("FLot", "lot", "批号", master.LOT),
        reference(f"{prefix}StockStatusId", "stock_status", "库存状态", master.STOCK_STATUS),
    )


def _base_qty(key: str = "FBaseQty") -> Field:
    return Field(key, "base_qty", "基本单位数量", "decimal", writable=False)


_TYPE = reference("FBillTypeID", "bill_type", "单据类型", master.BILL_TYPE)
_ORG = reference("FStockOrgId", "org", "库存组织", ORG, required=True)
_DATE = Field("FDate", "date", "日期", "time")
_DIRECTION = Field("FStockDirect", "direction", "库存方向", options=("GENERAL", "RETURN"))
_DEPARTMENT = reference("FDeptId", "department", "部门", master.DEPARTMENT)
_SUPPLIER = reference("FSupplierID", "supplier", "供应商", master.SUPPLIER)
_HEAD_OWNER_TYPE = Field("FOwnerTypeIdHead", "owner_type", "货主类型", options=("BD_OwnerOrg", *_PARTNERS))
_HEAD_OWNER = reference("FOwnerIdHead", "owner", "货主", ORG, typed_by="owner_type")
_OWNER_TYPE = replace(_HEAD_OWNER_TYPE, key="FOwnerTypeId")
_OWNER = replace(_HEAD_OWNER, key="FOwnerId")
_KEEPER = (
    Field("FKeeperTypeId", "keeper_type", "保管者类型", options=("BD_KeeperOrg", *_PARTNERS)),
    reference("FKeeperId", "keeper", "保管者", ORG, typed_by="keeper_type"),
)
_NOTE = Field("FNote", "remark", "备注")
_ENTRY_NOTE = replace(_NOTE, key="FEntryNote")
_PRICE = Field("FPrice", "price", "单价", "decimal")

OTHER_OUTBOUND = Form(
    "STK_MisDelivery",
    "其他出库单",
    _header(
        _required(_TYPE),
        _ORG,
        reference("FPickOrgId", "pick_org", "领用组织", ORG, required=True),
        _required(_DIRECTION),
        _DATE,
        _DEPARTMENT,
        reference("FCustId", "customer", "客户", master.CUSTOMER),
        _required(_HEAD_OWNER_TYPE),
        _HEAD_OWNER,
        _NOTE,
    ),
    _entry(
        "FEntity",
        "BillEntry",
        "FQty",
        _base_qty(),
        *_place(),
        _OWNER_TYPE,
        _required(_OWNER),
        _ENTRY_NOTE,
        reference("FCostItem", "cost_item", "费用项目", master.COST_ITEM),
        *_KEEPER,
    ),
    number_prefix="QTCK",
    bill_type="QTCKD01_SYS",
    stock_sign=-1,
    one_of=("department", "customer"),
)

OTHER_INBOUND = Form(
    "STK_MISCELLANEOUS",
    "其他入库单",
    _header(
        _required(_TYPE),
        _ORG,
        _DIRECTION,
        _DATE,
        _DEPARTMENT,
        _SUPPLIER,
        _HEAD_OWNER_TYPE,
        _HEAD_OWNER,
        _NOTE,
    ),
    _entry(
        "FEntity",
        "STK_MISCELLANEOUSENTRY",
        "FQty",
        _base_qty(),
        *_place(),
        _ENTRY_NOTE,
        _OWNER_TYPE,
        _required(_OWNER),
        *_KEEPER,
        _PRICE,
    ),
    number_prefix="QTRK",
    bill_type="QTRKD01_SYS",
    stock_sign=1,
    one_of=("department", "supplier"),
)

PURCHASE_RETURN = Form(
    "PUR_MRB",
    "采购退料单",
    _header(
        _TYPE,
        _required(_DATE),
        Field("FMRTYPE", "return_type", "退料类型", default="B", options=("A", "B")),
        Field("FMRMODE", "return_mode", "退料方式", default="A", options=("A", "B")),
        Field("FREPLENISHMODE", "replenish_mode", "补料方式", options=("A", "B")),
        _ORG,
        reference("FRequireOrgId", "require_org", "需求组织", ORG),
        reference("FPurchaseOrgId", "purchase_org", "采购组织", ORG),
        _required(_SUPPLIER),
        replace(_NOTE, key="FDESCRIPTION"),
        _HEAD_OWNER_TYPE,
        _HEAD_OWNER,
    ),
    _entry(
        "FPURMRBENTRY",
        "PUR_MRBENTRY",
        "FRMREALQTY",
        Field("FKEAPAMTQTY", "deducted_qty", "扣款数量", "decimal"),
        Field("FREPLENISHQTY", "replaced_qty", "补料数量", "decimal"),
        reference("FPRICEUNITID", "price_unit", "计价单位", UNIT, required=True),
        *_place(),
        _NOTE,
        reference("FCarryUnitId", "carry_unit", "采购单位", UNIT, required=True),
        _OWNER_TYPE,
        _OWNER,
        Field("FGiveAway", "giveaway", "是否赠品", "flag"),
        Field("FENTRYTAXRATE", "tax_rate", "税率%", "decimal"),
        _PRICE,
        Field("FTAXPRICE", "tax_price", "含税单价", "decimal"),
    ),
    Entity("FPURMRBFIN", "PUR_MRBFIN").add(
        [
            reference("FSettleOrgId", "settle_org", "结算组织", ORG),
            reference("FSettleCurrId", "currency", "结算币别", master.CURRENCY),
            Field("FPRICETIMEPOINT", "price_time_point", "定价时点"),
        ]
    ),
    number_prefix="CGTL",
    bill_type="TLD01_SYS",
    stock_sign=-1,
)

SALES_RETURN = Form(
    "SAL_RETURNSTOCK",
    "销售退货单",
    _header(
        _TYPE,
        _ORG,
        reference("FSaleOrgId", "sale_org", "销售组织", ORG),
        _DATE,
        reference("FRetcustId", "customer", "退货客户", master.CUSTOMER),
        replace(_NOTE, key="FHeadNote"),
    ),
    _entry(
        "FEntity",
        "SAL_RETURNSTOCKENTRY",
        "FRealQty",
        Field("FRowType", "row_type", "产品类型", default="Standard"),
        Field("FMustqty", "expected_qty", "应退数量", "decimal"),
        Field("FSalUnitQty", "sales_qty", "销售数量", "decimal"),
        _base_qty("FBaseunitQty"),
        *_place(),
        _NOTE,
    ),
    number_prefix="XSTHD",
    bill_type="XSTHD01_SYS",
    stock_sign=1,
)

TRANSFER_OUT = Form(
    "STK_TRANSFEROUT",
    "分步式调出单",
    _header(
        _TYPE,
        _ORG,
        reference("FStockInOrgID", "to_org", "调入库存组织", ORG),
        _DATE,
        replace(_DIRECTION, key="FTransferDirect", default="GENERAL"),
        Field("FTransferBizType", "transfer_type", "调拨类型", options=("InnerOrgTransfer", "OverOrgTransfer")),
        Field("FVESTONWAY", "in_transit_owner", "在途归属", default="A", options=("A", "B")),
        _NOTE,
    ),
    _entry(
        "FSTKTRSOUTENTRY",
        "STK_STKTRANSFEROUTENTRY",
        "FQty",
        _base_qty(),
        *_place("FSrcStockID", "FSrc"),
        reference("FDestStockID", "to_warehouse", "调入仓库", WAREHOUSE),
        _ENTRY_NOTE,
    ),
    number_prefix="FBDC",
    bill_type="FBDC01_SYS",
    stock_sign=-1,
)

BILL_FORMS = (OTHER_OUTBOUND, OTHER_INBOUND, PURCHASE_RETURN, SALES_RETURN, TRANSFER_OUT)
