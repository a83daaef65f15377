"""Uploading a sheet of mappings: a preview of the changes, and then the import."""

import asyncio
import secrets
from base64 import b64encode

from aiohttp import web

from qsyncd.codec import Json
from qsyncd.errors import QsyncError
from qsyncd.language import phrase
from qsyncd.web.pages.mappings import table_of
from qsyncd.web.pages.outcomes import tell_remapped
from qsyncd.web.rendering import link
from qsyncd.web.routing import Route
from qsyncd.web.visit import Visit

KEPT_FOR = 3600


async def form(visit: Visit) -> web.Response:
    table = table_of(visit)
    return await visit.page("upload", table=table, key=visit.service.store.mappings.tables()[table])


async def receive(visit: Visit) -> web.Response:
    if not (file := visit.files.get("file")):
        raise QsyncError(phrase("Choose an .xlsx or .csv file first."))
    with file.file:
        content = b64encode(await asyncio.to_thread(file.file.read)).decode()
    arguments = {
        "table": table_of(visit),
        "file_name": file.filename.encode(errors="replace").decode()[-120:],
        "content": content,
        "system": visit.text("system") or None,
        "kingdee_side": "a" if visit.text("kingdee_side") == "a" else "b",
    }
    changes = await visit.act("mappings.import", **arguments, dry_run=True)
    # One file is kept for each user, and not for long.
    (upload := visit.carried.upload).update(id=secrets.token_hex(8), arguments=arguments, changes=changes)
    asyncio.get_running_loop().call_later(KEPT_FOR, _forget, upload, upload["id"])
    return visit.go(link("uploads", upload["id"]))


async def preview(visit: Visit) -> web.Response:
    upload = _waiting(visit)
    return await visit.page("upload_preview", file_name=upload["arguments"]["file_name"], **upload["changes"])


async def confirm(visit: Visit) -> web.Response:
    changes = await visit.act("mappings.import", **_waiting(visit)["arguments"])
    _forget(visit.carried.upload, visit.text("id"))
    visit.tell(phrase(t"Imported: {changes['added']:,} added, {changes['changed']:,} changed."))
    tell_remapped(visit, changes)
    return visit.go(link("mappings", changes["table"]))


def _waiting(visit: Visit) -> Json:
    if visit.carried.upload.get("id") != visit.text("id"):
        raise QsyncError(phrase("That upload has been imported or has expired. Upload the file again."))
    return visit.carried.upload


def _forget(upload: Json, upload_id: str) -> None:
    if upload.get("id") == upload_id:
        upload.clear()


ROUTES = [
    Route("GET", "/mappings/{table}/upload", form),
    Route("POST", "/mappings/{table}/upload", receive, upload=True),
    Route("GET", "/uploads/{id}", preview),
    Route("POST", "/uploads/{id}", confirm),
]
