"""One strategy, as the engine runs it."""

from dataclasses import dataclass, field
from datetime import tzinfo

from qsyncd.codec import Json
from qsyncd.connectors.settings import Retry
from qsyncd.engine.recipe import Recipe
from qsyncd.engine.schedule import Schedule
from qsyncd.engine.transform import Transform
from qsyncd.store.strategies import Profile
from qsyncd.validation import Strict


@dataclass(frozen=True)
class Strategy:
    """Equal strategies behave alike, so a reload leaves them running."""

    profile: Profile
    source: str
    target: str | None
    poll: Schedule
    drain: Schedule | None
    reconcile: Schedule | None
    depends_on: tuple[str, ...]
    zone: tzinfo
    retry: Retry
    recipe: Recipe
    options: Json
    read: Strict
    write: Strict
    own_prefixes: tuple[str, ...]
    """How the numbers start that other strategies write into this one's source."""
    transform: Transform = field(compare=False)

    @property
    def name(self) -> str:
        return self.profile.name

    @property
    def fills(self) -> bool:
        return self.recipe.fills

    @property
    def posts(self) -> bool:
        """Its target is a system of record."""
        return not self.fills and self.recipe.writes != "sql"

    @property
    def connections(self) -> list[str]:
        return [self.source, self.target] if self.target else [self.source]

    @property
    def mark(self) -> str:
        """How the numbers that it writes start. Without a dash at its end, people's own numbers may start alike."""
        prefix = self.recipe.number.partition("{")[0].strip()
        return prefix if prefix.endswith("-") else ""

    def writes_into(self, reader: Strategy) -> bool:
        same_form = self.profile.binding.form.lower() == str(reader.transform.read.get("form", "")).lower()
        return same_form and self.profile.binding.target == reader.profile.binding.source
