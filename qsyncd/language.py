"""Text in English that also knows its Chinese. The catalogs are in locale/zh."""

import tomllib
from collections.abc import Iterable
from enum import StrEnum
from functools import cache
from importlib.resources import files
from string.templatelib import Template


class Language(StrEnum):
    EN = "en"
    ZH = "zh"


class Phrase(str):
    """It is its English wherever a plain string is wanted, an error's message included."""

    zh: str

    def __str__(self) -> str:
        return self


def both(english: str, chinese: str | None) -> Phrase:
    text = Phrase(english)
    text.zh = chinese or str.__str__(english)
    return text


@cache
def catalog() -> dict[str, str]:
    """By the English, with {} for each value. The Chinese may number its values to reorder them: {1}, {0}."""
    folder = files("qsyncd").joinpath("locale/zh")
    return {key: text for file in folder.iterdir() for key, text in tomllib.loads(file.read_text("utf-8")).items()}


def phrase(template: Template | str) -> Phrase:
    """Takes a literal, as in phrase(t"{number} was voided."). A value that is a phrase is translated too."""
    if isinstance(template, str):
        return both(template, catalog().get(template))
    pattern, values = "{}".join(template.strings), template.interpolations
    english, chinese = (
        [format(_value(one.value, language), one.format_spec) for one in values] for language in Language
    )
    return both(pattern.format(*english), catalog().get(pattern, pattern).format(*chinese))


def _value(value: object, language: Language) -> object:
    return say(str(value), language) if isinstance(value, str | Exception) else value


def say(text: str, language: Language) -> str:
    return text.zh if language is Language.ZH and isinstance(text, Phrase) else str.__str__(text)


def joined(texts: Iterable[str], separator: str = " ", chinese_separator: str = "") -> Phrase:
    texts = list(texts)
    return both(separator.join(texts), chinese_separator.join(say(text, Language.ZH) for text in texts))
