"""Finding documents, the story of one, and decisions about them."""

import hashlib

from aiohttp import web

from qsyncd.codec import Json
from qsyncd.errors import QsyncError
from qsyncd.language import phrase
from qsyncd.operations import decisions, selection
from qsyncd.web import lines, words
from qsyncd.web.pages.outcomes import decision_of, some_of, tell_decided
from qsyncd.web.routing import Route, or_not_found
from qsyncd.web.visit import Visit, as_number

DOCUMENTS_A_PAGE, LINES_A_PAGE = 50, 100
FILTERS = ("number", "item", "strategy", "state", "first", "last", "remapped")


async def listing(visit: Visit) -> web.Response:
    asked, before = {name: visit.text(name) for name in FILTERS}, visit.number("before")
    # Whoever looks for a number also wants to know why it was not eligible.
    states = [asked["state"]] if asked["state"] in words.STATES else list(words.STATES) if asked["number"] else []
    found = await visit.ask(
        "documents.list",
        strategies=[asked["strategy"]] if asked["strategy"] else [],
        states=states,
        limit=DOCUMENTS_A_PAGE,
        remapped=bool(asked["remapped"]),
        before=before,
        **{name: asked[name] for name in ("number", "item", "first", "last")},
    )
    return await visit.page("documents", asked=asked, before=before, **found)


async def show(visit: Visit) -> web.Response:
    document, start = await _document(visit), visit.number("from") or 0
    shown = [
        (pair["position"], lines.gist(pair["source"]), [lines.gist(line) for line in pair["target"]])
        for pair in document["lines"][start : start + LINES_A_PAGE]
    ]
    paging = {"start": start, "following": start + LINES_A_PAGE < len(document["lines"]) and start + LINES_A_PAGE}
    about = {"posted": lines.posted_otherwise(document), "tables": visit.service.store.mappings.tables()}
    return await visit.page("document", one=document, lines=shown, seen=_seen(document), **about, **paging)


async def decide_one(visit: Visit) -> web.Response:
    document, asked = await _document(visit), decision_of(visit)
    if visit.text("seen") != _seen(document):
        raise QsyncError(phrase("The document has changed since you opened it. Look again, and then decide."))
    tell_decided(visit, asked["decision"], await visit.act("documents.decide", ids=[document["id"]], **asked))
    return visit.go()


async def decide_ticked(visit: Visit) -> web.Response:
    if not (ids := [number for text in visit.form.getall("id", []) if (number := as_number(text))]):
        raise QsyncError(phrase("Tick at least one document first."))
    asked = decision_of(visit)
    decision, entries = asked["decision"], await selection.by_id(visit.service, ids)
    # "Tick all" takes in every state on the page.
    unfit = {one.id: one.number for one in entries if decision not in decisions.allowed(visit.service, one)}
    if fit := [number for number in ids if number not in unfit]:
        tell_decided(visit, decision, await visit.act("documents.decide", ids=fit, **asked))
    if unfit:
        what, numbers = words.DECISIONS[decision], some_of([*unfit.values()])
        visit.warn(phrase(t"{what} does not apply to these, so they were left as they are: {numbers}"))
    return visit.go()


async def _document(visit: Visit) -> Json:
    looking = visit.ask("documents.show", id=visit.number("id") or 0)
    found = await or_not_found(looking, phrase("No strategy in the config has such a document."))
    document: Json = found["documents"][0]
    return document


def _seen(document: Json) -> str:
    return hashlib.sha256(f"{document['state']} {document['reason']}".encode()).hexdigest()[:16]


ROUTES = [
    Route("GET", "/documents", listing),
    Route("POST", "/documents", decide_ticked),
    Route("GET", "/documents/{id}", show),
    Route("POST", "/documents/{id}", decide_one),
]
