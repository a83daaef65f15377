"""Recipe files, and a strategy's overrides of them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, StringConstraints, TypeAdapter, ValidationError

from qsyncd.codec import Json
from qsyncd.errors import ConfigError
from qsyncd.text import read_toml
from qsyncd.validation import Strict, suggest, validate

BUILT_IN = files("qsyncd") / "recipes"
DEEPEST = 10
OPTION_TYPES = {
    "text": str,
    "boolean": bool,
    "integer": int,
    "decimal": Decimal,
    "texts": list[str],
    "integers": list[int],
}

type Expression = str | bool
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z]\w*$")]


class Option(Strict):
    about: str
    type: Literal["text", "boolean", "integer", "decimal", "texts", "integers"] = "text"
    default: Any = None
    choices: list[Any] = []


class Bilingual(Strict):
    en: str
    zh: str


class Check(Strict):
    that: Expression
    message: str | Bilingual
    otherwise: Literal["dead", "wait", "warn"] = "dead"


class Eligible(Strict):
    when: Expression = True
    in_effect: Expression = True
    void: Expression = False
    since: str = ""


class Lines(Strict):
    each: str = "{{ doc.lines }}"
    key: str = ""
    keep: Expression = True
    expand: str = ""
    group: str = ""


class Recipe(Strict):
    description: str = ""
    reads: str
    writes: str
    options: dict[Name, Option] = Field(default_factory=dict)
    number: str = ""
    on_bad_line: Literal["hold", "split"] = "hold"
    read: Json = Field(default_factory=dict)
    write: Json = Field(default_factory=dict)
    eligible: Eligible = Eligible()
    let: dict[Name, Any] = Field(default_factory=dict)
    checks: dict[Name, Check] = Field(default_factory=dict)
    header: Json = Field(default_factory=dict)
    lines: Lines = Lines()
    line_let: dict[Name, Any] = Field(default_factory=dict)
    line_checks: dict[Name, Check] = Field(default_factory=dict)
    line: Json = Field(default_factory=dict)

    @property
    def fills(self) -> bool:
        """Its lines are rows of a mapping table, and not of a document."""
        return self.writes == "mappings"


class Fill(Strict):
    """The `write` table of a recipe that fills a mapping table."""

    table: str
    value: str = "kingdee"
    """The column without which a row says nothing."""
    direct: bool = True
    """The shop's own codes can equal those in the rows."""
    ask_target: bool = False
    """For a code on a document that has no row, ask the shop for its other name: a barcode or a supplier code."""
    completes: list[str] = []


def built_in_names() -> list[str]:
    return sorted(file.name.removesuffix(".toml") for file in BUILT_IN.iterdir() if file.name.endswith(".toml"))


class Layers:
    """The files that make up a strategy's recipe, and last the strategy's own overrides."""

    def __init__(self, name: str, folder: Path, overrides: Json, where: str) -> None:
        self._where = where
        self._layers: list[tuple[str, Json]] = [("", overrides)]
        extends: object = name
        while extends:
            name = str(extends)
            file: Traversable = folder / name if name.endswith(".toml") else BUILT_IN / f"{name}.toml"
            if not name.endswith(".toml") and not file.is_file():
                hint = suggest(name, built_in_names())
                raise ConfigError(f'{where}.recipe: "{name}" is neither built in nor a .toml file; {hint}')
            if len(self._layers) > DEEPEST:
                raise ConfigError(f"{where}.recipe: {file} extends itself, or more than {DEEPEST} others")
            content = read_toml(file)
            self._layers.insert(0, (str(file), content))
            extends, folder = content.pop("extends", None), (folder / name).parent

    def recipe(self) -> Recipe:
        merged: Json = {}
        for _, content in self._layers:
            merged = _merge(merged, content, 0)
        return validate(Recipe, merged, "")

    @contextmanager
    def blame(self) -> Iterator[None]:
        """Add to each fault, which starts with a dotted key, the file that has that key."""
        try:
            yield
        except ConfigError as error:
            raise ConfigError("\n".join(map(self._located, str(error).splitlines()))) from None

    def _located(self, fault: str) -> str:
        steps = re.split(r"[.: ]", fault.lower())

        def depth(content: Any, level: int = 0) -> int:
            for key, value in content.items() if isinstance(content, dict) else ():
                if key.lower().partition(".")[0] == steps[level]:
                    return 1 + depth(value, level + 1)
            return 0

        file, _ = max(reversed(self._layers), key=lambda layer: depth(layer[1]))
        return f"{self._where}: {file}: {fault}" if file else f"{self._where}.{fault}"


def _merge(base: Json, changes: Json, depth: int) -> Json:
    """A changed key keeps its place and its spelling: Kingdee minds the order of keys, but not their case."""
    merged = dict(base)
    for written, value in changes.items():
        if depth > DEEPEST:
            raise ConfigError(f"{written}: is in tables more than {DEEPEST} deep")
        key, dot, rest = written.partition(".")
        change = {rest: value} if dot else value
        key = next((known for known in merged if known.lower() == key.lower()), key)
        if isinstance(change, dict):
            change = _merge(merged[key] if isinstance(merged.get(key), dict) else {}, change, depth + 1)
        merged[key] = change
    return merged


def choose_options(recipe: Recipe, chosen: Json, where: str) -> Json:
    """Every declared option's value: the strategy's, or else the default."""
    options = {name: option.default for name, option in recipe.options.items()}
    for name, value in chosen.items():
        if not (option := recipe.options.get(name)):
            raise ConfigError(f"{where}.options.{name}: unknown key; {suggest(name, recipe.options)}")
        adapter: TypeAdapter[Any] = TypeAdapter(
            OPTION_TYPES[option.type], config=ConfigDict(coerce_numbers_to_str=True)
        )
        try:
            options[name] = adapter.validate_python(value)
        except ValidationError as error:
            raise ConfigError(f"{where}.options.{name}: {error.errors()[0]['msg'].removeprefix('Input ')}") from None
        values = options[name] if isinstance(options[name], list) else [options[name]]
        if option.choices and any(value not in option.choices for value in values):
            raise ConfigError(f"{where}.options.{name}: should be one of {', '.join(map(str, option.choices))}")
    return options
