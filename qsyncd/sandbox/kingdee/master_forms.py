"""The forms of master data and stock on hand."""

from typing import Any

from qsyncd.sandbox.kingdee.schema import Entity, Field, Form

ORG = "ORG_Organizations"
UNIT = "BD_UNIT"
MATERIAL = "BD_MATERIAL"
WAREHOUSE = "BD_STOCK"
SUPPLIER = "BD_Supplier"
DEPARTMENT = "BD_Department"
CONVERSION = "BD_MATERIALUNITCONVERT"
INVENTORY = "STK_Inventory"
# No source confirms the ids and primary keys of the forms below; bills need them to point at.
CUSTOMER = "BD_Customer"
COST_ITEM = "BD_Expense"
STOCK_STATUS = "BD_StockStatus"
CURRENCY = "BD_Currency"
BILL_TYPE = "BOS_BillType"
LOT = "BD_BatchMainFile"
LOCATION = "BD_FLEXVALUESDETAIL"
LOCATION_VALUE = "BD_FLEXVALUES"

AVAILABLE = "KCZT01_SYS"


def reference(key: str, name: str, label: str, lookup: str, **more: Any) -> Field:
    return Field(key, name, label, "reference", lookup, **more)


def _table(form_id: str, label: str, primary_key: str, *fields: Field) -> Form:
    key = Field(primary_key, "id", "内码", "text" if form_id == BILL_TYPE else "integer")
    return Form(form_id, label, Entity("FBillHead", form_id).add([key, *fields]))


def _master(form_id: str, label: str, primary_key: str, *fields: Field) -> Form:
    return _table(
        form_id,
        label,
        primary_key,
        Field("FNumber", "number", "编码"),
        Field("FName", "name", "名称"),
        Field("FDocumentStatus", "status", "数据状态"),
        Field("FForbidStatus", "forbid_status", "禁用状态"),
        *fields,
    )


_USE_ORG = reference("FUseOrgId", "org", "使用组织", ORG)

MASTER_FORMS = (
    _master(ORG, "组织机构", "FOrgID", Field("FOrgFunctions", "functions", "组织职能")),
    _master(
        UNIT,
        "计量单位",
        "FUNITID",
        Field("FUnitGroupId", "group", "单位组", "integer"),
        Field("FPrecision", "precision", "精度", "integer"),
    ),
    _master(
        MATERIAL,
        "物料",
        "FMATERIALID",
        _USE_ORG,
        reference("FBaseUnitId", "unit", "基本单位", UNIT),
        reference("FStoreUnitID", "store_unit", "库存单位", UNIT),
        reference("FSaleUnitId", "store_unit", "销售单位", UNIT),
        reference("FPurchaseUnitId", "store_unit", "采购单位", UNIT),
        Field("FStoreURNom", "store_denominator", "库存单位换算率分母", "decimal"),
        Field("FStoreURNum", "store_numerator", "库存单位换算率分子", "decimal"),
        Field("FSpecification", "specification", "规格型号"),
        Field("FBARCODE", "barcode", "条码"),
        Field("FIsBatchManage", "lot_managed", "启用批号管理", "flag"),
        Field("FModifyDate", "modified", "修改日期", "time"),
    ),
    _master(
        WAREHOUSE,
        "仓库",
        "FStockId",
        _USE_ORG,
        Field("FIsOpenLocation", "has_locations", "启用仓位管理", "flag"),
        Field("FAllowMinusQty", "allow_negative", "允许即时库存负库存", "flag"),
    ),
    _master(SUPPLIER, "供应商", "FSupplierId", _USE_ORG, Field("FAuditDate", "modified", "审核日期", "time")),
    _master(CUSTOMER, "客户", "FCUSTID", _USE_ORG),
    _master(DEPARTMENT, "部门", "FDEPTID", _USE_ORG),
    _master(COST_ITEM, "费用项目", "FEXPID"),
    _master(STOCK_STATUS, "库存状态", "FSTOCKSTATUSID"),
    _master(CURRENCY, "币别", "FCURRENCYID"),
    _master(BILL_TYPE, "单据类型", "FBILLTYPEID"),
    _master(LOT, "批号主档", "FLOTID"),
    _master(LOCATION_VALUE, "仓位值", "FEntryID"),
    _table(LOCATION, "仓位", "FID"),  # gains a field for each dimension that the account uses
    _table(
        CONVERSION,
        "物料单位换算",
        "FUNITCONVERTRATEID",
        _USE_ORG,
        Field("FDocumentStatus", "status", "数据状态"),
        Field("FForbidStatus", "forbid_status", "禁用状态"),
        reference("FMaterialId", "material", "物料", MATERIAL),
        reference("FCurrentUnitId", "unit", "单位", UNIT),
        reference("FDestUnitId", "base_unit", "基本单位", UNIT),
        Field("FConvertNumerator", "numerator", "换算分子", "decimal"),
        Field("FConvertDenominator", "denominator", "换算分母", "decimal"),
        Field("FConvertType", "type", "换算类型"),
    ),
    _table(
        INVENTORY,
        "即时库存",
        "FID",
        reference("FStockOrgId", "org", "库存组织", ORG),
        reference("FStockId", "warehouse", "仓库", WAREHOUSE),
        reference("FMaterialId", "material", "物料", MATERIAL),
        reference("FStockLocId", "location", "仓位", LOCATION),
        reference("FLot", "lot", "批号", LOT),
        reference("FStockStatusId", "stock_status", "库存状态", STOCK_STATUS),
        reference("FBaseUnitId", "base_unit", "基本单位", UNIT),
        Field("FBaseQty", "base_qty", "库存量(基本单位)", "decimal"),
        Field("FUpdateTime", "modified", "最后更新日期", "time"),
        # These read 0 on real servers.
        Field("FQty", "unset", "库存量(主单位)", "decimal"),
        Field("FAVBQty", "unset", "可用量(主单位)", "decimal"),
        Field("FBaseAVBQty", "unset", "可用量(基本单位)", "decimal"),
    ),
)
