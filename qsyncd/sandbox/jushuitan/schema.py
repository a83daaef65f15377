"""The JSON types that Jushuitan checks in `biz`."""

from collections.abc import Sized
from decimal import Decimal
from typing import Any

from qsyncd.sandbox.server import Refusal
from qsyncd.sandbox.throttle import exceeds
from qsyncd.sandbox.wire import Json

# A type or a tuple of types; a one-item list for an array of that; a dict for an object.
type Shape = type | tuple[type, ...] | list[Shape] | dict[str, Shape]

NUMBER = (Decimal, int)
_NAMES = {
    str: "String",
    int: "Integer",
    Decimal: "Number",
    bool: "Boolean",
    list: "Array",
    dict: "Object",
    type(None): "Null",
}


def violation(path: str, detail: str) -> Refusal:
    return Refusal(140, f"参数不符合规范：{detail}. Path '{path}'")


def check_shape(value: Any, shape: Shape, path: str = "") -> None:
    """Fields that the shape does not name are ignored."""
    allowed = (type(shape),) if isinstance(shape, list | dict) else shape if isinstance(shape, tuple) else (shape,)
    if type(value) not in allowed:
        raise violation(path, f"Invalid type. Expected {_NAMES[allowed[0]]} but got {_NAMES[type(value)]}")
    if value == "":
        raise violation(path, "String '' is less than minimum length of 1")
    if isinstance(shape, list):
        for index, item in enumerate(value):
            check_shape(item, shape[0], f"{path}[{index}]")
    elif isinstance(shape, dict):
        for name, item in value.items():
            if name in shape:
                check_shape(item, shape[name], f"{path}.{name}".lstrip("."))


# The three details below are invented, in the style of the documented ones.


def require(fields: Json, *names: str) -> None:
    for name in names:
        if name not in fields:
            raise violation(name, "Required properties are missing from object")


def check_size(path: str, value: Sized, limit: int | None) -> None:
    if exceeds(len(value), limit):
        raise violation(path, f"Length {len(value)} exceeds maximum of {limit}")


def check_that(path: str, is_allowed: bool) -> None:
    if not is_allowed:
        raise violation(path, "Value is not allowed")
