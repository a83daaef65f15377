"""The rules about a strategy's documents: held, failing, or different in the two systems."""

from collections.abc import Iterator, Mapping
from hashlib import sha256

from qsyncd import clock, codec
from qsyncd.alerts.concerns import Concern, Finding, Topic, Verdict
from qsyncd.alerts.logbook import Logbook, Told
from qsyncd.alerts.notice import MOST_ITEMS, Item, Status
from qsyncd.alerts.settings import Rule, Thresholds
from qsyncd.codec import Json
from qsyncd.documents import NEEDS_A_PERSON, State, summarize
from qsyncd.language import both, phrase
from qsyncd.service import Service
from qsyncd.store.pauses import Pause
from qsyncd.store.signs import Signs
from qsyncd.watch import brake


def findings(
    service: Service, signs: Signs, counts: Mapping[tuple[str, str], int], logbook: Logbook
) -> Iterator[tuple[Topic, Finding]]:
    for name, limits in service.config.thresholds.items():
        pause = service.store.pauses.of(name)
        yield Topic(Rule.PAUSED, name), _paused(name, pause)
        if not pause:
            yield Topic(Rule.FAILURE_RATE, name), _failure_rate(name, signs, limits)
        for state in NEEDS_A_PERSON:
            topic = Topic(Rule(state.value), name)
            yield topic, _held(name, state, counts.get((name, state), 0), signs, limits, logbook.last(topic.key))
        yield Topic(Rule.RECONCILE, name), _reconciled(name, signs.remembered(f"reconciled {name}"))


def _held(name: str, state: State, count: int, signs: Signs, limits: Thresholds, last: Told | None) -> Finding:
    """Its cause is the serial of the last hold that it tells of."""
    is_open = bool(last and last.recovery)
    if not count:
        return Verdict.WELL if is_open and signs.first_hold(name, state) is None else Verdict.UNKNOWN
    if not 0 < getattr(limits, state.value) <= count:
        return Verdict.UNKNOWN
    began_by = clock.steady() - limits.waiting_for if state is State.WAITING and limits.waiting_for else float("inf")
    told = through = int(last.cause) if last else 0
    if (first := signs.first_hold(name, state, after=told)) is not None and first <= began_by:
        through = signs.last_hold(name, state, began_by)
    elif not is_open:
        return Verdict.UNKNOWN

    def items(status: Status) -> list[Item]:
        new = signs.held(name, state, after=told, through=through, most=MOST_ITEMS) if status is Status.FIRING else []
        return [
            Item.of(one.number, summarize(one.reasons), f"/documents/{one.id}")
            for one in new or signs.held(name, state, after=0, through=through, most=MOST_ITEMS)
        ]

    title, advice, recovery = _about_held(name, state, count)
    return Concern(
        title=title, advice=advice, recovery=recovery, cause=str(through), items=items, count=count, page="/attention"
    )


def _about_held(name: str, state: State, count: int) -> tuple[str, str, str]:
    if state is State.WAITING:
        return (
            phrase(t"{name} has {count} waiting document(s)"),
            phrase(
                "Supply what the reason names (qsyncd mappings missing lists the codes). They then go by themselves."
            ),
            phrase(t"{name} has no waiting documents left"),
        )
    if state is State.DEAD:
        return (
            phrase(t"{name} has {count} dead document(s)"),
            phrase("Mend the cause, then retry or skip them in the console or with qsyncd documents retry."),
            phrase(t"{name} has no dead documents left"),
        )
    return (
        phrase(t"{name} has {count} document(s) in conflict"),
        phrase("Make the two systems agree, or accept the difference in the console or with qsyncd documents accept."),
        phrase(t"{name} has no conflicts left"),
    )


def _failure_rate(name: str, signs: Signs, limits: Thresholds) -> Finding:
    failed, total = signs.failures(name, brake.WINDOW)
    if not total:
        return Verdict.UNKNOWN
    # Well below the threshold, so that a rate which hovers there is told once.
    if failed <= total * limits.failure_rate / 2:
        return Verdict.WELL
    if total < limits.min_documents or not 0 < limits.failure_rate <= failed / total:
        return Verdict.UNKNOWN
    return Concern(
        title=phrase(t"{name} has a failure rate of {failed / total:.0%}"),
        detail=phrase(t"{failed} of the last {total} documents failed."),
        advice=phrase(t"Look for a cause that they share. To stop it meanwhile, run qsyncd pause {name}."),
        recovery=phrase(t"{name} no longer has a high failure rate"),
        page="/attention",
    )


def _paused(name: str, pause: Pause | None) -> Finding:
    if pause is None:
        return Verdict.WELL
    if pause.actor != brake.ACTOR:
        return Verdict.UNKNOWN
    return Concern(
        title=phrase(t"{name} has paused itself"),
        detail=pause.note,
        advice=phrase(t"Mend the cause, then resume it in the console or with qsyncd resume {name}."),
        recovery=phrase(t"{name} has been resumed"),
        cause=str(pause.at),
        page="/attention",
    )


def _reconciled(name: str, result: Json | None) -> Finding:
    # A first run that a person stopped has no count.
    if not result or "count" not in result:
        return Verdict.UNKNOWN
    count, error, first, last = result["count"], result["error"], result["first"], result["last"]
    if not count and not error:
        return Verdict.WELL
    examples = result["examples"][:MOST_ITEMS]
    # Not the run's id: the same differences on the next night are no news.
    found = [bool(error), count, [(one["kind"], one["number"]) for one in examples]]
    command = f"qsyncd reconcile {name} --from {first} --to {last}"
    return Concern(
        title=phrase(t"{name} could not be reconciled for {first} to {last}")
        if error
        else phrase(t"{name} has {count} reconciliation difference(s) from {first} to {last}"),
        detail=error or "",
        advice=phrase(t"Read the report in the console, or run {command}."),
        recovery=phrase(t"{name} reconciles again"),
        cause=sha256(codec.encode(found)).hexdigest(),
        items=lambda _: [Item.of(str(one["number"]), both(one["detail"], one["zh"])) for one in examples],
        count=count,
        page=f"/runs/{result['run']}",
    )
