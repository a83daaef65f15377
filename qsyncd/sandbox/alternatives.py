"""How a simulator declares the points on which real servers may differ."""

from dataclasses import dataclass, field, fields
from random import Random
from typing import Any, Self, cast


def either(default: Any, *others: Any) -> Any:
    """A field whose every listed value still lets a correct client deliver each document."""
    return field(default=default, metadata={"choices": (default, *others)})


@dataclass(slots=True)
class Alternatives:
    @classmethod
    def choices(cls) -> dict[str, tuple[Any, ...]]:
        """The fields that `random` draws, each with its values, the default first."""
        return {f.name: cast("tuple[Any, ...]", f.metadata["choices"]) for f in fields(cls) if f.metadata}

    @classmethod
    def random(cls, rng: Random) -> Self:
        return cls(**{name: rng.choice(values) for name, values in cls.choices().items()})
