"""What a person can ask for. Each operation takes and returns JSON, so it can cross the control socket."""

from collections.abc import Awaitable, Callable

from qsyncd.codec import Json
from qsyncd.operations import check, documents, ledger, mappings, missing, preview, status, sync
from qsyncd.service import Service


async def _ping(_: Service) -> Json:
    return {"alive": True}


OPERATIONS: dict[str, Callable[..., Awaitable[Json]]] = {
    "ping": _ping,
    "status": status.status,
    "sync": sync.sync,
    "documents.list": documents.listing,
    "documents.show": documents.show,
    "documents.decide": documents.decide,
    "mappings.import": mappings.import_table,
    "mappings.set": mappings.set_row,
    "mappings.export": mappings.export_table,
    "mappings.missing": missing.missing,
    "check": check.check,
    "preview": preview.preview,
    "ledger.decide": ledger.decide,
}


async def perform(service: Service, operation: str, arguments: Json) -> Json:
    return await OPERATIONS[operation](service, **arguments)
