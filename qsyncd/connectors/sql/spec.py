"""The SQL connections' settings and recipe table."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field, PositiveFloat, SecretStr

from qsyncd.connectors.settings import ConnectionSettings, LocalPath, Password, Text
from qsyncd.validation import Strict


def _name(text: str) -> str:
    if not re.fullmatch(r"\w{1,56}", text):
        raise ValueError(f'"{text}" should be up to 56 letters, digits and underscores')
    return text


def _column_type(text: str) -> str:
    if not re.fullmatch(r"integer|decimal|date|datetime|text|text\(\d+\)", text):
        raise ValueError("should be integer, decimal, date, datetime, text or text(LENGTH)")
    return text


Name = Annotated[str, AfterValidator(_name)]
Columns = dict[Name, Annotated[str, AfterValidator(_column_type)]]


class SqlSettings(ConnectionSettings):
    batch_size: Annotated[int, Field(ge=1, le=5000)] = 500
    timeout: PositiveFloat = 60


class MySqlSettings(SqlSettings):
    host: Text
    port: Annotated[int, Field(ge=1, le=65535)] = 3306
    user: Text
    password: Password = SecretStr("")
    database: Text
    tls: bool = False
    concurrency: Annotated[int, Field(ge=1, le=64)] = 3

    @property
    def account(self) -> str:
        return f"MySQL database {self.database} at {self.host}:{self.port}"


class SqliteSettings(SqlSettings):
    path: LocalPath
    concurrency: Annotated[int, Field(ge=1, le=1)] = 1

    @property
    def account(self) -> str:
        return f"SQLite file {self.path}"


class Tables(Strict):
    """Both tables have the key `id`, and each line names its header in `bill_id`."""

    table: Name
    line_table: Name
    columns: Columns = {}
    line_columns: Columns = {}
    """A field with no declared column is text."""
    date: Name = "bill_date"
    number: Name = "bill_no"
    item: Name = "material"
    warehouse: Name = "stock"
    unit: Name = "unit"
    quantity: Name = "qty"
    """The columns that a search and a reconciliation go by, where the tables have them."""
