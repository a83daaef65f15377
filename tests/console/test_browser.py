"""A bookkeeper's day, in Chromium."""

import asyncio
import re
import sys
from subprocess import PIPE

import openpyxl
from playwright.async_api import expect

from qsyncd.sandbox.line import Line
from tests.console.clerk import OUTBOUND, PASSWORD
from tests.support.processes import until

PHONE = {"width": 360, "height": 740}


async def sign_in(page):
    """By keyboard alone."""
    await expect(page.locator("[name=name]")).to_be_focused()
    await page.keyboard.type("mei")
    await page.keyboard.press("Tab")
    await page.keyboard.insert_text(PASSWORD)
    await page.keyboard.press("Enter")
    await page.wait_for_url(lambda url: "sign-in" not in url)


async def test_a_missing_mapping_is_mended_and_a_conflict_accepted(site, start, tab):
    site.jushuitan.add_sku("SKU-88", "手绘盖碗")
    site.kingdee.add_material("01.0088", "手绘盖碗")
    site.kingdee.add_stock("01.0088", "CK001", 100)
    held = [site.jushuitan.add_document([Line("SKU-88", 2)], site=20001) for _ in range(2)]
    edited = site.jushuitan.add_document([Line("CUP-RED", 12)], site=20001)
    page = await tab(f"{await start()}/attention")
    await sign_in(page)

    cause = page.get_by_role("article").filter(has_text="SKU-88 has no material")
    await expect(cause).to_contain_text("2 documents")
    await cause.get_by_label("Kingdee code").fill("01.002")
    await expect(page.locator("[id='items:kingdee'] option")).to_have_count(10)
    await cause.get_by_label("Kingdee code").fill("01.0088")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("heading", name="Nothing needs attention")).to_be_visible()
    await until(lambda: [bill["status"] for bill in site.kingdee.bills(OUTBOUND)] == ["C"] * 3)
    assert site.kingdee.bill(OUTBOUND, f"JST-{held[0]}")["lines"][0]["material"] == "01.0088"

    # It appears without a reload.
    site.jushuitan.edit(edited, qty={0: 10})
    await page.get_by_role("link", name="Open and decide").click()
    await expect(page.get_by_role("main")).to_contain_text("the source has 10, the target 12")
    await page.get_by_text("Accept the difference…").click()
    await page.get_by_label("Why is the difference right?").fill("Two were broken <b>later</b>")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("heading", level=1)).to_contain_text("Delivered")
    assert (await site.document(edited))["reason"] == "Accepted by mei: Two were broken <b>later</b>"
    await expect(page.locator(".timeline")).to_contain_text("Two were broken <b>later</b>")

    await page.get_by_role("link", name="Documents").first.click()
    await page.get_by_label("Item code").fill("SKU-88")
    await page.keyboard.press("Enter")
    await expect(page.locator("tbody .tag")).to_have_text(["Delivered"] * 2)


async def test_a_sheet_is_downloaded_edited_and_uploaded_without_scripts(site, start, tab):
    page = await tab(f"{await start()}/mappings", locale="zh-CN", java_script_enabled=False)
    await sign_in(page)
    async with page.expect_download() as download:
        await page.get_by_role("link", name="Excel").click()
    await (await download.value).save_as(path := site.folder / "商品.xlsx")
    book = openpyxl.load_workbook(path)
    assert [cell.value for cell in book.active[2]] == ["jushuitan", "0017", "01.0004", "Pcs"]

    async def upload():
        book.save(path)
        await page.locator("[type=file]").set_input_files(path)
        await page.get_by_role("button", name="预览变更").click()

    book.active["C2"] = "#N/A"
    await page.get_by_role("link", name="上传").click()
    await upload()
    await expect(page.get_by_role("alert")).to_contain_text("商品.xlsx：单元格 C2 的内容是“#N/A”")

    book.active["C2"] = "01.0005"
    book.active.append(["jushuitan", "新品-1", "01.0006", "Pcs"])
    await upload()
    await expect(page.locator(".totals dd")).to_have_text(["1", "1", "59"])
    await expect(page.locator("del")).to_have_text("01.0004")
    assert (await site.perform("mappings.export", table="items", workbook=False))["rows"] == 60
    await page.get_by_role("button", name="导入").click()
    assert (await site.perform("mappings.export", table="items", workbook=False))["rows"] == 61

    await page.get_by_role("link", name="0017").first.click()
    await page.get_by_role("link", name="English").click()
    await expect(page.get_by_label("Kingdee code")).to_have_value("01.0005")
    await expect(page.locator(".timeline > li").first).to_contain_text("mei uploaded 商品.xlsx")


async def test_the_demo_opens_signed_in_with_problems_and_fits_a_phone(tmp_path, tab):
    demo = await asyncio.create_subprocess_exec(sys.executable, "-m", "qsyncd", "demo", cwd=tmp_path, stdout=PIPE)
    try:
        link = re.search(r"(http://\S+)/sign-in\S+", (await demo.stdout.readuntil(b"/healthz")).decode())
        page = await tab(link[0], locale="zh-CN", viewport=PHONE)
        await page.get_by_role("link", name="待处理").click()
        await expect(page.locator(".size .tag")).to_have_text(["等待中", "失败", "冲突", "等待中"])
        await expect(page.get_by_role("main")).to_contain_text("源系统为 10，目标系统为 12")
        for path in ("/", "/attention", "/documents", "/documents/1", "/mappings/warehouses", "/runs", "/activity"):
            assert (await page.goto(link[1] + path)).ok
            assert await page.locator("html").evaluate("html => html.scrollWidth") == PHONE["width"], path
        await page.goto(f"{link[1]}/documents?state=dead")
        await page.get_by_text("全选").click()
        await expect(page.locator("[name=id]:checked")).to_have_count(2)
    finally:
        demo.terminate()
        assert await demo.wait() == 0
