"""Whether all is well, steering a strategy, and who has done what."""

from aiohttp import web

from qsyncd.language import phrase
from qsyncd.operations.overview import activity, overview
from qsyncd.web.routing import Route
from qsyncd.web.visit import Visit

ACTIONS_AT_FIRST, MOST_ACTIONS = 100, 2000


async def front(visit: Visit) -> web.Response:
    return await visit.page("overview", **await overview(visit.service))


async def pause(visit: Visit) -> web.Response:
    name = visit.text("name")
    await visit.act("pause", names=[name])
    visit.tell(phrase(t"{name} is paused. It reads and posts nothing until it is resumed."))
    return visit.go()


async def resume(visit: Visit) -> web.Response:
    name = visit.text("name")
    await visit.act("resume", names=[name])
    visit.tell(phrase(t"{name} is running again."))
    return visit.go()


async def run_now(visit: Visit) -> web.Response:
    name = visit.text("name")
    await visit.act("run_now", names=[name])
    visit.tell(phrase(t"{name} is reading and delivering now."))
    return visit.go()


async def actions(visit: Visit) -> web.Response:
    most = min(visit.number("most") or ACTIONS_AT_FIRST, MOST_ACTIONS)
    found = await activity(visit.service, most + 1)
    more = most < min(len(found), MOST_ACTIONS) and most * 4
    singles = {ids[0] for one in found if len(ids := one["arguments"].get("ids", ())) == 1}
    numbers = {entry.id: entry.number for entry in await visit.service.store.desk.entries([*singles])}
    return await visit.page("activity", actions=found[:most], numbers=numbers, more=more)


ROUTES = [
    Route("GET", "/", front),
    Route("POST", "/strategies/{name}/pause", pause),
    Route("POST", "/strategies/{name}/resume", resume),
    Route("POST", "/strategies/{name}/run", run_now),
    Route("GET", "/activity", actions),
]
