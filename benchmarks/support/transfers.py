"""Transfer bills by the hundred thousand, and the check that MariaDB holds them."""

from datetime import datetime
from decimal import Decimal
from random import Random

from benchmarks.support.bench import Bench
from qsyncd.sandbox import Line
from qsyncd.sandbox.retailer.catalogue import LOTS, PRODUCTS, WAREHOUSES
from tests.support import mariadb
from tests.support.processes import until
from tests.support.site import NEVER_SOON, Site
from tests.support.truth import TRANSFER

ROW_ONE = 30_000
ORIGINALS = 200
# Each column, with the simulator's name for it.
HEADER = {"bill.id": "id", "bill_no": "number", "bill_date": "date", "stock_org": "org", "stock_in_org": "to_org"}
HEADER |= {"status": "status", "cancel_status": "cancel_status", "direction": "direction", "bill.note": "remark"}
HEADER |= {"business_type": "transfer_type", "modified_at": "modified", "approved_at": "approved"}
LINE = {"line.id": "id", "src_stock": "warehouse", "dest_stock": "to_warehouse", "line.note": "remark"}
LINE |= {name: name for name in ("material", "unit", "qty", "base_unit", "base_qty", "lot")}
COMPARED = f"""SELECT {", ".join(HEADER | LINE)}
FROM stock_transfer_out_line AS line LEFT JOIN stock_transfer_out AS bill ON bill_id = bill.id ORDER BY line.id"""


async def set_up(bench: Bench, site: Site, bills: int, lines: int = 5) -> None:
    """The strategy `transfers`, so many bills for it to read, and an empty database."""
    rng, numbers = Random(0), []
    for _ in range(min(bills, ORIGINALS)):
        source, destination = rng.sample(WAREHOUSES, 2)
        rows = [
            Line(
                product.material,
                Decimal(rng.randint(1, 9999)) / 100,
                lot=rng.choice(LOTS) if product.lot_managed else "",
                to_warehouse=destination.kingdee,
            )
            for product in rng.sample(PRODUCTS, lines)
        ]
        header = {"org": source.org, "to_org": destination.org, "remark": f"调往{destination.name}"}
        at = site.ago(seconds=rng.randint(86400, 30 * 86400))
        numbers.append(site.kingdee.add_bill(TRANSFER, rows, warehouse=source.kingdee, at=at, **header))
    for turn in range(len(numbers), bills):
        site.kingdee.copy_bill(TRANSFER, numbers[turn % len(numbers)])
    await site.use("transfers", mapped=False, poll=NEVER_SOON, reconcile="")
    site.connections["reports"] = await bench.mariadb.new_database()


async def assert_copied(site: Site, bills: int) -> None:
    """MariaDB holds this many bills, and each line by line as Kingdee has it."""
    async with await mariadb.connect(site.connections["reports"]) as link, link.cursor() as cursor:
        await cursor.execute("SELECT id FROM stock_transfer_out ORDER BY id")
        ids = [one for (one,) in await cursor.fetchall()]
        await cursor.execute(COMPARED)
        rows = await cursor.fetchall()
    assert len(ids) == bills, f"MariaDB holds {len(ids)} bills, not {bills}"
    expected = (
        (*(_as_stored(bill[name]) for name in HEADER.values()), *(line[name] for name in LINE.values()))
        for bill in (site.kingdee.bill(TRANSFER, one) for one in ids)
        for line in bill["lines"]
    )
    for ours, theirs in zip(rows, expected, strict=True):
        assert ours == theirs, f"MariaDB has {ours} where Kingdee has {theirs}"


def _as_stored(value: object) -> object:
    if isinstance(value, datetime):
        return value.replace(tzinfo=None, microsecond=value.microsecond // 1000 * 1000)
    return value


async def until_delivered(site: Site, bills: int) -> None:
    async def done() -> bool:
        return (await site.counts()).get("delivered", 0) >= bills

    await until(done, seconds=3600, every=0.1)
