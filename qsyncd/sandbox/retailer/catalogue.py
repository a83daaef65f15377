"""What the sample retailer sells, where it keeps it, and whom it trades with."""

from dataclasses import dataclass
from decimal import Decimal

PIECE, BOX, BOX_SIZE = "Pcs", "Box", 12
LOTS = ("2603A", "2607B", "2611C")
ORGS = {"100": "青禾家居（杭州）有限公司", "200": "青禾家居（广州）有限公司"}
DEPARTMENTS = {"BM000001": "仓储部", "BM000002": "电商运营部"}
COST_ITEMS = {"CI001": "样品及赠品", "CI002": "存货损耗"}
DEFECTIVE = "BLP"  # a stock status of the retailer's own
# These two exist in Kingdee alone, and move no stock.
SERVICE = ("FW.0001", "退货运费")
KIT = ("TJ.0001", "乔迁餐具礼盒")


@dataclass(frozen=True)
class Product:
    code: str
    material: str
    name: str
    cost: Decimal
    lot_managed: bool = False
    boxed: bool = False


@dataclass(frozen=True)
class Warehouse:
    kingdee: str
    name: str
    org: str
    site: int  # Jushuitan's wms_co_id
    category: int  # and wh_id
    wangdiantong: str
    department: str = "BM000001"
    cost_item: str = "CI001"
    location: str = ""
    stock_status: str = ""


@dataclass(frozen=True)
class Partner:
    code: int
    kingdee: str
    name: str


PRODUCTS = (
    Product("CUP-RED", "01.0001", "陶瓷马克杯（朱红）", Decimal("12.50"), boxed=True),
    Product("CUP-BLU", "01.0002", "陶瓷马克杯（黛蓝）", Decimal("12.50"), boxed=True),
    Product("CUP-GLS", "01.0003", "高硼硅玻璃杯", Decimal("8.80"), boxed=True),
    Product("0017", "01.0004", "竹制筷子（十双装）", Decimal("6.20"), boxed=True),
    Product("1e5", "01.0005", "硅胶隔热垫", Decimal("3.35")),
    Product("BOWL-45", "01.0006", "青瓷饭碗 4.5寸", Decimal("7.60"), boxed=True),
    Product("BOWL-80", "01.0007", "青瓷汤碗 8寸", Decimal("21.00")),
    Product("PLT-10", "01.0008", "釉下彩餐盘 10寸", Decimal("18.40"), boxed=True),
    Product("POT-TEA", "01.0009", "紫砂茶壶 260ml", Decimal("86.00")),
    Product("PAN-28", "01.0010", "铸铁煎锅 28cm", Decimal("92.30")),
    Product("BRD-BAM", "01.0011", "整竹砧板", Decimal("33.00")),
    Product("JAR-1L", "01.0012", "玻璃密封罐 1L", Decimal("9.90"), boxed=True),
    Product("TWL-GRY", "01.0013", "长绒棉毛巾（浅灰）", Decimal("11.20")),
    Product("TWL-WHT", "01.0014", "长绒棉浴巾（米白）", Decimal("36.50")),
    Product("PLW-LTX", "01.0015", "天然乳胶枕", Decimal("78.00")),
    Product("QLT-200", "01.0016", "桑蚕丝被 200×230", Decimal("419.00")),
    Product("SHT-180", "01.0017", "水洗棉四件套 1.8m", Decimal("156.00")),
    Product("CSH-LIN", "01.0018", "亚麻抱枕套", Decimal("14.75")),
    Product("MAT-DIA", "01.0019", "硅藻土地垫", Decimal("24.60")),
    Product("BOX-L", "01.0020", "折叠收纳箱（大号）", Decimal("27.30")),
    Product("HNG-WD", "01.0021", "榉木衣架（五只装）", Decimal("19.90")),
    Product("BSK-RAT", "01.0022", "藤编脏衣篮", Decimal("45.00")),
    Product("LMP-DSK", "01.0023", "原木台灯", Decimal("68.80")),
    Product("VAS-WHT", "01.0024", "素烧花瓶", Decimal("23.10")),
    Product("CDL-OSM", "01.0025", "桂花香薰蜡烛", Decimal("16.80"), lot_managed=True, boxed=True),
    Product("DIF-TEA", "01.0026", "白茶无火香薰 150ml", Decimal("22.40"), lot_managed=True),
    Product("OIL-LAV", "01.0027", "薰衣草精油 10ml", Decimal("13.65"), lot_managed=True),
    Product("SOP-OLV", "01.0028", "橄榄手工皂", Decimal("5.45"), lot_managed=True, boxed=True),
    Product("DET-1L", "01.0029", "植萃洗衣液 1L", Decimal("15.30"), lot_managed=True),
    Product("SAC-CAM", "01.0030", "香樟木防虫包", Decimal("4.125"), lot_managed=True),
)
BOXED = tuple(product for product in PRODUCTS if product.boxed)

SITES = {20001: "杭州", 20002: "广州"}
WAREHOUSES = (
    Warehouse("CK001", "杭州成品仓", "100", 20001, 1, "WH01"),
    Warehouse("CK002", "杭州退货仓", "100", 20001, 2, "WH02", department="BM000002", location="A-01"),
    Warehouse("CK003", "杭州次品仓", "100", 20001, 4, "WH03", cost_item="CI002", stock_status=DEFECTIVE),
    Warehouse("CK004", "广州成品仓", "200", 20002, 1, "华南一号仓"),
)
SUPPLIERS = (
    Partner(301, "VEN00001", "景德镇昌南陶瓷厂"),
    Partner(302, "VEN00002", "南通锦纶家纺有限公司"),
    Partner(303, "VEN00003", "安吉竹韵工艺品有限公司"),
)
CUSTOMERS = (
    Partner(501, "CUST0001", "青禾家居天猫旗舰店"),
    Partner(502, "CUST0002", "杭州湖滨生活馆"),
    Partner(503, "CUST0003", "莫干山云栖民宿"),
)
