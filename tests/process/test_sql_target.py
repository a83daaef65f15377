import asyncio

from qsyncd.sandbox import Line
from tests.support import mariadb as sql
from tests.support.processes import until
from tests.support.truth import TRANSFER, assert_mirrored


async def assert_follows(site):
    reports = site.connections["reports"]
    headers = await sql.query(reports, "SELECT * FROM stock_transfer_out ORDER BY id")
    assert_mirrored(site, headers, await sql.query(reports, "SELECT * FROM stock_transfer_out_line ORDER BY id"))


def transfer(site, **header):
    lines = [Line("01.0001", 1, to_warehouse="CK002"), Line("01.0002", 2, to_warehouse="CK002")]
    return site.kingdee.add_bill(TRANSFER, lines, warehouse="CK001", **header)


async def test_it_follows_changes_and_keeps_the_users_own_columns(site, mariadb):
    reports = site.connections["reports"] = await mariadb.new_database()
    edited, deleted, unaudited = (transfer(site, at=site.ago(days=20)) for _ in range(3))
    await site.use("transfers")
    await site.sync()
    await sql.query(reports, "ALTER TABLE stock_transfer_out ADD checked_by TEXT")
    await sql.query(reports, "UPDATE stock_transfer_out SET checked_by = 'Li'")

    site.kingdee.edit(TRANSFER, edited, qty={1: 7}, remove_line=0)
    site.kingdee.delete(TRANSFER, deleted)
    site.kingdee.unaudit(TRANSFER, unaudited)
    assert await site.sync() == {"delivered": 2, "skipped": 1}
    await assert_follows(site)
    assert await sql.query(reports, "SELECT DISTINCT checked_by FROM stock_transfer_out") == [{"checked_by": "Li"}]


async def test_a_field_added_to_the_strategy_gets_a_column(site, mariadb):
    reports = site.connections["reports"] = await mariadb.new_database()
    number = transfer(site)
    await site.use("transfers")
    await site.sync()
    site.strategies["transfers"] |= {"read": {"header": {"kind": "FBillTypeID.FNumber"}}}
    site.strategies["transfers"] |= {"header": {"kind": "{{ doc.kind }}"}}
    await site.sync()
    rows = await sql.query(reports, "SELECT bill_no, kind FROM stock_transfer_out")
    assert rows == [{"bill_no": number, "kind": "FBDC01_SYS"}]


async def test_a_value_that_does_not_fit_holds_only_its_document(site, mariadb):
    reports = site.connections["reports"] = await mariadb.new_database()
    numbers = [transfer(site, remark="x" * (50 if index == 3 else 5)) for index in range(9)]
    await site.use("transfers", write={"columns": {"note": "text(10)"}})
    assert await site.sync() == {"delivered": 8, "dead": 1}
    assert "too long for column 'note'" in (await site.document(numbers[3]))["reason"]
    assert len(await sql.query(reports, "SELECT * FROM stock_transfer_out_line")) == 16


async def test_a_wrong_password_is_named_and_loses_nothing(site, mariadb):
    reports = await mariadb.new_database()
    site.connections["reports"] = reports | {"password": "wrong-password-1"}
    transfer(site)
    await site.use("transfers")
    result = await site.cli("sync")
    assert result.status == 2
    assert "check user, password and database" in result.out
    assert "wrong-password-1" not in result.said
    site.connections["reports"] = reports
    assert await site.sync() == {"delivered": 1}


async def test_the_server_restarts_in_mid_transaction(site, mariadb):
    reports = site.connections["reports"] = await mariadb.new_database()
    numbers = [transfer(site) for _ in range(20)]
    await site.use("transfers")
    await site.sync()
    for number in numbers:
        site.kingdee.edit(TRANSFER, number, qty={0: 9}, remark="edited")
    # The lock stops the write after it has written the headers.
    blocker = await sql.connect(reports)
    await blocker.begin()
    await blocker.cursor().execute("SELECT * FROM stock_transfer_out_line FOR UPDATE")
    site.retry |= {"first_delay": 0.2, "max_attempts": 8}
    syncing = asyncio.create_task(site.sync())
    blocked = "SELECT 1 FROM information_schema.innodb_trx WHERE trx_state = 'LOCK WAIT' AND trx_rows_modified > 0"
    await until(lambda: sql.query(reports, blocked), every=0.2)

    mariadb.kill()
    blocker.close()
    await asyncio.to_thread(mariadb.start)
    assert await syncing == {"delivered": 20}
    await assert_follows(site)
    assert (await site.document(numbers[0]))["attempts"] == 0


async def test_a_commit_that_lands_late_leaves_no_line_behind(site, mariadb):
    site.connections["reports"] = table = await mariadb.new_database()
    await site.use("transfers")
    site.retailer.transfer_out()
    await site.sync()
    bill = site.kingdee.bill(TRANSFER, site.retailer.transfer_out())["id"]
    waits = "SHOW GLOBAL STATUS LIKE 'Innodb_row_lock_current_waits'"

    async def blocked():
        return (await sql.query(table, waits))[0]["Value"] != "0"

    # As an earlier write of the bill would be, from when it had another line.
    async with await sql.connect(table) as late, late.cursor() as cursor:
        await late.begin()
        await cursor.execute(f"INSERT INTO stock_transfer_out (id) VALUES ({bill})")
        await cursor.execute(f"INSERT INTO stock_transfer_out_line (id, bill_id) VALUES (1, {bill})")
        syncing = asyncio.create_task(site.sync())
        await until(blocked)
        await late.commit()
    await syncing
    assert await site.differences(1) == []
