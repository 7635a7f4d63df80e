"""The OsmAnd protocol, in its two forms: parameters, and the JSON of Traccar Client 9."""

import re
from collections.abc import Mapping

from realtime_engine.sources.json_paths import find
from realtime_engine.sources.reports import MPS_IN, NO_SATELLITES, DeviceReport, identifier, scaled

_CLOCK = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?"


def from_parameters(given: Mapping[str, str], speed_unit: str) -> DeviceReport:
    latitude, _, longitude = given.get("location", "").partition(",")
    fields = {
        "latitude": given.get("lat") or latitude or None,
        "longitude": given.get("lon") or longitude or None,
        "timestamp": _with_zone(given.get("timestamp", "")),
        "speed": scaled(given.get("speed"), MPS_IN[speed_unit]),
        "bearing": given.get("bearing") or given.get("heading"),
    }
    flaw = NO_SATELLITES if given.get("valid", "").lower() in ("false", "0") else None
    return DeviceReport(identifier(given.get("id") or given.get("deviceid")), fields, flaw=flaw)


def from_json(message: object) -> list[DeviceReport]:
    """Read the JSON form. An app that saves up its fixes sends a list as `location`."""
    given, device_id = find(message, "location"), identifier(find(message, "device_id"))
    return [DeviceReport(device_id, _fields(each)) for each in (given if isinstance(given, list) else [given])]


def _fields(location: object) -> dict[str, object]:
    """Read one location. A negative speed or heading means unknown, and the parser drops it as out of range."""
    return {
        "latitude": find(location, "coords.latitude"),
        "longitude": find(location, "coords.longitude"),
        "timestamp": find(location, "timestamp"),
        "speed": find(location, "coords.speed"),
        "bearing": find(location, "coords.heading"),
        "odometer": find(location, "odometer"),
    }


def _with_zone(timestamp: str) -> str:
    """Add UTC to a time with no zone, and restore an offset's plus sign, which unescaped arrives as a space."""
    if match := re.fullmatch(rf"({_CLOCK})(?: (\d\d:?\d\d))?", timestamp):
        return f"{match[1]}+{match[2] or '00:00'}"
    return timestamp
