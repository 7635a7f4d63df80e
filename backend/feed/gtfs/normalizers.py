"""Rewrite times, dates and numbers in GTFS's form, where they can mean only one thing. Others are left alone.

A normalizer raises ValueError for an ambiguous value that no later step reads, so that it is still reported.
"""

import re
from collections.abc import Callable
from functools import lru_cache

from feed.gtfs.reference import WEEKDAYS

_TIME = re.compile(r"([0-9]{1,3}):([0-5]?[0-9])(?::([0-5]?[0-9])(?:\.[0-9]+)?)?(?:\s*([ap])\.?\s?m\.?)?", re.I)
_DATE = re.compile(r"([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})(?:[ T]00:00(?::00)?)?")
_WHOLE = re.compile(r"([0-9]+)[.,]0{1,2}")
_DECIMAL_COMMA = re.compile(r"-?[0-9]+,[0-9]+")
_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2},[0-9]{3}")


@lru_cache(maxsize=131_072)
def _time(text: str) -> str:
    if not (clock := _TIME.fullmatch(text)) or (clock[4] and int(clock[1]) > 12):
        return text
    hour = int(clock[1]) % 12 + 12 * (clock[4] in "pP") if clock[4] else int(clock[1])
    return f"{hour:02}:{int(clock[2]):02}:{int(clock[3] or 0):02}"


@lru_cache(maxsize=4096)
def _whole(text: str) -> str:
    return number[1] if (number := _WHOLE.fullmatch(text)) else text


def _date(text: str) -> str:
    return f"{day[1]}{day[2]:0>2}{day[3]:0>2}" if (day := _DATE.fullmatch(text)) else _whole(text)


def _degrees(text: str) -> str:
    text = text.replace("\N{MINUS SIGN}", "-")
    return text.replace(",", ".") if "," in text and _DECIMAL_COMMA.fullmatch(text) else text


def _decimal(text: str) -> str:
    if "," not in text:
        return text
    if _DECIMAL_COMMA.fullmatch(text) and not _THOUSANDS.fullmatch(text):
        return text.replace(",", ".")
    raise ValueError(f"{text!r} is not a number such as 1234.5, with a decimal point and no separators")


_WHOLE_NUMBERS = ("stop_sequence", "shape_pt_sequence", "direction_id", "headway_secs", "exact_times", "timepoint")
_TYPES = ("route_type", "location_type", "exception_type", "pickup_type", "drop_off_type")

NORMALIZERS: dict[str, Callable[[str], str]] = {
    **dict.fromkeys(("arrival_time", "departure_time", "start_time", "end_time"), _time),
    **dict.fromkeys(("date", "start_date", "end_date", "feed_start_date", "feed_end_date"), _date),
    **dict.fromkeys(("stop_lat", "stop_lon", "shape_pt_lat", "shape_pt_lon"), _degrees),
    **dict.fromkeys(("shape_dist_traveled", "price", "amount"), _decimal),
    **dict.fromkeys((*_WHOLE_NUMBERS, *_TYPES, *WEEKDAYS), _whole),
}
