"""Kingdee's connection settings and recipe tables."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PositiveFloat, model_validator

from qsyncd.codec import Json
from qsyncd.connectors.settings import HttpSettings, Secret, Text
from qsyncd.validation import Strict


def _key(text: str) -> str:
    # Keys go into filters unquoted.
    if not re.fullmatch(r"[A-Za-z_]\w*(\.\w+)*", text, re.ASCII):
        raise ValueError(f'"{text}" is not a Kingdee key such as FStockId.FNumber')
    return text


Key = Annotated[str, AfterValidator(_key)]


class Settings(HttpSettings):
    acct_id: Text
    username: Text
    app_id: Text
    app_secret: Secret
    auth: Literal["headers", "login", "login-sha1"] = "headers"
    org_number: Text = "0"
    concurrency: Annotated[int, Field(ge=1, le=64)] = 4
    batch_size: Annotated[int, Field(ge=1, le=200)] = 20
    timeout: PositiveFloat = 120
    settle: Annotated[float, Field(ge=0)] = 180

    @model_validator(mode="after")
    def _check_app_id(self) -> Self:
        if self.auth == "headers" and not re.fullmatch(r"[A-Za-z0-9]+_[A-Za-z0-9+/]{32}", self.app_id):
            raise ValueError(
                "app_id should be a number, an underscore and 32 characters; copy it whole from 第三方系统登录授权"
            )
        return self

    @property
    def account(self) -> str:
        return f"Kingdee account {self.acct_id} at {self.host}"


class Read(Strict):
    form: Key
    entry: Key
    header: dict[str, Key]
    line: dict[str, Key]
    changed: Annotated[list[Key], Field(min_length=1)] = ["FModifyDate", "FApproveDate"]
    optional: list[Key] = []
    """Keys that some accounts lack. Their values are then empty."""


class List(Strict):
    form: Key
    key: Key
    """The form's primary key."""
    fields: dict[str, Key]
    optional: list[Key] = []


def bill_fields(read: Json) -> dict[str, list[str]]:
    return {"doc": ["id", "number", "lines", *read.get("header", ())], "line": ["id", *read.get("line", ())]}


def list_fields(read: Json) -> dict[str, list[str]]:
    return {"doc": list(read.get("fields", ()))}


class Write(Strict):
    form: Key
    entry: Key
    final_status: Literal["saved", "submitted", "approved"] = "approved"
    allow_negative_stock: bool = False
    skip_prompts: bool = False
    header_content: list[Key]
    line_content: Annotated[list[Key], Field(min_length=1)]
    """The first is the material."""
    quantity: Key
    prices: list[Key] = []
    costs: list[Key] = []
    """Prices that a reconciliation adds up, but that Kingdee's costing may change."""
    moves: Literal["in", "out"] = "out"
    check_stock: bool = False
    """For a form that takes stock out."""
    optional: list[Key] = []
    """Keys that some accounts lack, and that a bill can do without."""
    filled_by_kingdee: list[Key] = []
    """Required keys that have a default."""
