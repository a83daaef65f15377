"""The mapping tables: search, edit, history and download."""

from aiohttp import web

from qsyncd.language import phrase
from qsyncd.operations import mapping_search
from qsyncd.period import today
from qsyncd.web.pages.outcomes import tell_remapped
from qsyncd.web.rendering import link
from qsyncd.web.routing import Route, not_found
from qsyncd.web.visit import Visit, download

ROWS_A_PAGE = 50


def table_of(visit: Visit) -> str:
    if (table := visit.text("table") or "items") not in visit.service.store.mappings.tables():
        raise not_found(phrase(t'There is no mapping table "{table}".'))
    return table


async def listing(visit: Visit) -> web.Response:
    table, text, after = table_of(visit), visit.text("q"), visit.request.query.getall("after", [])
    found = await mapping_search.search(visit.service, table, text, ROWS_A_PAGE, after)
    tables = await mapping_search.tables(visit.service)
    return await visit.page("mappings", table=table, tables=tables, q=text, after=after, **found)


async def row(visit: Visit) -> web.Response:
    """Without a key, the form for a new row."""
    table, key = table_of(visit), visit.request.query.getall("key", [])
    story = await mapping_search.story(visit.service, table, key) if key else {"row": {}, "history": []}
    if not story:
        raise not_found(phrase("The table has no such row."))
    columns = await mapping_search.columns(visit.service, table, story["row"])
    choices = {(table, column): await mapping_search.choices(visit.service, table, column) for column in columns}
    layout = {"table": table, "key": visit.service.store.mappings.tables()[table], "columns": columns}
    return await visit.page("mapping_row", choices=choices, **layout, **story)


async def save(visit: Visit) -> web.Response:
    table, shown = table_of(visit), visit.prefixed("was.")
    key = visit.service.store.mappings.tables()[table]
    # Only what was edited, so that a colleague's change to another cell is kept.
    cells = {name: text for name, text in visit.prefixed("cell.").items() if name in key or text != shown.get(name, "")}
    changes = await visit.act("mappings.set", table=table, cells=cells, new=not shown)
    visit.tell(phrase("Nothing was different.") if changes["unchanged"] else phrase("The row is saved."))
    tell_remapped(visit, changes)
    added = changes["examples"]["added"]
    return visit.go(link("mappings", table, "row", key=added[0]["key"]) if added else None)


async def choices(visit: Visit) -> web.Response:
    found = await mapping_search.choices(visit.service, table_of(visit), visit.text("column"), visit.text("q"))
    return web.json_response(list(found.items()))


async def export(visit: Visit) -> web.Response:
    table, extension = table_of(visit), visit.text("extension")
    sheet = await visit.ask("mappings.export", table=table, workbook=extension == "xlsx")
    return download(f"{table}-{today(visit.service.config.zone)}.{extension}", sheet["content"])


async def missing(visit: Visit) -> web.Response:
    sheet = await visit.ask("mappings.missing", workbook=True)
    return download(f"missing-{today(visit.service.config.zone)}.xlsx", sheet["content"])


ROUTES = [
    Route("GET", "/mappings", listing),
    Route("GET", "/mappings/missing.xlsx", missing),
    Route("GET", "/mappings/{table}", listing),
    Route("GET", "/mappings/{table}/row", row),
    Route("POST", "/mappings/{table}/row", save),
    Route("GET", "/mappings/{table}/choices", choices),
    Route("GET", "/mappings/{table}/download.{extension:xlsx|csv}", export),
]
