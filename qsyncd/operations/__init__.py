"""What a person can ask for. Each operation takes and returns JSON, so it can cross the control socket."""

from collections.abc import Awaitable, Callable

from qsyncd.codec import Json
from qsyncd.operations import documents, ledger, mappings, status, sync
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
    "ledger.decide": ledger.decide,
}


async def perform(service: Service, operation: str, arguments: Json) -> Json:
    return await OPERATIONS[operation](service, **arguments)
