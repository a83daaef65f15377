"""Wangdiantong's connection settings and recipe table."""

from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from qsyncd.connectors.settings import HttpSettings, Secret, Text
from qsyncd.validation import Strict


class Settings(HttpSettings):
    route: Literal["qimen", "direct"] = "qimen"
    sid: Text
    app_key: Text
    app_secret: Secret
    target_app_key: Text = "21363512"
    sign_method: Literal["md5", "hmac", "hmac-sha256"] = "md5"
    requests_per_minute: PositiveInt | None = 50
    concurrency: Annotated[int, Field(ge=1, le=64)] = 1
    batch_size: Annotated[int, Field(ge=1, le=5000)] = 100
    timeout: PositiveFloat = 60

    @property
    def account(self) -> str:
        # Both routes lead to the same seller account.
        return f"Wangdiantong seller {self.sid}"


class Read(Strict):
    order_types: Annotated[list[int], Field(min_length=1)]
    statuses: Annotated[list[int], Field(min_length=1)]
