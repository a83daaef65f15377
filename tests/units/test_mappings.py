import csv
import io
from base64 import b64encode
from datetime import date

import openpyxl
import pytest

from qsyncd.config.loader import load_config
from qsyncd.errors import QsyncError
from qsyncd.service import open_service

CLEAN = "system,code,kingdee,name\njushuitan,0017,01.0010,竹制筷子\njushuitan,1e5,100,硅胶隔热垫\n"
ROWS = [
    {"system": "jushuitan", "code": "0017", "kingdee": "01.0010", "name": "竹制筷子"},
    {"system": "jushuitan", "code": "1e5", "kingdee": "100", "name": "硅胶隔热垫"},
]


def workbook(*rows, layouts=()):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for cell, layout in layouts:
        book.active[cell].number_format = layout
    book.save(stream)
    return stream.getvalue()


async def load(site, content, table="items", key=()):
    await site.use("other_outbound", mapped=False)
    content = b64encode(content.encode() if isinstance(content, str) else content).decode()
    return await site.perform("mappings.import", table=table, key=key, file_name="f", content=content, actor="t")


async def stored(site, table="items"):
    async with open_service(load_config(site.path)) as service:
        return service.store.mappings.find(table, ())


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("gbk"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "商品对照表,,,\n\n" + CLEAN.replace("\n", "\n,,,\n"),
        CLEAN.replace(",", " , ").replace("system", "System").replace("jushuitan", "\u3000Jushuitan"),
        CLEAN.replace("0017", '="0017"') + CLEAN,
        workbook(
            ["对照表"],
            ["system", "code", "kingdee", "name"],
            ["jushuitan", 17, 1.001, "竹制筷子", None, "a note beside the table"],
            ["jushuitan", "1e5", 100.0, "硅胶隔热垫"],
            layouts=[("B3", "0000_ "), ("C3", "00.0000")],
        ),
    ],
    ids=["bom", "gbk", "utf-16", "semicolons", "title", "spaces", "repeats", "xlsx"],
)
async def test_a_file_as_people_save_it_reads_like_a_clean_one(site, content):
    assert (await load(site, content))["added"] == 2
    assert await stored(site) == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "jushuitan,0017,other,x", "rows 2 and 4 disagree about jushuitan / 0017"),
        (CLEAN + "jushuitan,,M,x", "row 4 has no code"),
        (CLEAN + "jushuitan,6.90123E+12,M,x", 'cell B4 is "6.90123E+12"'),
        (CLEAN + "jushuitan,1月2日,M,x", 'cell B4 is "1月2日"'),
        (CLEAN + "jushuitan,A,Jan-02,x", 'cell C4 is "Jan-02"'),
        (CLEAN + "jushuitan,A,#N/A,x", 'cell C4 is "#N/A"'),
        (CLEAN + "jushuitan,A,M,one, two", "row 4 has more cells than the header"),
        (CLEAN + 'jushuitan,"A,M,x\njushuitan,B,M,x', "look for a stray quotation mark"),
        ("sku,material\nA,M", "no header row with the columns system and code"),
        ("system,code,unit,Unit\n", 'two columns named "unit"'),
        ("", "no header row"),
        (b"\xd0\xcf\x11\xe0" + bytes(99), "save it as .xlsx or .csv"),
        (b"PK\x03\x04 cut short", "not a workbook that can be read"),
        (workbook(["system", "code"], ["jushuitan", date(2026, 3, 1)]), "cell B2 has been turned into a date"),
        (workbook(["system", "code"], ["jushuitan", 6901234567890123456]), "cell B2 is a number too long"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
async def test_a_bad_file_is_refused_whole(site, content, message):
    with pytest.raises(QsyncError) as error:
        await load(site, content)
    assert message in str(error.value)
    assert await stored(site) == []


async def test_an_import_updates_by_key_and_keeps_the_columns_that_it_lacks(site):
    await load(site, CLEAN)
    result = await load(site, "system,code,kingdee\njushuitan,0017,01.0010\njushuitan,1e5,\njushuitan,N,M")
    assert (result["added"], result["changed"], result["unchanged"]) == (1, 1, 1)
    assert (await stored(site))[:2] == [ROWS[0], {"system": "jushuitan", "code": "1e5", "name": "硅胶隔热垫"}]


@pytest.mark.parametrize("factor", ["0", "-1", "a dozen", '"1,5"', "NaN"])
async def test_a_factor_is_a_positive_number(site, factor):
    with pytest.raises(QsyncError, match="row 2 has the factor"):
        await load(site, f"item,unit,factor\nM,Box,{factor}", "units")


async def test_likely_typing_mistakes_are_pointed_out(site):
    with pytest.raises(QsyncError, match='did you mean "items"'):
        await load(site, CLEAN, "item")
    notes = (await load(site, "system,code,kingde\njst,A,M"))["notes"]
    assert notes == [
        '"jst" in the system column is not the name of a connection.',
        '"kingde" was imported as a column of your own. Did you mean "kingdee"?',
    ]


async def test_a_table_of_ones_own(site):
    await load(site, "用途对照表,导出日期 2026-12-01\npurpose,since\n样品,2026/1/2", "purposes")
    assert await stored(site, "purposes") == [{"purpose": "样品", "since": "2026/1/2"}]
    await load(site, "reason,site,cost_item\n样品,1,CI001\n样品,2,CI002", "costs", key=["reason", "site"])
    assert [row["cost_item"] for row in await stored(site, "costs")] == ["CI001", "CI002"]


async def test_a_dry_run_says_what_would_change_and_changes_nothing(site):
    await load(site, CLEAN)
    (sheet := site.folder / "new.csv").write_text("system,code,kingdee\njushuitan,0017,M2\njushuitan,N,M3")
    said = (await site.cli("mappings", "import", "items", sheet, "--dry-run")).out
    assert "1 added, 1 changed, 0 unchanged. This was a dry run" in said
    assert ("kingdee: 01.0010 -> M2" in said, "kingdee=M3" in said, await stored(site)) == (True, True, ROWS)


@pytest.mark.parametrize("side", ["a", "b"])
async def test_qeasys_export(site, side):
    pair = ["0017,竹筷", "01.0010,竹制筷子"][:: 1 if side == "b" else -1]
    (sheet := site.folder / "qeasy.csv").write_text(
        "id,a_value,a_label,b_value,b_label\n8,,,,x\n7," + ",".join(pair), "gbk"
    )
    await site.use("other_outbound", mapped=False)
    assert "name the system with --system" in (await site.cli("mappings", "import", "items", sheet)).err
    await site.cli("mappings", "import", "items", sheet, "--system", "jushuitan", "--kingdee-side", side)
    row = {"system": "jushuitan", "code": "0017", "kingdee": "01.0010", "name": "竹筷", "kingdee_name": "竹制筷子"}
    assert await stored(site) == [row]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
async def test_an_export_has_no_formula_and_imports_unchanged(site, suffix):
    codes = [
        "0017",
        "1e5",
        "=1+1",
        "+A",
        "-5",
        "@x",
        "'=q",
        "'q",
        '="7"',
        "#N/B",
        "a,b\nc",
        "竹",
        "6901234567890123456",
    ]
    await site.use("other_outbound", mapped=False)
    for code in codes:
        await site.perform("mappings.set", table="items", cells={"system": "jushuitan", "code": code}, actor="t")
    file = site.folder / f"items.{suffix}"
    assert (await site.cli("mappings", "export", "items", file)).status == 0
    if suffix == "csv":
        assert file.read_bytes().startswith(b"\xef\xbb\xbfsystem,code,kingdee,unit\r\n")
        assert not any(row[1][0] in "=+-@" for row in csv.reader(io.StringIO(file.read_text())))
    else:
        cells = openpyxl.load_workbook(file).active["B"][1:]
        assert {(cell.value, cell.data_type, cell.number_format) for cell in cells} == {
            (code, "s", "@") for code in codes
        }
    result = await load(site, file.read_bytes())
    assert (result["added"], result["changed"], result["unchanged"]) == (0, 0, len(codes))


async def test_a_sheet_may_use_the_consoles_chinese_names(site):
    sheet = CLEAN.replace("system,code,kingdee,name", "系统,编码,金蝶编码,名称").replace("jushuitan", "聚水潭")
    assert (await load(site, sheet))["notes"] == []
    assert await stored(site) == ROWS
