"""How a form and its fields are described."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal

from qsyncd.sandbox.clock import in_china

type Kind = Literal["text", "integer", "decimal", "time", "flag", "reference"]

_FLAGS = {"true": True, "1": True, "false": False, "0": False}


@dataclass(frozen=True, slots=True)
class Field:
    key: str
    name: str  # what the value is stored under: the same on every form, whatever the key
    label: str
    kind: Kind = "text"
    lookup: str = ""  # the form that a reference points to
    required: bool = False
    default: Any = None
    options: tuple[str, ...] = ()
    writable: bool = True
    typed_by: str = ""  # the field that says which form this reference points to
    resets: tuple[str, ...] = ()  # what the screen clears when this field changes


@dataclass(slots=True)
class Entity:
    key: str
    entry_name: str
    fields: dict[str, Field] = field(default_factory=dict)  # by lower-case key, in screen order

    def add(self, fields: Iterable[Field]) -> Entity:
        self.fields.update((f.key.lower(), f) for f in fields)
        return self

    def copy(self) -> Entity:
        return Entity(self.key, self.entry_name, dict(self.fields))


@dataclass(frozen=True, slots=True)
class Form:
    id: str
    label: str
    header: Entity
    entry: Entity | None = None
    finance: Entity | None = None  # a sub-header; its values are stored with the header's
    number_prefix: str = ""
    bill_type: str = ""
    stock_sign: int = 0
    one_of: tuple[str, ...] = ()  # header fields of which at least one is required

    @property
    def entities(self) -> list[Entity]:
        return [entity for entity in (self.header, self.finance, self.entry) if entity]


def stored(number: Decimal) -> Decimal:
    """The database keeps ten places."""
    rounded = round(number, 10)
    return number if rounded == number else rounded


def convert(kind: Kind, value: object) -> Any:
    """A JSON value or a filter literal as the type that is stored. Raises ValueError."""
    if isinstance(value, dict | list):
        raise ValueError(value)
    text = str(value)
    try:
        match kind:
            case "integer":
                return int(text)
            case "decimal":
                if not (number := Decimal(text)).is_finite():
                    raise ValueError(value)
                return stored(number)
            case "time":
                return in_china(datetime.fromisoformat(text))
            case "flag":
                return _FLAGS[text.lower()]
            case _:
                return text
    except ArithmeticError, KeyError:
        raise ValueError(value) from None
