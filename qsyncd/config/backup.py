"""The [backup] table."""

from typing import Annotated

from pydantic import PlainValidator, PositiveInt

from qsyncd.connectors.settings import LocalPath
from qsyncd.engine.schedule import Schedule
from qsyncd.validation import Strict


class Backup(Strict):
    folder: LocalPath
    schedule: Annotated[Schedule | None, PlainValidator(lambda value: Schedule.parse(value) if value else None)] = (
        Schedule(("30 3 * * *",))
    )
    keep: PositiveInt = 7
