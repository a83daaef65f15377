"""The [alerts.*] channels and the rules' thresholds in config.toml."""

import re
from contextlib import suppress
from enum import StrEnum
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PlainValidator,
    PositiveFloat,
    SecretStr,
    ValidationInfo,
    model_validator,
)

from qsyncd.connectors.settings import LocalPath, Secret, Text
from qsyncd.engine.schedule import Schedule
from qsyncd.language import Language
from qsyncd.validation import Strict


class Rule(StrEnum):
    DEAD = "dead"
    WAITING = "waiting"
    CONFLICT = "conflict"
    FAILURE_RATE = "failure_rate"
    PAUSED = "paused"
    EMPTY_RUNS = "empty_runs"
    LAG = "lag"
    STUCK = "stuck"
    RECONCILE = "reconcile"
    CONNECTION = "connection"
    TOKEN = "token"
    RELOAD = "reload"
    STATE = "state"
    BACKUP = "backup"
    CHANNEL = "channel"


def _share(value: float) -> float:
    if not 0 <= value <= 1:
        raise ValueError("should be between 0 and 1, as in 0.2 for 20%")
    return value


Share = Annotated[float, AfterValidator(_share)]


class Thresholds(Strict):
    """A strategy's. A count, a rate or a `lag` of 0 turns its rule off."""

    dead: NonNegativeInt = 1
    waiting: NonNegativeInt = 1
    conflict: NonNegativeInt = 1
    waiting_for: NonNegativeFloat = 0
    failure_rate: Share = 0.2
    pause_failure_rate: Share = 0
    min_documents: Annotated[int, Field(ge=1, le=100)] = 10
    empty_runs: NonNegativeInt = 2
    busy_hours: Annotated[Schedule, PlainValidator(Schedule.parse)] | None = None
    lag: NonNegativeFloat = 900
    remind_after: NonNegativeFloat = 86400


class Rules(Thresholds):
    """The [alert_rules] table: every strategy's defaults, and the threshold that belongs to none."""

    token_days: NonNegativeFloat = 7


def _reads_secrets(info: ValidationInfo) -> bool:
    return not info.context or bool(info.context.secrets)


def _web_address(url: SecretStr, info: ValidationInfo) -> SecretStr:
    if not _reads_secrets(info):
        return url
    with suppress(ValueError):
        parts = urlsplit(text := url.get_secret_value())
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not re.search(r"\s", text):
            return url
    raise ValueError("should be the whole address, starting with https:// or http://")


def _mail_address(address: str) -> str:
    if not re.fullmatch(r"[\w.!#$%&'*+/=?^`{|}~-]+@[\w-]+(\.[\w-]+)*", address, re.ASCII):
        raise ValueError('should be one bare address, as in "it@example.com"; write several as a list')
    return address


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | int) else value


type Some[T] = Annotated[tuple[T, ...], BeforeValidator(_listed)]
Address = Annotated[Text, AfterValidator(_mail_address)]


class Channel(Strict):
    kind: str
    language: Language = Language.ZH
    keyword: Annotated[Text, Field(max_length=40, pattern=r"^[^\x00-\x1f\x7f-\x9f\u2028\u2029]*$")] = "qsyncd"
    """Starts every message. A robot can be set to refuse those without it."""
    strategies: Some[str] = ()
    rules: Some[Rule] = ()
    timeout: PositiveFloat = 10
    ca_file: LocalPath | None = None

    def wants(self, rule: str, strategy: str | None) -> bool:
        return rule in (self.rules or [rule]) and (strategy is None or strategy in (self.strategies or [strategy]))


class Hook(Channel):
    url: Annotated[Secret, AfterValidator(_web_address)]


class Robot(Hook):
    mention: Annotated[Some[Annotated[str, Field(pattern=r"^@?[\w.+-]{1,64}$")]], Field(max_length=10)] = ()


class SignedRobot(Robot):
    secret: Secret | None = None


class Webhook(Hook):
    token: Secret | None = None


class Email(Channel):
    host: Text
    port: Annotated[int, Field(ge=1, le=65535)] | None = None
    tls: Literal["implicit", "starttls", "none"] | None = None
    user: Text | None = None
    password: Secret | None = None
    sender: Address | None = Field(default=None, alias="from")
    to: Annotated[Some[Address], Field(min_length=1)]

    @model_validator(mode="after")
    def _complete(self, info: ValidationInfo) -> Self:
        # The password may come from the daemon's environment.
        if (self.user is None) != (self.password is None) and _reads_secrets(info):
            raise ValueError("needs both user and password, or neither")
        if not self.sender:
            try:
                _mail_address(self.user or "")
            except ValueError:
                raise ValueError('needs the sender\'s address, as in from = "qsyncd@example.com"') from None
        return self

    @property
    def security(self) -> str:
        return self.tls or ("starttls" if self.port in (25, 587) else "implicit")


CHANNELS: dict[str, type[Channel]] = {
    "wecom": Robot,
    "dingtalk": SignedRobot,
    "feishu": SignedRobot,
    "webhook": Webhook,
    "email": Email,
}
