"""From config.toml to connections and strategies that are ready to run."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from zoneinfo import ZoneInfo

from pydantic import SecretStr

from qsyncd import codec
from qsyncd.codec import Json
from qsyncd.config.file import Environment, File, StrategyTable
from qsyncd.config.location import read_config, state_dir
from qsyncd.connectors.registry import KINDS, Role
from qsyncd.connectors.settings import ConnectionSettings, Loading, Retry
from qsyncd.engine.recipe import Recipe, choose_options, load_recipe
from qsyncd.engine.strategy import Strategy
from qsyncd.engine.transform import Transform
from qsyncd.errors import ConfigError
from qsyncd.store.strategies import Binding, Profile
from qsyncd.validation import suggest, validate


@dataclass(frozen=True)
class Config:
    path: Path
    state_dir: Path
    listen: tuple[str, int]
    zone: ZoneInfo
    retry: Retry
    connections: dict[str, ConnectionSettings]
    strategies: dict[str, Strategy]
    unused: list[str]
    """Keys that are valid, but that this version does not act on."""

    def choose(self, names: list[str]) -> list[str]:
        """These strategies, or all if none is named."""
        for name in names:
            if name not in self.strategies:
                raise ConfigError(f'there is no strategy "{name}"; {suggest(name, self.strategies)}')
        return list(dict.fromkeys(names or self.strategies))


def load_config(path: Path, *, secrets: bool = True) -> Config:
    """Raises a ConfigError that lists the faults of every connection and strategy."""
    content, path = read_config(path), path.absolute()
    loading = Loading(path.parent.resolve(), secrets)
    faults: list[str] = []
    connections: dict[str, ConnectionSettings] = {}
    strategies: dict[str, Strategy] = {}
    with _collected(faults):
        file = validate(File, content, "")
        if not file.connections:
            raise ConfigError("connections: there are none; if the file was being saved, try again")
        overrides = Environment().connections
        for name, table in file.connections.items():
            with _collected(faults):
                table = table | overrides.get(name.lower().replace("-", "_"), {})
                connections[name] = _connection(f"connections.{name}", table, loading)
        for name, table in file.strategies.items() if not faults else ():
            with _collected(faults):
                strategies[name] = _strategy(name, table, file, connections, loading.folder)
    if faults:
        raise ConfigError("\n".join(f"{path}: {fault}" for fault in faults))

    unused = [f"alerts.{name}" for name in file.alerts] + [
        f"strategies.{name}.{key}"
        for name, table in file.strategies.items()
        for key in ("reconcile", "depends_on")
        if table.get(key)
    ]
    marked = {name: _with_own_prefixes(strategy, strategies) for name, strategy in strategies.items()}
    return Config(path, state_dir(path, content), file.listen, file.timezone, file.retry, connections, marked, unused)


@contextmanager
def _collected(faults: list[str]) -> Iterator[None]:
    try:
        yield
    except ConfigError as error:
        faults += str(error).splitlines()


def _connection(where: str, table: Json, loading: Loading) -> ConnectionSettings:
    kind = str(table.get("kind", ""))
    if kind not in KINDS:
        raise ConfigError(f'{where}.kind: "{kind}" is not a kind of connection; {suggest(kind, KINDS)}')
    model = KINDS[kind].settings
    if not loading.secrets:
        table = {name: "" for name, field in model.model_fields.items() if field.annotation is SecretStr} | table
    return validate(model, table, where, loading)


def _strategy(
    name: str, content: Json, file: File, connections: dict[str, ConnectionSettings], folder: Path
) -> Strategy:
    where = f"strategies.{name}"
    table = validate(StrategyTable, content, where)
    overrides = {key: value for key, value in content.items() if key in Recipe.model_fields and key != "options"}
    recipe = load_recipe(table.recipe, folder, overrides, where)
    reading = _role(f"{where}.source", table.source, recipe.reads, connections)
    writing = _role(f"{where}.target", table.target, recipe.writes, connections)
    for other in table.depends_on:
        if other not in file.strategies:
            raise ConfigError(f'{where}.depends_on: there is no strategy "{other}"; {suggest(other, file.strategies)}')
    options = choose_options(recipe, table.options, where)
    try:
        transform = Transform(
            recipe, {"options": options, "source": table.source, "target": table.target}, file.timezone
        )
    except ConfigError as error:
        raise ConfigError(f"{where}.{error} (recipe {table.recipe})") from None
    read = validate(reading.spec, transform.read, f"{where}.read")
    write = validate(writing.spec, transform.write, f"{where}.write")

    if writing.numbered and not recipe.number.strip():
        raise ConfigError(f"{where}.number: is required; it is how a document is found again in the target")

    source, target = connections[table.source], connections[table.target]
    form = str(transform.write.get("form") or transform.write.get("table") or "")
    rules = codec.encode([transform.read, recipe.eligible.model_dump()])
    start = table.start if table.start.tzinfo else table.start.replace(tzinfo=file.timezone)
    profile = Profile(
        name,
        Binding(source.account, target.account, form, recipe.number),
        hashlib.sha256(rules).hexdigest(),
        start.timestamp(),
    )
    return Strategy(
        profile=profile,
        source=table.source,
        target=table.target,
        poll=table.poll,
        drain=table.drain,
        zone=file.timezone,
        retry=file.retry,
        recipe=recipe,
        options=options,
        read=read,
        write=write,
        own_prefixes=(),
        transform=transform,
    )


def _role(where: str, name: str, family: str, connections: dict[str, ConnectionSettings]) -> Role:
    if name not in connections:
        raise ConfigError(f'{where}: there is no connection "{name}"; {suggest(name, connections)}')
    kind = KINDS[connections[name].kind]
    if kind.family != family:
        raise ConfigError(f'{where}: the recipe needs a {family} connection, and "{name}" is {kind.family}')
    if role := kind.source if where.endswith("source") else kind.target:
        return role
    raise ConfigError(f"{where}: a {family} connection cannot be used this way round")


def _with_own_prefixes(strategy: Strategy, strategies: dict[str, Strategy]) -> Strategy:
    writers = [
        other for other in strategies.values() if other.profile.binding.target == strategy.profile.binding.source
    ]
    prefixes = {other.recipe.number.partition("{")[0].strip() for other in writers}
    return replace(strategy, own_prefixes=tuple(sorted(prefixes - {""})))
