"""Crontabs that mean what they mean in cron."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Any, Self

from cronsim import CronSim, CronSimError


@dataclass(frozen=True)
class Schedule:
    """Fires whenever any of its crontabs does."""

    crontabs: tuple[str, ...]

    @classmethod
    def parse(cls, value: object) -> Self:
        crontabs: list[Any] = value if isinstance(value, list) else [value]
        for crontab in crontabs or [""]:
            example = 'write minute, hour, day, month and weekday, as in "*/10 8-22 * * *"'
            if not isinstance(crontab, str) or len(crontab.split()) not in (5, 6):
                raise ValueError(f'"{crontab}" is not a crontab; {example}')
            try:
                next(CronSim(crontab, datetime.now().astimezone()))
            except CronSimError as error:
                raise ValueError(f'"{crontab}" is not a crontab ({str(error).lower()}); {example}') from None
            except StopIteration:
                raise ValueError(f'"{crontab}" never fires') from None
        return cls(tuple(crontabs))

    def after(self, moment: float, zone: tzinfo) -> datetime:
        """The first firing later than `moment`."""
        start = datetime.fromtimestamp(moment, zone)
        return min((next(CronSim(crontab, start)) for crontab in self.crontabs), key=datetime.timestamp)
