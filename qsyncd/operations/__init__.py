"""What a person can ask for. Each operation takes and returns JSON, so it can cross the control socket."""

from pkgutil import resolve_name

from qsyncd.codec import Json
from qsyncd.service import Service

# By name, so that a command imports only its own.
OPERATIONS = {
    "ping": "status:ping",
    "status": "status:status",
    "sync": "sync:sync",
    "pause": "steering:pause",
    "resume": "steering:resume",
    "run_now": "steering:run_now",
    "backfill": "backfill:backfill",
    "reconcile": "reconcile:reconcile",
    "stock": "stock:compare",
    "runs.list": "runs:listing",
    "runs.show": "runs:show",
    "runs.stop": "runs:stop",
    "runs.workbook": "runs:workbook",
    "documents.list": "documents:listing",
    "documents.show": "documents:show",
    "documents.decide": "decisions:decide",
    "mappings.import": "mappings:import_table",
    "mappings.set": "mappings:set_row",
    "mappings.export": "mappings:export_table",
    "mappings.missing": "missing:missing",
    "check": "check:check",
    "preview": "preview:preview",
    "ledger.decide": "ledger:decide",
    "alerts.test": "alerts:send_test",
    "users.add": "users:add",
    "users.remove": "users:remove",
    "users.list": "users:listing",
}
UNRECORDED = ("actor", "content", "password")


async def perform(service: Service, operation: str, arguments: Json) -> Json:
    """An operation that has an `actor` goes into the journal once it has worked."""
    result: Json = await resolve_name(f"{__name__}.{OPERATIONS[operation]}")(service, **arguments)
    if (actor := arguments.get("actor")) and not arguments.get("dry_run"):
        asked = {name: value for name, value in arguments.items() if value and name not in UNRECORDED}
        await service.store.journal.record(actor, operation, asked)
    return result
