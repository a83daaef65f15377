"""From config.toml to connections and strategies that are ready to run."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from zoneinfo import ZoneInfo

from pydantic import BaseModel, SecretStr

from qsyncd.alerts.settings import CHANNELS, Channel, Rules, Thresholds
from qsyncd.codec import Json
from qsyncd.config.backup import Backup
from qsyncd.config.console import Console
from qsyncd.config.file import Environment, File
from qsyncd.config.location import read_config, state_dir
from qsyncd.config.strategies import Builder, relate
from qsyncd.connectors.registry import KINDS
from qsyncd.connectors.settings import ConnectionSettings, Loading, Retry
from qsyncd.engine.strategy import Strategy
from qsyncd.errors import ConfigError
from qsyncd.language import both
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
    channels: dict[str, Channel]
    alert_rules: Rules
    thresholds: dict[str, Thresholds]
    """By strategy. They are no part of it, so that changing them restarts nothing."""
    backup: Backup | None
    keep_days: int

    def choose(self, names: list[str]) -> list[str]:
        """These strategies, or all if none is named."""
        for name in names:
            if name not in self.strategies:
                raise ConfigError(
                    both(f'there is no strategy "{name}"; {suggest(name, self.strategies)}', f"没有策略 {name}")
                )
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
    channels: dict[str, Channel] = {}
    thresholds: dict[str, Thresholds] = {}
    with _collected(faults):
        file, environment = validate(File, content, "", loading), Environment()
        if not file.connections:
            raise ConfigError("connections: there are none; if the file was being saved, try again")
        models = {kind: one.settings for kind, one in KINDS.items()}
        for name, table in _overridden(file.connections, environment.connections):
            with _collected(faults):
                connections[name] = _of_kind(models, "connection", f"connections.{name}", table, loading)
        builder = Builder(file, connections, loading.folder)
        for name, table in file.strategies.items() if not faults else ():
            with _collected(faults):
                strategies[name] = builder.strategy(name, table)
                thresholds[name] = _thresholds(file.alert_rules, name, table.get("alerts", {}))
        strategies = strategies if faults else relate(strategies)
        for name, table in _overridden(file.alerts, environment.alerts):
            with _collected(faults):
                channels[name] = _channel(f"alerts.{name}", table, file, loading)
        if file.backup and file.backup.folder.resolve().is_relative_to(state_dir(path, content)):
            raise ConfigError("backup.folder: should be outside state_dir, or the backups are lost with it")
    if faults:
        raise ConfigError("\n".join(f"{path}: {fault}" for fault in faults))

    return Config(
        *(path, state_dir(path, content), file.listen, file.timezone, file.retry, connections, strategies),
        console=file.console,
        channels=channels,
        alert_rules=file.alert_rules,
        thresholds=thresholds,
        backup=file.backup,
        keep_days=file.keep_days,
    )


@contextmanager
def _collected(faults: list[str]) -> Iterator[None]:
    try:
        yield
    except ConfigError as error:
        faults += str(error).splitlines()


def _overridden(tables: dict[str, Json], environment: dict[str, dict[str, str]]) -> Iterator[tuple[str, Json]]:
    for name, table in tables.items():
        yield name, table | environment.get(name.lower().replace("-", "_"), {})


def _of_kind[M: BaseModel](models: Mapping[str, type[M]], what: str, where: str, table: Json, loading: Loading) -> M:
    kind = str(table.get("kind", ""))
    if kind not in models:
        raise ConfigError(f'{where}.kind: "{kind}" is not a kind of {what}; {suggest(kind, models)}')
    model = models[kind]
    if not loading.secrets:
        table = {name: "" for name, field in model.model_fields.items() if field.annotation is SecretStr} | table
    return validate(model, table, where, loading)


def _channel(where: str, table: Json, file: File, loading: Loading) -> Channel:
    channel = _of_kind(CHANNELS, "channel", where, table, loading)
    for name in set(channel.strategies) - file.strategies.keys():
        raise ConfigError(f'{where}.strategies: there is no strategy "{name}"; {suggest(name, file.strategies)}')
    return channel


def _thresholds(defaults: Rules, strategy: str, table: Json) -> Thresholds:
    own = validate(Thresholds, table, f"strategies.{strategy}.alerts")
    return defaults.model_copy(update={key: getattr(own, key) for key in own.model_fields_set})
