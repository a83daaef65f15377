"""What is counted of each connection. The counts belong to the process, so they outlast a reload."""

from prometheus_client import CollectorRegistry, Counter, Histogram

from qsyncd.errors import Condition

REGISTRY = CollectorRegistry()
OUTCOMES = (Condition.OK, Condition.DOWN, Condition.THROTTLED, Condition.REFUSED)

_calls = Counter(
    "qsyncd_calls", "Calls, by how the connection took them.", ["connection", "outcome"], registry=REGISTRY
)
_latency = Histogram(
    "qsyncd_call_seconds",
    "From sending a call to its answer.",
    ["connection"],
    buckets=(0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120),
    registry=REGISTRY,
)
_waits = Counter(
    "qsyncd_rate_limit_wait_seconds", "Time that calls have waited for the quota.", ["connection"], registry=REGISTRY
)


class Meter:
    def __init__(self, connection: str) -> None:
        self._calls = {outcome: _calls.labels(connection, outcome.value) for outcome in OUTCOMES}
        self._latency = _latency.labels(connection)
        self._waits = _waits.labels(connection)

    def called(self, outcome: Condition, seconds: float) -> None:
        self._calls[outcome].inc()
        self._latency.observe(seconds)

    def waited(self, seconds: float) -> None:
        self._waits.inc(seconds)
