"""The [backup] table."""

import os
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, PlainValidator, PositiveInt

from qsyncd.connectors.settings import LocalPath
from qsyncd.engine.schedule import Schedule
from qsyncd.validation import Strict


def _nameable(folder: Path) -> Path:
    try:
        os.fsencode(folder)
    except UnicodeEncodeError:
        raise ValueError("cannot be written in this locale; set LANG=C.UTF-8, or use only ASCII") from None
    return folder


class Backup(Strict):
    folder: Annotated[LocalPath, AfterValidator(_nameable)]
    schedule: Annotated[Schedule | None, PlainValidator(lambda value: Schedule.parse(value) if value else None)] = (
        Schedule(("30 3 * * *",))
    )
    keep: PositiveInt = 7
