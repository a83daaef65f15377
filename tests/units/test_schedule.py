from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from qsyncd.engine.schedule import Schedule

SHANGHAI = ZoneInfo("Asia/Shanghai")


@pytest.mark.parametrize(
    ("crontabs", "after", "firings"),
    [
        ("*/10 1-2 * * *", "03-02 02:35", ["03-02 02:40", "03-02 02:50", "03-03 01:00"]),
        ("3-59/10 8-22 * * *", "03-02 22:40", ["03-02 22:43", "03-02 22:53", "03-03 08:03"]),
        ("3-59/7 * * * *", "03-02 09:50", ["03-02 09:52", "03-02 09:59", "03-02 10:03"]),
        ("*/28 7-21 * * *", "03-02 21:00", ["03-02 21:28", "03-02 21:56", "03-03 07:00"]),
        (["*/5 8-21 * * *", "*/30 * * * *"], "03-02 21:50", ["03-02 21:55", "03-02 22:00", "03-02 22:30"]),
        # 2 March 2026 is a Monday.
        ("0 3 * * 1", "03-01 00:00", ["03-02 03:00", "03-09 03:00"]),
        ("0 3 * * 0", "03-02 00:00", ["03-08 03:00"]),
        ("0 3 * * 7", "03-02 00:00", ["03-08 03:00"]),
        ("0 3 4 * 1", "03-01 00:00", ["03-02 03:00", "03-04 03:00", "03-09 03:00"]),
    ],
)
def test_firing_times(crontabs, after, firings):
    schedule, moment = Schedule.parse(crontabs), datetime.fromisoformat(f"2026-{after}+08:00")
    for expected in firings:
        moment = schedule.after(moment.timestamp(), SHANGHAI)
        assert f"{moment:%m-%d %H:%M}" == expected


@pytest.mark.parametrize("crontab", ["", "* * * *", "61 * * * *", "0 0 30 2 *", "*/0 * * * *", [], 5, ["* * * * *", 1]])
def test_bad_crontabs_are_refused(crontab):
    with pytest.raises(ValueError, match="is not a crontab"):
        Schedule.parse(crontab)
