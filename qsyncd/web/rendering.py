"""Templates, in which every value is escaped, and how they write times and numbers."""

import hashlib
import re
import time
from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from yarl import URL

from qsyncd import codec
from qsyncd.config.loader import Config
from qsyncd.language import Language, Phrase, both, catalog, phrase, say
from qsyncd.operations import report_workbook
from qsyncd.web import words

QUOTED_CODE = re.compile(r"`([^`]+)`")


def render(template: str, language: Language, config: Config, values: Mapping[str, Any]) -> str:
    return _environment(language).get_template(f"{template}.html").render(config=config, **values)


@cache
def static_files() -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in files("qsyncd.web").joinpath("static").iterdir()}


@cache
def static_url(name: str) -> str:
    """It changes with the file, so a browser can keep each for good."""
    return f"/static/{name}?{hashlib.sha256(static_files()[name]).hexdigest()[:10]}"


@cache
def _environment(language: Language) -> Environment:
    def shown(value: Any) -> Any:
        if isinstance(value, Phrase):
            return say(value, language)
        return "" if value is None else codec.plain(value) if isinstance(value, Decimal) else value

    def translate(english: str, *values: Any) -> str:
        return say(both(english, catalog().get(english)), language).format(*map(shown, values))

    def sentence(text: str) -> Markup:
        """An error or a reason, in which `this` is something to type."""
        return Markup(QUOTED_CODE.sub(r"<code>\1</code>", escape(shown(text))))

    environment = Environment(
        loader=PackageLoader("qsyncd.web"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=shown,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals |= {"_": translate, "language": language, "static": static_url, "link": link}
    environment.globals |= {"words": words, "report": report_workbook}
    environment.filters |= {"sentence": sentence, "json": codec.pretty, "thousands": "{:,}".format}
    environment.filters |= {"clock": clock_time, "relative": relative, "duration": duration}
    return environment


def link(*steps: object, **query: object) -> str:
    wanted = {name: value if isinstance(value, list) else str(value) for name, value in query.items() if value}
    return str(URL("/").joinpath(*map(str, steps)).with_query(wanted))


def clock_time(stamp: str | None) -> str:
    return (stamp or "")[:19].replace("T", " ")


def duration(seconds: float) -> str:
    if seconds >= 2 * 86400:
        return phrase(t"{int(seconds // 86400)} days")
    if seconds >= 2 * 3600:
        return phrase(t"{int(seconds // 3600)} h")
    return phrase(t"{int(seconds // 60)} min") if seconds >= 60 else phrase(t"{int(seconds)} s")


def relative(stamp: str) -> str:
    ahead = datetime.fromisoformat(stamp).timestamp() - time.time()
    if abs(ahead) < 1:
        return phrase("now")
    return phrase(t"in {duration(ahead)}") if ahead > 0 else phrase(t"{duration(-ahead)} ago")
