"""What another system says of one device, in the words of Databús's own position message."""

from contextlib import suppress
from typing import NamedTuple

from realtime_engine.fleet.models import MAX_ID_LENGTH
from realtime_engine.fleet.outcomes import BadMessageError, Outcome
from realtime_engine.telemetry.parser import Fields, parse_fix, parse_occupancy
from realtime_engine.tracking.fix import Reading

NO_SATELLITES = Outcome.ZERO_POSITION, "The tracker marked this position as not valid."
NO_TIME = Outcome.WRONG_CLOCK, "The time of the fix is missing."


class Report(NamedTuple):
    device_id: str
    fields: Fields
    name: str = ""
    flaw: tuple[Outcome, str] | None = None  # one that only the sender's own format shows

    def readings(self, vehicle_id: str, now: float) -> list[Reading]:
        """Its fix, then its occupancy, as far as it has them. Raises BadMessageError if it has neither."""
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
    """No field is a list or an object, and one that is nested deeply enough cannot even be quoted in a message."""
    return "[…]" if isinstance(value, list) else "{…}" if isinstance(value, dict) else value


def identifier(given: object) -> str:
    """An id or a name as text that can be stored, or blank."""
    if isinstance(given, float) and given.is_integer():
        given = int(given)
    text = str(given).strip() if type(given) in (str, int) else ""
    return text if text.isprintable() and len(text) <= MAX_ID_LENGTH else ""
