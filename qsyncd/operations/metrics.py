"""The figures for Prometheus. No label holds anything from a document."""

import time
from collections.abc import Iterable

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, ProcessCollector, disable_created_metrics, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from qsyncd import clock
from qsyncd.alerts.logbook import Logbook
from qsyncd.connectors import meters
from qsyncd.documents import COUNTED
from qsyncd.operations.backup import NIGHTLY
from qsyncd.service import Service
from qsyncd.store.backlog import oldest_undelivered

disable_created_metrics()  # type: ignore[no-untyped-call]
_process = ProcessCollector(registry=None)


class Gauges(Collector):
    """The values of one moment, beside the process's running counts."""

    def __init__(self) -> None:
        self._families: dict[str, GaugeMetricFamily] = {}

    def set(self, name: str, meaning: str, value: float, **labels: str) -> None:
        family = self._families.setdefault(name, GaugeMetricFamily(f"qsyncd_{name}", meaning, labels=list(labels)))
        family.add_metric(list(labels.values()), value)

    def collect(self) -> Iterable[Metric]:
        return [*self._families.values(), *meters.REGISTRY.collect(), *_process.collect()]


async def exposition(service: Service) -> tuple[bytes, str]:
    """The body, and its content type."""
    gauges, store = Gauges(), service.store
    for name, strategy in service.config.strategies.items():
        counts, progress = await store.desk.counts(name), await store.strategies.progress(name)
        for state in COUNTED:
            gauges.set("documents", "Documents by state.", counts.get(state, 0), strategy=name, state=state.value)
        lag = max(time.time() - (progress.watermark or strategy.profile.start), 0)
        gauges.set("lag_seconds", "How long ago the source had been read up to.", lag, strategy=name)
        oldest = await oldest_undelivered(store.database, name)
        age = 0 if oldest is None else max(clock.steady() - oldest, 0)
        gauges.set("oldest_undelivered_age_seconds", "Since that document was read; 0 if none.", age, strategy=name)
        gauges.set("paused", "1 while the strategy is paused.", store.pauses.of(name) is not None, strategy=name)
    for name, link in service.links.items():
        gauges.set("connection_up", "0 while it is down, throttled or refused.", not link.gate.fault, connection=name)
    gauges.set("reload_refused", "1 while the previous config is running.", bool(service.reload_error))
    logbook = await Logbook.open(store.memory)
    for name in service.config.channels:
        gauges.set("alerts_queued", "Alerts that have yet to be sent.", len(logbook.queued(name)), channel=name)
    if nightly := await store.memory.recall(NIGHTLY):
        gauges.set("last_backup_timestamp_seconds", "When the last nightly backup was made.", float(nightly["at"]))
    return generate_latest(gauges), CONTENT_TYPE_PLAIN_0_0_4
