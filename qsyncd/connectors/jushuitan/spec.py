"""Jushuitan's connection settings and recipe tables."""

from datetime import date
from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from qsyncd.connectors.settings import HttpSettings, Secret, Text
from qsyncd.validation import Strict


class Settings(HttpSettings):
    app_key: Text
    app_secret: Secret
    access_token: Secret | None = None
    """For a service provider's application, which cannot fetch or renew its own."""
    access_token_expires: date | None = None
    token_path: Text | None = None
    requests_per_second: PositiveFloat | None = 4
    requests_per_minute: PositiveInt | None = 90
    concurrency: Annotated[int, Field(ge=1, le=64)] = 2
    batch_size: Annotated[int, Field(ge=1, le=5000)] = 50
    timeout: PositiveFloat = 30
    settle: Annotated[float, Field(ge=0)] = 120

    @property
    def account(self) -> str:
        return f"Jushuitan application {self.app_key} at {self.host}"

    @property
    def token_url(self) -> str:
        usual = "/openWebIsv/auth" if self.host.startswith("dev-api.") else "/openWeb/auth"
        return f"{self.url}/{(self.token_path or usual).strip('/')}"


class Read(Strict):
    documents: Literal["other_inout", "purchase_returns"]
    sites: list[int] = []
    """Sites to ask for one by one, if the account's plain query leaves some out."""


class Write(Strict):
    """The upload is the only write, and needs no description."""
