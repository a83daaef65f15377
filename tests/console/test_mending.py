"""Held documents by cause, and the mapping pages."""

import csv
import io

import aiohttp

from qsyncd.sandbox.line import Line
from tests.console.clerk import OUTBOUND, counted
from tests.support.processes import until

MARKUP = "<img src=x>\"'/..?#%_{0}"


async def test_causes_come_largest_first_and_follow_their_documents(site, start, clerk):
    for codes in (["A"], ["B"], ["B", "B", "A"], ["B", MARKUP]):
        site.jushuitan.add_document([Line(code, 1) for code in codes], site=20001)
    mei = clerk(await start())
    await counted(site, waiting=4)
    page = await mei.sign_in(path="/sign-in?next=/attention")
    titles = [f"{code} has no material in Kingdee" for code in ("B", "A", MARKUP)]
    assert sorted(titles, key=page.text.index) == titles
    assert "3 documents" in page.text
    assert "<img src=x" not in page.html
    b, a, odd = dict.fromkeys(page.values("cause"))
    newest = page.values("newest")[0]

    # While the strategy is paused, a mend shows as made, and the other causes stay in view.
    await mei.post("/strategies/other_outbound/pause")
    mend = {"back": "/attention", "cause": odd}
    assert "Type or pick a code first" in (await mei.post("/attention/mend", mend)).text
    page = await mei.post("/attention/mend", mend | {"cell.kingdee": "01.0001", "cell.unit": "Pcs"})
    assert f"{MARKUP} is mapped now" in page.text
    assert titles[0] in page.text
    assert "mended already" in (await mei.post("/attention/mend", mend | {"cell.kingdee": "01.0002"})).text
    await mei.post("/strategies/other_outbound/resume")

    # A row that lacks a cell asks for that cell.
    await mei.post("/attention/mend", {"cause": a, "cell.kingdee": "01.0002"})

    async def asks_for_the_unit():
        return "A is missing: Unit" in (await mei.get("/attention")).text

    await until(asks_for_the_unit)
    await mei.post("/attention/mend", {"cause": a, "cell.unit": "Pcs"})
    await counted(site, waiting=3, delivered=1)

    # One that arrives after the page was shown is not skipped unseen.
    site.jushuitan.add_document([Line("B", 1)], site=20001)
    await counted(site, waiting=4, delivered=1)
    assert len((await mei.get("/attention/cause", params={"cause": b})).links(r"/documents/\d+")) == 4
    skip = {"back": "/attention", "cause": b, "newest": newest, "decision": "skip", "note": "samples"}
    page = await mei.post("/attention/decide", skip)
    assert await site.counts() == {"waiting": 1, "skipped": 3, "delivered": 1}
    assert list(dict.fromkeys(page.values("cause"))) == [b]
    assert "mei Skip samples 3 documents" in (await mei.get("/activity")).text

    [row] = set((await mei.get("/mappings/items", params={"q": MARKUP})).links(r"/mappings/items/row\?[^\"]*"))
    assert (await mei.get(row)).values("cell.code") == [MARKUP]


async def test_a_mistyped_code_leads_back_to_its_row(site, start, clerk):
    site.jushuitan.add_document([Line("NEW", 1)], site=20001)
    mei = clerk(await start())
    await counted(site, waiting=1)
    cause = (await mei.sign_in(path="/sign-in?next=/attention")).values("cause")[0]
    assert 'data-refresh="3"' in (await mei.get("/attention/cause", params={"cause": cause})).html
    await mei.post("/attention/mend", {"cause": cause, "cell.kingdee": "01.001", "cell.unit": "Pcs"})
    await counted(site, dead=1)
    [used] = (await mei.get("/attention")).links(r"/documents/\d+#used")
    [row] = (await mei.get(used)).links(r"/mappings/items/row\?[^\"]*")
    page = await mei.get(row)
    assert (page.values("cell.kingdee"), "Jushuitan / NEW" in page.text) == (["01.001"], True)


async def test_a_new_row_has_its_system_picked_by_the_name_that_the_table_shows(start, clerk):
    mei = clerk(await start(), **{"Accept-Language": "zh"})
    page = await mei.sign_in(path="/sign-in?next=/mappings/items/row")
    assert '<select name="cell.system"' in page.html
    assert '<option value="jushuitan" >聚水潭</option>' in page.html


async def test_a_closed_period_is_retried_and_redated_in_bulk(site, start, clerk):
    site.kingdee.close_period("100", site.ago(days=2).date())
    for _ in range(2):
        site.jushuitan.add_document([Line("CUP-RED", 1)], site=20001, at=site.ago(days=3))
    mei = clerk(await start())
    await counted(site, dead=2)
    page = await mei.sign_in(path="/sign-in?next=/attention")
    assert "Dated in a closed period" in page.text
    form = {"back": "/attention", "cause": page.values("cause")[0], "newest": page.values("newest")[0]}
    assert "Retry: requested for" in (await mei.post("/attention/decide", form | {"decision": "retry"})).text
    await counted(site, dead=2)
    assert "is not a day" in (await mei.post("/attention/decide", form | {"decision": "redate", "day": "1/32"})).text
    day = site.ago(days=1).date()
    await mei.post("/attention/decide", form | {"decision": "redate", "day": str(day)})
    await counted(site, delivered=2)
    assert [bill["date"] for bill in site.kingdee.bills(OUTBOUND)] == [day] * 2


async def test_a_material_with_two_codes_or_none_is_settled_in_place(site, start, clerk):
    await site.use("sales_returns")
    await site.map("items", {"system": "jushuitan", "code": "CUP-OLD", "kingdee": "01.0001", "unit": "Pcs"})
    site.kingdee.add_material("01.0088", "盖碗")
    site.jushuitan.add_sku("SKU-88")
    lines = [Line("01.0001", 1), Line("01.0088", 1)]
    site.kingdee.add_bill("SAL_RETURNSTOCK", lines, org="100", warehouse="CK001", customer="CUST0001")
    mei = clerk(await start())
    await counted(site, waiting=1)
    page = await mei.sign_in(path="/sign-in?next=/attention")
    assert "01.0001 matches several rows" in page.text
    assert "Kingdee's 01.0088 has no code in Jushuitan" in page.text
    several, none = (
        {"back": "/attention", "cause": cause, "form": cause} for cause in dict.fromkeys(page.values("cause"))
    )

    taken = await mei.post("/attention/mend", none | {"cell.code": "CUP-BLU", "cell.unit": "Pcs"})
    assert "jushuitan / CUP-BLU has a row already" in taken.text
    assert "CUP-BLU" in taken.values("cell.code")
    await mei.post("/attention/mend", none | {"cell.code": "SKU-88", "cell.unit": "Pcs"})
    await mei.post("/attention/mend", several | {"cell.system": "jushuitan", "cell.code": "CUP-RED"})
    await counted(site, delivered=1)
    assert [item["sku_id"] for item in site.jushuitan.documents()[0]["items"]] == ["CUP-RED", "SKU-88"]


async def test_rows_are_paged_searched_edited_and_uploaded(site, start, clerk):
    mei = clerk(await start())
    await mei.sign_in()
    row_links = r"/mappings/items/row\?[^\"]*"
    first = await mei.get("/mappings")
    second = await mei.get(first.links(r"/mappings/items\?after[^\"]*")[0])
    assert len({*first.links(row_links), *second.links(row_links)}) == 60
    for text, rows in {"cup-": 6, "01.0004": 2, "%": 0, "_": 0, "kingdee": 0, '"': 0}.items():
        assert len(set((await mei.get("/mappings/items", params={"q": text})).links(row_links))) == rows, text

    # Someone else changes the unit while the form is open.
    shown = {"system": "jushuitan", "code": "0017", "kingdee": "01.0004", "unit": "Pcs"}
    await site.map("items", shown | {"unit": "Box"})
    form = {f"{kind}.{column}": text for kind in ("was", "cell") for column, text in shown.items()}
    await mei.post("/mappings/items/row", form | {"cell.name": "=筷子"})
    exported = await mei.get("/mappings/items/download.csv")
    assert list(csv.reader(io.StringIO(exported.html)))[1] == ["jushuitan", "0017", "01.0004", "Box", "'=筷子"]
    assert "has no code" in (await mei.post("/mappings/items/row", {"cell.system": "jushuitan"})).text

    async def upload(content, **fields):
        form = aiohttp.FormData({"token": mei.token, "back": "/mappings/items/upload"} | fields)
        form.add_field("file", content, filename="sheet.csv")
        return await mei.request("POST", "/mappings/items/upload", data=form)

    assert "no header row" in (await upload(b"")).text
    assert "Choose an .xlsx or .csv file first" in (await mei.post("/mappings/items/upload")).text
    older = await upload("code,kingdee,name\n新-1,01.0001,陶瓷马克杯\n".encode("gbk"), system="jushuitan")
    assert "陶瓷马克杯" in older.text
    newer = await upload(b"system,code,kingdee\njushuitan,NEW-2,01.0002\n")
    assert "Upload the file again" in (await mei.post(older.path)).text
    assert "Imported: 1 added, 0 changed" in (await mei.post(newer.path)).text
