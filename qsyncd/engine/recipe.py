"""Recipe files, and a strategy's overrides of them."""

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


class Check(Strict):
    that: Expression
    message: str
    otherwise: Literal["dead", "wait", "warn"] = "dead"


class Eligible(Strict):
    when: Expression = True
    in_effect: Expression = True
    void: Expression = False
    since: str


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
    eligible: Eligible
    let: dict[Name, Any] = Field(default_factory=dict)
    checks: dict[Name, Check] = Field(default_factory=dict)
    header: Json = Field(default_factory=dict)
    lines: Lines = Lines()
    line_let: dict[Name, Any] = Field(default_factory=dict)
    line_checks: dict[Name, Check] = Field(default_factory=dict)
    line: Json = Field(default_factory=dict)


def built_in_names() -> list[str]:
    return sorted(file.name.removesuffix(".toml") for file in BUILT_IN.iterdir() if file.name.endswith(".toml"))


def load_recipe(name: str, folder: Path, overrides: Json, where: str) -> Recipe:
    try:
        return validate(Recipe, _merge(_read(name, folder, where, 0), overrides, 0), where)
    except RecursionError:
        raise ConfigError(f"{where}: its tables or its recipe's `extends` go more than {DEEPEST} deep") from None


def _read(name: str, folder: Path, where: str, depth: int) -> Json:
    file: Traversable = folder / name if name.endswith(".toml") else BUILT_IN / f"{name}.toml"
    if not name.endswith(".toml") and not file.is_file():
        hint = suggest(name, built_in_names())
        raise ConfigError(f'{where}.recipe: "{name}" is neither built in nor a .toml file; {hint}')
    content = read_toml(file)
    if depth > DEEPEST:
        raise RecursionError
    base = _read(str(content.pop("extends")), (folder / name).parent, where, depth + 1) if "extends" in content else {}
    return _merge(base, content, 0)


def _merge(base: Json, changes: Json, depth: int) -> Json:
    """A changed key keeps its place and its spelling: Kingdee minds the order of keys, but not their case."""
    if depth > DEEPEST:
        raise RecursionError
    merged = dict(base)
    for written, value in changes.items():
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
        if option.choices and options[name] not in option.choices:
            raise ConfigError(f"{where}.options.{name}: should be one of {', '.join(map(str, option.choices))}")
    return options
