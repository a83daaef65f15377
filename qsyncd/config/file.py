"""The shape of config.toml."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator
from pydantic_settings import BaseSettings, SettingsConfigDict

from qsyncd.alerts.settings import Rules
from qsyncd.codec import Json, to_datetime
from qsyncd.config.backup import Backup
from qsyncd.config.console import Console
from qsyncd.connectors.settings import Retry
from qsyncd.engine.schedule import Schedule
from qsyncd.validation import Strict, suggest


def _address(text: Any) -> tuple[str, int]:
    host, _, port = str(text).rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise ValueError('should be an address and a port, as in "127.0.0.1:8480"')
    return host.strip("[]"), int(port)


def _zone(name: Any) -> ZoneInfo:
    try:
        return ZoneInfo(str(name))
    except KeyError, ValueError, OSError:
        raise ValueError(f'"{name}" is not a time zone; {suggest(str(name), available_timezones())}') from None


def _start(value: Any) -> datetime:
    with suppress(ValueError):
        if (moment := to_datetime(value)) and 1971 <= moment.year <= 2200:
            return moment
    raise ValueError("should be the agreed cut-off, as in 2026-12-01T00:00:00")


def _plain_name(name: str) -> str:
    if not name.replace("_", "").replace("-", "").isalnum():
        raise ValueError("a name has only letters, digits, - and _")
    return name


Name = Annotated[str, AfterValidator(_plain_name)]
Crontabs = Annotated[Schedule, PlainValidator(Schedule.parse)]
OptionalCrontabs = Annotated[Crontabs | None, BeforeValidator(lambda value: value or None)]


class File(Strict):
    listen: Annotated[tuple[str, int], PlainValidator(_address)] = ("127.0.0.1", 8480)
    state_dir: Path = Path("state")
    timezone: Annotated[ZoneInfo, PlainValidator(_zone)] = ZoneInfo("Asia/Shanghai")
    retry: Retry = Retry()
    console: Console = Console.model_validate({})
    alert_rules: Rules = Rules()
    backup: Backup | None = None
    # The nightly run looks back over this month and the last.
    keep_days: Annotated[int, Field(ge=62, le=36500)] = 400
    connections: dict[Name, Json] = Field(default_factory=dict)
    strategies: dict[Name, Json] = Field(default_factory=dict)
    alerts: dict[Name, Json] = Field(default_factory=dict)


class StrategyTable(Strict):
    recipe: str
    source: str
    target: str | None = None
    start: Annotated[datetime, PlainValidator(_start)] | None = None
    poll: Crontabs | None = None
    drain: OptionalCrontabs = None
    reconcile: OptionalCrontabs = Schedule(("30 2 * * *",))
    depends_on: list[str] = Field(default_factory=list)
    options: Json = Field(default_factory=dict)
    alerts: Json = Field(default_factory=dict)
    # Overrides, which are checked as part of the recipe.
    number: Any = None
    on_bad_line: Any = None
    read: Any = None
    write: Any = None
    eligible: Any = None
    let: Any = None
    checks: Any = None
    header: Any = None
    lines: Any = None
    line_let: Any = None
    line_checks: Any = None
    line: Any = None


class Environment(BaseSettings):
    """QSYNCD_CONNECTIONS__<NAME>__<KEY> sets one key of one connection, and QSYNCD_ALERTS__… of a channel."""

    model_config = SettingsConfigDict(
        env_prefix="QSYNCD_", env_nested_delimiter="__", enable_decoding=False, hide_input_in_errors=True
    )

    connections: dict[str, dict[str, str]] = Field(default_factory=dict)
    alerts: dict[str, dict[str, str]] = Field(default_factory=dict)
