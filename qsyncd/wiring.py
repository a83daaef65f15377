"""From a config's names to live connections, sources, targets and runners."""

from collections import deque
from collections.abc import Mapping
from typing import Any

from qsyncd.config.loader import Config
from qsyncd.connectors import registry
from qsyncd.connectors.connection import Connection
from qsyncd.connectors.gate import Gate
from qsyncd.engine.matching import Matching
from qsyncd.engine.runner import Runner
from qsyncd.engine.strategy import Strategy
from qsyncd.store import Store

type Link = Connection[Any]
type Links = Mapping[str, Link]


def connect(name: str, config: Config, store: Store, recent_calls: deque[float]) -> Link:
    settings = config.connections[name]
    gate = Gate(name, settings, config.retry, recent_calls)
    link: Link = registry.load(registry.KINDS[settings.kind].connection)(settings, gate, config.zone, store.memory)
    return link


def source_of(strategy: Strategy, links: Links) -> Any:
    """A `Source`, or the `MasterList` of a strategy that fills a table."""
    kind = registry.KINDS[links[strategy.source].settings.kind]
    return _build(kind.lists if strategy.fills else kind.source, links[strategy.source], strategy.read)


def target_of(strategy: Strategy, links: Links) -> Any:
    link = links[strategy.target or ""]
    return _build(registry.KINDS[link.settings.kind].target, link, strategy.write)


def matching_of(strategy: Strategy, links: Links, store: Store) -> Matching:
    aliases = links[strategy.target].aliases if strategy.target else None
    return Matching(strategy, source_of(strategy, links), aliases, store)


def runner_of(strategy: Strategy, links: Links, store: Store) -> Runner:
    if strategy.fills:
        return matching_of(strategy, links, store)
    # Imported late: a command that only reads the state delivers nothing.
    from qsyncd.engine.pipeline import Pipeline

    return Pipeline(strategy, source_of(strategy, links), target_of(strategy, links), store)


def _build(role: registry.Role | None, link: Link, spec: object) -> Any:
    assert role, "the config was checked"
    return registry.load(role.implementation)(link, spec)
