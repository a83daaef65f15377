"""One declaration per kind of connection."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from qsyncd.codec import Json
from qsyncd.connectors.jushuitan import spec as jushuitan
from qsyncd.connectors.kingdee import spec as kingdee
from qsyncd.connectors.settings import ConnectionSettings
from qsyncd.connectors.sql import spec as sql
from qsyncd.connectors.wangdiantong import spec as wangdiantong
from qsyncd.validation import Strict


@dataclass(frozen=True)
class Role:
    """One use of a connection: the recipe table that describes it, and the class that does it."""

    spec: type[Strict]
    implementation: str
    numbered: bool = False
    """The recipe must give each target document a number."""
    dated: bool = False
    """A document can be posted under another date."""
    fields: Callable[[Json], Mapping[str, Collection[str]]] | None = None
    """From the `read` table, the fields that `doc` and `line` have, where the recipe names them."""


@dataclass(frozen=True)
class Kind:
    family: str
    """What a recipe calls it."""
    settings: type[ConnectionSettings]
    connection: str
    source: Role | None = None
    target: Role | None = None
    lists: Role | None = None


def load(implementation: str) -> Any:
    """Import a class only when it is used: commands that call no vendor start faster without the drivers."""
    return resolve_name(f"qsyncd.connectors.{implementation}")


_TABLES = Role(sql.Tables, "sql.target:SqlTarget")

KINDS = {
    "kingdee": Kind(
        "kingdee",
        kingdee.Settings,
        "kingdee.connection:KingdeeConnection",
        Role(kingdee.Read, "kingdee.source:KingdeeSource", fields=kingdee.bill_fields),
        Role(kingdee.Write, "kingdee.target:KingdeeTarget", numbered=True, dated=True),
        Role(kingdee.List, "kingdee.lists:KingdeeList", fields=kingdee.list_fields),
    ),
    "jushuitan": Kind(
        "jushuitan",
        jushuitan.Settings,
        "jushuitan.client:Jushuitan",
        Role(jushuitan.Read, "jushuitan.source:JushuitanSource"),
        Role(jushuitan.Write, "jushuitan.target:JushuitanTarget", numbered=True),
    ),
    "wangdiantong": Kind(
        "wangdiantong",
        wangdiantong.Settings,
        "wangdiantong.client:Wangdiantong",
        Role(wangdiantong.Read, "wangdiantong.source:WangdiantongSource"),
    ),
    "mysql": Kind("sql", sql.MySqlSettings, "sql.mysql:MySql", target=_TABLES),
    "sqlite": Kind("sql", sql.SqliteSettings, "sql.sqlite:Sqlite", target=_TABLES),
}
