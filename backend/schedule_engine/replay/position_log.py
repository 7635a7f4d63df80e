"""Read a log of positions, counting the rows that cannot be used."""

import gzip
import math
import re
import sys
import zlib
from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import IO, NamedTuple, cast
from zoneinfo import ZoneInfo

from feed.gtfs.errors import GtfsError
from feed.gtfs.tables import Table
from feed.timetable.timetable import Timetable
from realtime_engine.tracking.fix import MAX_SPEED_MPS, Fix, is_zero_position, unix_seconds

NEEDED = ("vehicle_id", "timestamp", "latitude", "longitude")
OPTIONAL = ("speed", "bearing", "trip_id")
GZIP_MARK = b"\x1f\x8b"  # the name is no guide: browsers unpack a download and leave it as it was
MOST_ROWS = 10_000_000
EARLIEST, LATEST = 946_684_800, 4_102_444_800  # the years 2000 and 2100
NO_VALUE = {"", "na", "n/a", "nan", "null", "none", "\\n"}

_PLAIN_NUMBER = re.compile(r"\d+([.,]\d+)?")
_GROUPED_NUMBER = re.compile(r"[0-9]{1,3}([,.' \xa0\u202f][0-9]{3}){3,}")


class Recording(NamedTuple):
    fixes: list[Fix]  # by time
    unusable: Counter[str]  # rows, by reason
    first_lines: dict[str, int]  # the first line with each reason


class UnusableRowError(ValueError):
    pass


def read_recording(path: Path, timetable: Timetable, *, with_trips: bool = True) -> Recording:
    """Read a CSV log, plain or gzipped. Raises GtfsError for a file that cannot be used at all."""
    recording = Recording([], Counter(), {})
    try:
        with path.open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(GZIP_MARK) else file
            table = Table(cast("IO[bytes]", stream), path.name, NEEDED + OPTIONAL)
            table.require(*NEEDED)
            for count, (line, cells) in enumerate(table, 1):
                if count > MOST_ROWS:
                    raise table.error(line, f"more than the limit of {MOST_ROWS:,} rows. Replay fewer days at a time")
                try:
                    recording.fixes.append(_fix(table.columns, cells, timetable, with_trips))
                except UnusableRowError as reason:
                    recording.unusable[str(reason)] += 1
                    recording.first_lines.setdefault(str(reason), line)
    except (OSError, EOFError, zlib.error) as error:
        raise GtfsError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}.") from error
    if not recording.fixes:
        for cause, _ in recording.unusable.most_common(1):
            raise table.error(recording.first_lines[cause], f"{cause}, and no other row can be used either")
        raise GtfsError(f"{path.name} has no rows below its header.")
    recording.fixes.sort(key=lambda fix: (fix.timestamp, fix.vehicle_id, fix.latitude, fix.longitude, fix.trip_id))
    return recording


def _fix(columns: list[str], cells: list[str], timetable: Timetable, with_trips: bool) -> Fix:
    if len(cells) > len(columns):
        raise UnusableRowError("the row has more values than the header")
    row = dict(zip(columns, cells, strict=True))
    if not row["vehicle_id"]:
        raise UnusableRowError("vehicle_id is blank")
    latitude, longitude = _number(row["latitude"], -90, 90), _number(row["longitude"], -180, 180)
    if latitude is None or longitude is None:
        raise UnusableRowError("latitude or longitude is not a number of degrees")
    if is_zero_position(latitude, longitude):
        raise UnusableRowError("the position is 0,0")
    return Fix(
        sys.intern(row["vehicle_id"]),
        _moment(row["timestamp"], timetable.zone),
        latitude,
        longitude,
        bearing=_number(row.get("bearing", ""), 0, 360),
        speed_mps=_number(row.get("speed", ""), 0, MAX_SPEED_MPS),
        trip_id=_trip_id(row.get("trip_id", ""), timetable) if with_trips else "",
    )


def _number(text: str, least: float, most: float) -> float | None:
    try:
        number = float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None
    return number if least <= number <= most else None


def _moment(text: str, zone: ZoneInfo) -> float:
    """Read Unix seconds or milliseconds, or ISO 8601, which is in the agency's zone unless it gives its own."""
    if _GROUPED_NUMBER.fullmatch(text):
        text = re.sub("[^0-9]", "", text)
    seconds = unix_seconds(float(text.replace(",", "."))) if _PLAIN_NUMBER.fullmatch(text) else _iso_moment(text, zone)
    if not EARLIEST <= seconds <= LATEST:
        raise UnusableRowError("timestamp is not a time of this century, such as 1799071200 or 2027-01-04T08:00:00")
    return seconds


def _iso_moment(text: str, zone: ZoneInfo) -> float:
    try:
        moment = datetime.fromisoformat(text.replace("/", "-").replace(" UTC", "Z"))
    except ValueError:
        return math.nan
    moment = moment.replace(tzinfo=moment.tzinfo or zone)
    if moment.utcoffset() != moment.replace(fold=1).utcoffset():
        raise UnusableRowError("timestamp is in the hour when clocks change, and needs an offset such as -05:00")
    return moment.timestamp() if ":" in text or "T" in text else math.nan


def _trip_id(text: str, timetable: Timetable) -> str:
    """Read a trip id, allowing for data tools that write a blank as NA or NULL, and 1234 as 1234.0."""
    for spelling in (text, text.removesuffix(".0")):
        if trip := timetable.trips.get(spelling):
            return trip.id
    return "" if text.lower() in NO_VALUE else sys.intern(text)
