"""From config.toml to connections and strategies that are ready to run."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from zoneinfo import ZoneInfo

from pydantic import SecretStr

from qsyncd.codec import Json
from qsyncd.config.console import Console
from qsyncd.config.file import Environment, File
from qsyncd.config.location import read_config, state_dir
from qsyncd.config.strategies import Builder, relate
from qsyncd.connectors.registry import KINDS
from qsyncd.connectors.settings import ConnectionSettings, Loading, Retry
from qsyncd.engine.strategy import Strategy
from qsyncd.errors import ConfigError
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
    console: Console

    def choose(self, names: list[str]) -> list[str]:
        """These strategies, or all if none is named."""
        for name in names:
            if name not in self.strategies:
                raise ConfigError(f'there is no strategy "{name}"; {suggest(name, self.strategies)}')
        return list(dict.fromkeys(names or self.strategies))

    def to_sync(self, names: list[str]) -> list[str]:
        """Those chosen, and the strategies that fill the tables which they depend on."""
        chosen = self.choose(names)
        needed = [
            other for name in chosen for other in self.strategies[name].depends_on if self.strategies[other].fills
        ]
        return list(dict.fromkeys(chosen + needed))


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
        builder = Builder(file, connections, loading.folder)
        for name, table in file.strategies.items() if not faults else ():
            with _collected(faults):
                strategies[name] = builder.strategy(name, table)
        strategies = strategies if faults else relate(strategies)
    if faults:
        raise ConfigError("\n".join(f"{path}: {fault}" for fault in faults))

    return Config(
        path, state_dir(path, content), file.listen, file.timezone, file.retry, connections, strategies, file.console
    )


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
