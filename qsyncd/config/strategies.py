"""From a strategy's table and its recipe to a strategy that is ready to run."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from qsyncd import codec
from qsyncd.codec import Json
from qsyncd.config.file import File, StrategyTable
from qsyncd.connectors.registry import KINDS, Kind, Role
from qsyncd.connectors.settings import ConnectionSettings
from qsyncd.engine.recipe import Fill, Layers, Recipe, choose_options
from qsyncd.engine.schedule import Schedule
from qsyncd.engine.strategy import Strategy
from qsyncd.engine.transform import Transform
from qsyncd.errors import ConfigError
from qsyncd.store.strategies import Binding, Profile
from qsyncd.validation import suggest, validate

USUAL_POLL = Schedule(("*/5 * * * *",))
USUAL_MATCH = Schedule(("17 * * * *",))


@dataclass(frozen=True)
class Builder:
    file: File
    connections: Mapping[str, ConnectionSettings]
    folder: Path

    def strategy(self, name: str, content: Json) -> Strategy:
        where = f"strategies.{name}"
        table = validate(StrategyTable, content, where)
        overrides = {key: value for key, value in content.items() if key in Recipe.model_fields and key != "options"}
        layers = Layers(table.recipe, self.folder, overrides, where)
        with layers.blame():
            recipe = layers.recipe()
        options = choose_options(recipe, table.options, where)
        reading, writing = self._roles(where, table, recipe)
        constants = {"options": options, "source": table.source, "target": table.target}
        with layers.blame():
            transform = Transform(recipe, constants, self.file.timezone, reading.fields)
            read = validate(reading.spec, transform.read, "read")
            write = validate(writing.spec if writing else Fill, transform.write, "write")
            if writing and writing.numbered and not recipe.number.strip():
                raise ConfigError("number: is required; it is how a document is found again in the target")
        return Strategy(
            profile=self._profile(name, table, recipe, transform),
            source=table.source,
            target=table.target,
            poll=table.poll or (USUAL_POLL if writing else USUAL_MATCH),
            drain=table.drain,
            reconcile=table.reconcile if writing else None,
            depends_on=tuple(table.depends_on),
            zone=self.file.timezone,
            retry=self.file.retry,
            recipe=recipe,
            options=options,
            read=read,
            write=write,
            own_prefixes=(),
            transform=transform,
        )

    def _roles(self, where: str, table: StrategyTable, recipe: Recipe) -> tuple[Role, Role | None]:
        """How the source and the target are used. A recipe that fills a table has no target to write to."""
        source = self._kind(f"{where}.source", table.source, recipe.reads)
        if recipe.fills:
            if not source.lists:
                raise ConfigError(f"{where}.source: a {source.family} connection has no master data to read")
            if "system" in recipe.line or table.target:
                self._kind(f"{where}.target", table.target, None)
            return source.lists, None
        target = self._kind(f"{where}.target", table.target, recipe.writes)
        if not source.source or not target.target:
            raise ConfigError(f"{where}.recipe: qsyncd cannot read {source.family} and write {target.family}")
        if table.start is None or not recipe.eligible.since:
            raise ConfigError(f"{where}.{'eligible.since' if table.start else 'start'}: is required; add it")
        return source.source, target.target

    def _kind(self, where: str, name: str | None, family: str | None) -> Kind:
        if name is None:
            raise ConfigError(f"{where}: is required; add it")
        if name not in self.connections:
            raise ConfigError(f'{where}: there is no connection "{name}"; {suggest(name, self.connections)}')
        kind = KINDS[self.connections[name].kind]
        if family not in (None, kind.family):
            raise ConfigError(f'{where}: the recipe needs a {family} connection, and "{name}" is {kind.family}')
        return kind

    def _profile(self, name: str, table: StrategyTable, recipe: Recipe, transform: Transform) -> Profile:
        target = "the mapping tables" if recipe.fills else self.connections[table.target or ""].account
        form = str(transform.write.get("form") or transform.write.get("table") or "")
        binding = Binding(self.connections[table.source].account, target, form, recipe.number)
        # Options can decide which documents are eligible, or which rows a table gets.
        rules = recipe.eligible.model_dump()
        chosen = {key: value for key, value in table.options.items() if recipe.fills or f"options.{key}" in str(rules)}
        selection = codec.encode([transform.read, rules, chosen, table.target if recipe.fills else None])
        start = table.start and (table.start if table.start.tzinfo else table.start.replace(tzinfo=self.file.timezone))
        return Profile(name, binding, hashlib.sha256(selection).hexdigest(), start.timestamp() if start else 0)


def relate(strategies: dict[str, Strategy]) -> dict[str, Strategy]:
    """Check what the strategies say of each other, and tell each which numbers the others write into its source."""
    for name, strategy in strategies.items():
        for other in set(strategy.depends_on) - strategies.keys():
            hint = suggest(other, strategies)
            raise ConfigError(f'strategies.{name}.depends_on: there is no strategy "{other}"; {hint}')
    try:
        TopologicalSorter({name: strategy.depends_on for name, strategy in strategies.items()}).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        raise ConfigError(
            f"strategies.{cycle[0]}.depends_on: makes a cycle ({' -> '.join(cycle)}); remove a link"
        ) from None

    def prefixes(reader: Strategy) -> tuple[str, ...]:
        return tuple(sorted({one.mark for one in strategies.values() if one.mark and one.writes_into(reader)}))

    return {name: replace(strategy, own_prefixes=prefixes(strategy)) for name, strategy in strategies.items()}
