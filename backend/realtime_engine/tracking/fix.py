"""What a vehicle reports, and the rules for reading it that live telemetry and replay share."""

from msgspec import Struct

MAX_SPEED_MPS = 150
MILLISECONDS_FROM = 1e11  # as seconds, this would be the year 5138


class Fix(Struct, frozen=True, array_like=True, tag=True):
    vehicle_id: str
    timestamp: float  # Unix seconds, by the tracker's clock
    latitude: float
    longitude: float
    bearing: float | None = None
    speed_mps: float | None = None
    odometer_m: float | None = None
    trip_id: str = ""
    start_date: str = ""  # YYYYMMDD
    start_time: str = ""  # HH:MM:SS


class Occupancy(Struct, frozen=True, array_like=True, tag=True):
    vehicle_id: str
    timestamp: float
    percentage: int | None = None
    count: int | None = None


Reading = Fix | Occupancy


def is_zero_position(latitude: float, longitude: float) -> bool:
    return abs(latitude) < 1e-4 and abs(longitude) < 1e-4


def unix_seconds(seconds_or_ms: float) -> float:
    return seconds_or_ms / 1000 if seconds_or_ms > MILLISECONDS_FROM else seconds_or_ms
