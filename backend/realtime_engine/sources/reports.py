"""Another system's report of one device, converted to the fields and units of Databús's own position message."""

from contextlib import suppress
from typing import NamedTuple

from realtime_engine.fleet.models import MAX_ID_LENGTH
from realtime_engine.fleet.outcomes import BadMessageError, Outcome
from realtime_engine.telemetry.parser import Fields, number, parse_fix, parse_occupancy
from realtime_engine.tracking.fix import Reading

MPS_IN = {"mps": 1.0, "kmh": 1 / 3.6, "mph": 0.44704, "knots": 1852 / 3600}
METRES_IN = {"m": 1.0, "km": 1000.0, "mi": 1609.344}

NO_SATELLITES = Outcome.ZERO_POSITION, "The tracker marked this position as not valid."
NO_TIME = Outcome.WRONG_CLOCK, "The time of the fix is missing."


class DeviceReport(NamedTuple):
    device_id: str
    fields: Fields
    name: str = ""
    flaw: tuple[Outcome, str] | None = None  # one that only the sender's own format shows

    def readings(self, vehicle_id: str, now: float) -> list[Reading]:
        """Parse the report's fix, then its occupancy, as far as it has them. Raises BadMessageError for neither."""
        if self.flaw:
            raise BadMessageError(*self.flaw)
        fields = {name: plain(value) for name, value in self.fields.items()}
        is_placed = "latitude" in fields or "longitude" in fields
        if not is_placed and fields.keys() & {"occupancy_count", "occupancy_percentage"}:
            return [parse_occupancy(vehicle_id, fields, now)]
        readings: list[Reading] = [parse_fix(vehicle_id, fields, now)]
        with suppress(BadMessageError):
            readings.append(parse_occupancy(vehicle_id, fields, now))
        return readings


def plain(value: object) -> object:
    """Replace a list or an object with a placeholder, since a deeply nested one cannot be quoted in a message."""
    return "[…]" if isinstance(value, list) else "{…}" if isinstance(value, dict) else value


def scaled(given: object, factor: float) -> float | None:
    value = number(given)
    return None if value is None else value * factor


def identifier(given: object) -> str:
    """Convert an id or a name to text that can be stored; blank if it is unusable."""
    if isinstance(given, float) and given.is_integer():
        given = int(given)
    text = str(given).strip() if type(given) in (str, int) else ""
    return text if text.isprintable() and len(text) <= MAX_ID_LENGTH else ""
