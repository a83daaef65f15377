"""Held documents by cause, each with its mend."""

from aiohttp import web

from qsyncd.language import phrase
from qsyncd.operations import causes, mapping_search
from qsyncd.web.pages.outcomes import decision_of, tell_decided, tell_remapped
from qsyncd.web.routing import Route
from qsyncd.web.visit import Visit

CAUSES_A_PAGE, EXAMPLES, DOCUMENTS_A_PAGE = 15, 3, 50


async def attention(visit: Visit) -> web.Response:
    offset = visit.number("from") or 0
    groups = await causes.largest(visit.service, CAUSES_A_PAGE + 1, offset, EXAMPLES)
    if offset and not groups:
        return visit.go("/attention")
    following = len(groups) > CAUSES_A_PAGE and offset + CAUSES_A_PAGE
    groups = groups[:CAUSES_A_PAGE]
    choices = await _choices(visit, groups)
    return await visit.page("attention", causes=groups, choices=choices, offset=offset, following=following)


async def one_cause(visit: Visit) -> web.Response:
    before = visit.number("before")
    if not (cause := await causes.one(visit.service, visit.text("cause"), DOCUMENTS_A_PAGE + 1, before)):
        return visit.go("/attention")
    more, cause.documents = len(cause.documents) > DOCUMENTS_A_PAGE, cause.documents[:DOCUMENTS_A_PAGE]
    return await visit.page("cause", cause=cause, choices=await _choices(visit, [cause]), more=more, before=before)


async def mend(visit: Visit) -> web.Response:
    changes = await causes.mend(visit.service, visit.text("cause"), visit.prefixed("cell."), visit.user)
    visit.tell(phrase("The mapping is saved. The documents that waited for it go by themselves."))
    tell_remapped(visit, changes)
    return visit.go()


async def decide(visit: Visit) -> web.Response:
    asked = decision_of(visit) | {"actor": visit.user}
    result = await causes.decide(visit.service, visit.text("cause"), visit.number("newest") or 0, asked)
    tell_decided(visit, asked["decision"], result)
    return visit.go()


async def _choices(visit: Visit, groups: list[causes.Cause]) -> dict[tuple[str, str], dict[str, str]]:
    asked = dict.fromkeys((one.mend.gap.table, column) for one in groups if one.mend for column in one.mend.fields)
    return {pair: await mapping_search.choices(visit.service, *pair) for pair in asked}


ROUTES = [
    Route("GET", "/attention", attention),
    Route("GET", "/attention/cause", one_cause),
    Route("POST", "/attention/mend", mend),
    Route("POST", "/attention/decide", decide),
]
