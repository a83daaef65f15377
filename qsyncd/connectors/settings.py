"""What every connection's table in config.toml shares."""

import os
import random
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationInfo,
)

from qsyncd.validation import Strict

LONGEST_DELAY = 3600


@dataclass(frozen=True)
class Loading:
    """How a config file is being read."""

    folder: Path
    secrets: bool
    """False for commands that call no vendor, which must work without the daemon's credentials."""


def _read_secret(value: Any, info: ValidationInfo) -> Any:
    loading: Loading | None = info.context
    if loading and not loading.secrets:
        return "not read"
    match value:
        case {"env": str(name), **rest} if not rest:
            if name not in os.environ:
                raise ValueError(f"the environment variable {name} is not set")
            value = os.environ[name]
        case {"credential": str(name), **rest} if not rest:
            if "CREDENTIALS_DIRECTORY" not in os.environ:
                raise ValueError(f"the systemd credential {name} is there only when systemd runs qsyncd")
            value = _secret_in(Path(os.environ["CREDENTIALS_DIRECTORY"], name))
        case {"file": str(name), **rest} if not rest:
            value = _secret_in(loading.folder / name if loading else Path(name))
        case dict():
            raise ValueError('write the secret itself, { env = "…" }, { credential = "…" } or { file = "…" }')
        case str() | SecretStr():
            pass
        case _:
            raise ValueError("should be text in quotes")
    return value


def _secret_in(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace").strip()
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None


def _filled_in(text: str) -> str:
    if text.strip() in ("", "…"):
        raise ValueError("is not filled in yet")
    return text.strip()


def _secret_filled_in(secret: SecretStr) -> SecretStr:
    return SecretStr(_filled_in(secret.get_secret_value()))


def _base_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("should start with https:// or http:// and name a host")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError("should have no password, ? or # in it")
    return url.rstrip("/")


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    loading: Loading | None = info.context
    return loading.folder / path.expanduser() if loading else path


Text = Annotated[str, AfterValidator(_filled_in)]
Password = Annotated[SecretStr, BeforeValidator(_read_secret)]
Secret = Annotated[Password, AfterValidator(_secret_filled_in)]
LocalPath = Annotated[Path, AfterValidator(_beside_config)]


class Retry(Strict):
    max_attempts: PositiveInt = 8
    first_delay: NonNegativeFloat = 30

    def delay(self, failures: int, longest: float = LONGEST_DELAY) -> float:
        """The wait after this many failures in a row."""
        doubled: float = max(self.first_delay, 0.01) * 2 ** min(failures - 1, 20)
        return min(doubled, max(longest, self.first_delay)) * random.uniform(1, 1.25)


class ConnectionSettings(Strict):
    kind: str
    concurrency: Annotated[int, Field(ge=1, le=64)]
    batch_size: Annotated[int, Field(ge=1, le=5000)]
    timeout: PositiveFloat
    requests_per_second: PositiveFloat | None = None
    requests_per_minute: PositiveInt | None = None
    settle: NonNegativeFloat = 0
    ca_file: LocalPath | None = None

    @property
    def account(self) -> str:
        """Names the books behind the connection. New credentials for the same books keep the name."""
        raise NotImplementedError

    def secrets(self) -> list[str]:
        return [value.get_secret_value() for _, value in self if isinstance(value, SecretStr)]


class HttpSettings(ConnectionSettings):
    url: Annotated[Text, AfterValidator(_base_url)]
    overlap: NonNegativeFloat = 900

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc.lower()
