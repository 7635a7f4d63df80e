"""GTFS dates and times, and the moments they stand for."""

import re
from datetime import date, datetime, time
from functools import lru_cache
from zoneinfo import ZoneInfo

DAY_S = 86_400
YEARS = range(2000, 2200)  # in which a service day or a change may fall
_CLOCK = re.compile(r"([0-9]{1,3}):([0-5]?[0-9])(?::([0-5]?[0-9])(?:\.[0-9]+)?)?")


@lru_cache(maxsize=200_000)
def parse_time(text: str) -> int:
    """Seconds into the service day. They may pass 24:00:00."""
    if not (clock := _CLOCK.fullmatch(text)):
        raise ValueError(f"{text!r} is not a time such as 08:30:00")
    return int(clock[1]) * 3600 + int(clock[2]) * 60 + int(clock[3] or 0)


def format_time(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def parse_date(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise ValueError(f"{text!r} is not a date such as 20270131") from None


def format_date(day: date) -> str:
    return day.isoformat().replace("-", "")


@lru_cache(maxsize=1024)
def day_start(day: date, zone: ZoneInfo) -> int:
    """Noon minus 12 hours, from which GTFS counts. It is not midnight on the days that clocks change."""
    return int(datetime.combine(day, time(12), zone).timestamp()) - DAY_S // 2
