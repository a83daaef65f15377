"""What `check` learns about a connection, a recipe or a mapped code."""

from dataclasses import dataclass
from enum import StrEnum


class Level(StrEnum):
    FINE = "fine"
    NOTE = "note"
    PROBLEM = "problem"


@dataclass(frozen=True)
class Finding:
    """A problem says how to mend it."""

    level: Level
    text: str

    @classmethod
    def fine(cls, text: str) -> Finding:
        return cls(Level.FINE, text)

    @classmethod
    def note(cls, text: str) -> Finding:
        return cls(Level.NOTE, text)

    @classmethod
    def problem(cls, text: str) -> Finding:
        return cls(Level.PROBLEM, text)

    @property
    def is_problem(self) -> bool:
        return self.level is Level.PROBLEM
