"""Parses a tracker's message into a reading, or raises BadMessageError with the reason."""

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime

from feed.timetable.clock import format_date, format_time, parse_date, parse_time
from realtime_engine.fleet import topics
from realtime_engine.fleet.outcomes import BadMessageError, Outcome
from realtime_engine.tracking.fix import MAX_SPEED_MPS, Fix, Occupancy, Reading, is_zero_position, unix_seconds

MAX_MESSAGE_BYTES = 16 * 1024
MAX_AHEAD_S = 60
MAX_AGE_S = 6 * 3600  # trackers deliver what they stored in a dead spot
_TRIP_ID = re.compile(r"[^\x00-\x1f\ud800-\udfff]{1,255}")

Fields = Mapping[str, object]


def parse_message(vehicle_id: str, kind: str, payload: bytes | bytearray, now: float) -> Reading:
    if kind not in (topics.POSITION, topics.OCCUPANCY):
        raise BadMessageError(Outcome.UNKNOWN_TOPIC, f"{kind!r} is neither position nor occupancy.")
    if len(payload) > MAX_MESSAGE_BYTES:
        raise BadMessageError(Outcome.TOO_LARGE, f"{len(payload)} bytes, and the limit is {MAX_MESSAGE_BYTES}.")
    try:
        fields = json.loads(payload)
    except (ValueError, RecursionError) as error:
        raise BadMessageError(Outcome.NOT_JSON, str(error)) from None
    if not isinstance(fields, dict):
        raise BadMessageError(Outcome.NOT_JSON, "The message must be a JSON object.")
    return parse_fix(vehicle_id, fields, now) if kind == topics.POSITION else parse_occupancy(vehicle_id, fields, now)


def parse_fix(vehicle_id: str, fields: Fields, now: float) -> Fix:
    latitude, longitude = _required(fields, "latitude", 90), _required(fields, "longitude", 180)
    if is_zero_position(latitude, longitude):
        raise BadMessageError(Outcome.ZERO_POSITION, "0,0 is what a receiver reports before it has a fix.")
    bearing = _optional(fields.get("bearing"), 360)
    return Fix(
        vehicle_id,
        _timestamp(fields.get("timestamp"), now),
        latitude,
        longitude,
        None if bearing is None else bearing % 360,
        _optional(fields.get("speed"), MAX_SPEED_MPS),
        _optional(fields.get("odometer"), 1e12),
        *(_reported_trip(fields) if "trip_id" in fields else ("", "", "")),
    )


def parse_occupancy(vehicle_id: str, fields: Fields, now: float) -> Occupancy:
    percentage = _optional(fields.get("occupancy_percentage"), 500)
    count = _optional(fields.get("occupancy_count"), 10_000)
    if percentage is None and count is None:
        raise BadMessageError(Outcome.MISSING_FIELD, "There is no usable occupancy_percentage or occupancy_count.")
    return Occupancy(
        vehicle_id,
        _timestamp(fields.get("timestamp"), now),
        None if percentage is None else round(percentage),
        None if count is None else round(count),
    )


def number(value: object) -> float | None:
    """Read a finite number, which may come as a string; None for anything else."""
    if isinstance(value, (float, int, str)) and not isinstance(value, bool):
        try:
            result = float(value)
        except (ValueError, OverflowError):
            return None
        return result if math.isfinite(result) else None
    return None


def _required(fields: Fields, name: str, limit: float) -> float:
    if fields.get(name) is None:
        raise BadMessageError(Outcome.MISSING_FIELD, f"There is no {name}.")
    if (value := number(fields[name])) is None:
        raise BadMessageError(Outcome.NOT_A_NUMBER, f"The {name} is {fields[name]!r}.")
    if abs(value) > limit:
        raise BadMessageError(Outcome.OUT_OF_RANGE, f"The {name} is {value}.")
    return value


def _optional(given: object, limit: float) -> float | None:
    value = number(given)
    return value if value is not None and 0 <= value <= limit else None


def _timestamp(given: object, now: float) -> float:
    """Read a timestamp. A bad one fails the whole message, since an old fix must never pass for a new one."""
    if given is None or given == "":
        return now
    moment = _iso_moment(given) if (unix := number(given)) is None else unix_seconds(unix)
    if moment > now + MAX_AHEAD_S:
        raise BadMessageError(Outcome.WRONG_CLOCK, f"The timestamp {given!r} is {moment - now:.0f} s ahead.")
    if moment < now - MAX_AGE_S:
        raise BadMessageError(Outcome.WRONG_CLOCK, f"The timestamp {given!r} is over {MAX_AGE_S // 3600} hours old.")
    return moment


def _iso_moment(given: object) -> float:
    try:
        moment = datetime.fromisoformat(str(given).strip())
    except ValueError:
        raise BadMessageError(Outcome.WRONG_CLOCK, f"The timestamp {given!r} is not Unix time or ISO 8601.") from None
    if moment.tzinfo is None:
        raise BadMessageError(Outcome.WRONG_CLOCK, f"The timestamp {given!r} needs a zone, such as Z or -06:00.")
    return moment.timestamp()


def _reported_trip(fields: Fields) -> tuple[str, str, str]:
    given = fields["trip_id"]
    trip_id = str(given).strip() if type(given) in (str, int) else ""
    start_date = start_time = ""
    with suppress(ValueError):
        start_date = format_date(parse_date(str(fields.get("start_date"))))
    with suppress(ValueError):
        start_time = format_time(parse_time(str(fields.get("start_time"))))
    return (trip_id, start_date, start_time) if _TRIP_ID.fullmatch(trip_id) else ("", "", "")
