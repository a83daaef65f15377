"""Finding documents, and deciding about them."""

from qsyncd.sandbox.line import Line
from qsyncd.web.pages import ROUTES
from tests.console.clerk import OUTBOUND, counted

DOCUMENT = r"/documents/\d+"
MARKUP = "<script>alert(1)</script>`<i>`"


async def test_documents_are_searched_paged_and_decided_in_bulk(site, start, clerk):
    numbers = [site.jushuitan.add_document([Line("CUP-RED", 1)], site=20001) for _ in range(51)]
    site.jushuitan.add_sku("ODD", MARKUP)
    unmapped = site.jushuitan.add_document([Line("ODD", 1)], site=20001, remark=MARKUP, at=site.ago(days=3))
    draft = site.retailer.other_outbound(status="WaitConfirm")
    mei = clerk(await start())
    await counted(site, delivered=51, waiting=1)
    first = await mei.sign_in(path="/sign-in?next=/documents")
    second = await mei.get(first.links(r"/documents\?before[^\"]*")[0])
    assert len({*first.links(DOCUMENT), *second.links(DOCUMENT)}) == 52

    async def search(**filters):
        return await mei.get("/documents", params=filters)

    assert len((await search(number=f" jst-{numbers[0]}")).links(DOCUMENT)) == 1
    assert "not in effect at the source" in (await search(number=draft)).text
    assert "No document matches" in (await search(item="CUP-RED", state="dead")).text
    assert "is not a day" in (await search(first="yesterday")).text
    [odd] = (await search(item="ODD")).links(DOCUMENT)
    assert (await search(last=str(site.ago(days=2).date()))).links(DOCUMENT) == [odd]
    for path in (odd, "/attention"):
        page = await mei.get(path)
        assert (MARKUP in page.text, "<script>" in page.html, "<i>" in page.html) == (True, False, False)

    assert "Tick at least one" in (await mei.post("/documents", {"decision": "skip"})).text
    ticked = [odd.rpartition("/")[2], (await site.document(numbers[0]))["id"]]
    page = await mei.post("/documents", {"decision": "skip", "id": ticked, "note": MARKUP})
    assert f"Skip does not apply to these, so they were left as they are: {numbers[0]}" in page.text
    assert f'<a href="{odd}">{unmapped}</a>' in (await mei.get("/activity")).html
    assert await site.counts() == {"delivered": 51, "skipped": 1}
    page = await mei.get(odd)
    assert ("Skipped by mei" in page.text, "<script>" in page.html, "<i>" in page.html) == (True, False, False)

    changed = {"was.system": "jushuitan", "cell.system": "jushuitan", "cell.code": "CUP-RED", "cell.kingdee": "01.0002"}
    assert "posted with the old row: 51" in (await mei.post("/mappings/items/row", changed)).text
    assert len((await search(remapped=1)).links(DOCUMENT)) == 50


async def test_a_document_is_linked_and_reposted_but_only_as_it_was_seen(site, start, clerk):
    site.kingdee.close_period("100", site.ago(days=2).date())
    keyed = site.jushuitan.add_document([Line("CUP-BLU", 3)], site=20001, at=site.ago(days=3))
    edited = site.jushuitan.add_document([Line("CUP-RED", 12)], site=20001)
    mei = clerk(await start())
    await counted(site, delivered=1, dead=1)
    await mei.sign_in()

    async def opened(number):
        path = f"/documents/{(await site.document(number))['id']}"
        page = await mei.get(path)
        return page, lambda **form: mei.post(path, form | {"back": path, "seen": page.values("seen")[0]})

    page, decide = await opened(edited)
    assert "CUP-RED 陶瓷马克杯（朱红）" in page.text
    assert f'"FBillNo": "JST-{edited}"' in page.text
    site.jushuitan.edit(edited, qty={0: 10})
    await counted(site, conflict=1, dead=1)
    assert "has changed since you opened it" in (await decide(decision="accept", note="fine")).text

    page, decide = await opened(edited)
    assert f"As JST-{edited} was posted 1 01.0001 Warehouse CK001 12 Pcs" in page.text
    site.kingdee.unaudit(OUTBOUND, f"JST-{edited}")
    site.kingdee.delete(OUTBOUND, f"JST-{edited}")
    await decide(decision="repost")
    await counted(site, delivered=1, dead=1)
    assert site.kingdee.bill(OUTBOUND, f"JST-{edited}")["lines"][0]["qty"] == 10

    site.kingdee.close_period("100", None)
    header = {"org": "100", "warehouse": "CK001", "department": "BM000001", "at": site.ago(days=3)}
    bill = site.kingdee.add_bill(OUTBOUND, [Line("01.0002", 3)], **header)
    _, decide = await opened(keyed)
    await decide(decision="link", bills=f"{bill}，")
    await counted(site, delivered=2)
    assert f"Linked to{bill}" in (await opened(keyed))[0].text
    assert len(site.kingdee.bills(OUTBOUND)) == 2


async def test_nonsense_in_any_field_gets_a_page_and_not_a_crash(site, start, clerk):
    site.retailer.other_outbound()
    mei = clerk(await start(), **{"Accept-Language": "fr, en;q=0.5, zh-TW;q=0.8"})
    await counted(site, delivered=1)
    assert "概览" in (await mei.sign_in()).text
    names = "q after key from before cause number item strategy state first last most column id newest decision day"
    for text in ("", "1", "9" * 30, "²\0{0}%'\"", "0001-01-01"):
        fields = dict.fromkeys([*names.split(), "bills", "note", "kind", "back", "cell.code", "cell.system"], text)
        for route in (route for route in ROUTES if not route.public and route.path not in ("/sign-out", "/account")):
            path = route.path.replace("{extension:xlsx|csv}", "csv").format(name="nobody", table="items", id=1)
            page = await (mei.get(path, params=fields) if route.method == "GET" else mei.post(path, fields))
            assert page.status < 500, (route.path, text, start.daemon.logged("page failed"))
    for path in ("/documents/999", "/documents/x", "/runs/999", "/mappings/nothing", "/nowhere"):
        page = await mei.get(path)
        assert (page.status, "页面不存在" in page.text) == (404, True), path
