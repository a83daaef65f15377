"""The rules about what all strategies share: connections, the config, the state, backups and the channels."""

import time
from collections.abc import Iterator, Mapping
from datetime import datetime

from qsyncd.alerts.concerns import Concern, Finding, Topic, Verdict
from qsyncd.alerts.courier import Courier
from qsyncd.alerts.settings import Rule, Rules
from qsyncd.connectors.gate import Gate
from qsyncd.errors import Condition
from qsyncd.language import phrase
from qsyncd.operations.status import FAILURES_UNTIL_DOWN
from qsyncd.service import Service
from qsyncd.watch.chores import DAY, Chores
from qsyncd.watch.second_opinion import SecondOpinions
from qsyncd.wiring import Link


def findings(
    service: Service, chores: Chores, couriers: Mapping[str, Courier], opinions: SecondOpinions
) -> Iterator[tuple[Topic, Finding]]:
    limits = service.config.alert_rules
    yield Topic(Rule.STATE), _state(service.store.database.fault)
    for name, link in service.links.items():
        yield Topic(Rule.CONNECTION, name), _connection(link.gate, opinions)
        yield Topic(Rule.TOKEN, name), _token(link, limits)
    yield Topic(Rule.RELOAD), _reload(service.reload_error)
    yield Topic(Rule.BACKUP), _backup(chores)
    for name, courier in couriers.items():
        yield Topic(Rule.CHANNEL, name), _channel(courier)


def _connection(gate: Gate, opinions: SecondOpinions) -> Finding:
    name, condition = gate.name, gate.condition
    repeated = gate.exhausted or max(gate.failures, gate.write_failures) >= FAILURES_UNTIL_DOWN
    if condition is Condition.REFUSED:
        title = phrase(t"The connection {name} has its credentials refused")
        advice = phrase("Correct what the reason names, then reload. Documents wait, and none is lost.")
    elif condition is Condition.DOWN and (repeated or opinions.confirms(gate)):
        title = phrase(t"The connection {name} is down")
        advice = phrase("Check the server and the network. Documents wait, and go by themselves when it is back.")
    elif condition is Condition.THROTTLED and gate.exhausted:
        title = phrase(t"The connection {name} keeps being throttled")
        advice = phrase("Lower its requests_per_minute, or see what else is using the account's quota.")
    else:
        return Verdict.WELL if condition is Condition.OK else Verdict.UNKNOWN
    recovery = phrase(t"The connection {name} is back")
    return Concern(title=title, detail=str(gate.fault), advice=advice, recovery=recovery, cause=condition)


def _token(link: Link, limits: Rules) -> Finding:
    name, expires_at = link.gate.name, link.expires_at
    if expires_at is None or expires_at - time.time() > limits.token_days * DAY:
        return Verdict.WELL if link.gate.condition is Condition.OK else Verdict.UNKNOWN
    if not limits.token_days:
        return Verdict.UNKNOWN
    return Concern(
        title=phrase(t"The token of {name} expires at {datetime.fromtimestamp(expires_at, link.zone):%Y-%m-%d %H:%M}"),
        detail=phrase("qsyncd cannot renew it."),
        advice=phrase(
            "Authorise the application again. If the config has an access_token, paste the new one, "
            "set access_token_expires, and reload."
        ),
        recovery=phrase(t"The token of {name} has been renewed"),
        cause=str(expires_at),
    )


def _reload(error: str | None) -> Finding:
    if not error:
        return Verdict.WELL
    return Concern(
        title=phrase("The reload was refused, and the previous config is still running"),
        detail=error,
        advice=phrase("Correct the file and reload. Until then, qsyncd could not start again."),
        recovery=phrase("The config has been loaded"),
        cause=error,
    )


def _state(fault: str | None) -> Finding:
    if not fault:
        return Verdict.WELL
    return Concern(
        title=phrase("The state cannot be written, so nothing is delivered"),
        detail=fault,
        advice=phrase("Mend what the reason names. Work then goes on by itself."),
        recovery=phrase("The state can be written again"),
    )


def _backup(chores: Chores) -> Finding:
    if not chores.backup_error:
        return Verdict.WELL if chores.backed_up else Verdict.UNKNOWN
    return Concern(
        title=phrase("The nightly backup failed"),
        detail=chores.backup_error,
        advice=phrase("Check that the backup folder has room and that qsyncd may write there. It keeps trying."),
        recovery=phrase("The nightly backup has been made"),
    )


def _channel(courier: Courier) -> Finding:
    name = courier.name
    if not courier.broken:
        return Verdict.WELL if courier.worked else Verdict.UNKNOWN
    return Concern(
        title=phrase(t"Alerts cannot be sent to the channel {name}"),
        detail=courier.broken,
        advice=phrase(t"Correct it, try it with qsyncd alerts test {name}, and reload. Its alerts are kept."),
        recovery=phrase(t"Alerts reach the channel {name} again"),
    )
