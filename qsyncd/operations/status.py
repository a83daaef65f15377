"""How the strategies and connections are doing."""

import time
from datetime import datetime, tzinfo

from qsyncd.codec import Json
from qsyncd.connectors.gate import Gate
from qsyncd.documents import COUNTED, NEEDS_A_PERSON
from qsyncd.errors import Condition, StateError
from qsyncd.service import Running, Service

# One lost call is ordinary, and not yet a reason to call the daemon down.
FAILURES_UNTIL_DOWN = 2


def timestamp(moment: float | None, zone: tzinfo) -> str | None:
    return None if moment is None else datetime.fromtimestamp(moment, zone).isoformat(timespec="seconds")


async def ping(_: Service) -> Json:
    return {"alive": True}


async def status(service: Service, names: list[str] | None = None) -> Json:
    strategies: Json = {}
    for name in service.config.choose(names or []):
        counts = await service.store.desk.counts(name)
        pause = service.store.pauses.of(name)
        strategies[name] = await _progress(service, name) | {
            "counts": {state.value: counts.get(state, 0) for state in COUNTED},
            "pause": pause and {"by": pause.actor, "at": timestamp(pause.at, service.config.zone), "note": pause.note},
        }
    return {
        "daemon": service.timetable is not None,
        "needs_a_person": sum(one["counts"][state] for one in strategies.values() for state in NEEDS_A_PERSON),
        "reload_error": service.reload_error,
        "strategies": strategies,
        "connections": _connections(service),
    }


async def health(service: Service) -> Json:
    """`down` if the state cannot be used or no strategy can work; `degraded` if anything else is amiss."""
    state_error = service.store.database.fault
    running = dict(service.running)
    try:
        strategies = {name: await _progress(service, name) for name in running if name in service.config.strategies}
    except StateError as error:
        strategies, state_error = {}, str(error)
    stuck = [_stuck(one) for one in running.values()]
    troubled = any(stuck) or service.reload_error or any(link.gate.fault for link in service.links.values())
    return {
        "status": "down" if state_error or (stuck and all(stuck)) else "degraded" if troubled else "ok",
        "reload_error": service.reload_error,
        "state_error": state_error,
        "strategies": strategies,
        "connections": _connections(service),
    }


async def _progress(service: Service, name: str) -> Json:
    strategy, running = service.config.strategies[name], service.running.get(name)
    progress, now = await service.store.strategies.progress(name), time.time()
    return {
        "source": strategy.source,
        "target": strategy.target,
        "lag_seconds": max(round(now - (progress.watermark or strategy.profile.start)), 0),
        "read_up_to": timestamp(progress.watermark, strategy.zone),
        "last_poll": timestamp(progress.polled_at, strategy.zone),
        "next_poll": strategy.poll.after(now, strategy.zone).isoformat(),
        "next_drain": strategy.drain.after(now, strategy.zone).isoformat() if strategy.drain else None,
        "paused": service.store.pauses.of(name) is not None,
        "error": running and running.runner.error,
        "waits_for": await service.store.strategies.incomplete(strategy.depends_on),
        "fills": strategy.transform.write["table"] if strategy.fills else None,
    }


def _connections(service: Service) -> Json:
    return {
        name: {
            "kind": link.settings.kind,
            "condition": link.gate.condition.value,
            "reason": str(link.gate.fault) if link.gate.fault else None,
            "last_success": timestamp(link.gate.last_success, link.zone),
        }
        for name, link in service.links.items()
    }


def _stuck(running: Running) -> bool:
    failed = running.task.done() or running.runner.error
    return bool(failed) or any(_down(link.gate) for link in running.links)


def _down(gate: Gate) -> bool:
    repeated = max(gate.failures, gate.write_failures) >= FAILURES_UNTIL_DOWN
    return gate.condition is Condition.REFUSED or (gate.condition is Condition.DOWN and repeated)
