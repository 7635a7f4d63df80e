"""How the API reference describes pushed positions. `telemetry.parser` is what checks them."""

from typing import Any

from drf_spectacular.utils import OpenApiParameter, OpenApiResponse

from realtime_engine.fleet.outcomes import Outcome
from realtime_engine.sources.reports import MPS_IN

Schema = dict[str, Any]


def _object(**properties: Schema) -> Schema:
    return {"type": "object", "properties": properties}


def _number(description: str) -> Schema:
    return {"type": "number", "description": description}


def _text(description: str) -> Schema:
    return {"type": "string", "description": description}


_PLACE = {"latitude": _number("Degrees north."), "longitude": _number("Degrees east.")}
_VEHICLE = _text("The vehicle's id. Needed only with a gateway's secret.")
_BEARING = _number("Degrees clockwise from north.")
_ISO_TIME = _text("When the fix was taken, in ISO 8601.")

_POSITION = _object(
    vehicle_id=_VEHICLE,
    **_PLACE,
    timestamp=_number("When the fix was taken, in Unix seconds. Now, if absent."),
    bearing=_BEARING,
    speed=_number("Metres per second."),
    odometer=_number("Metres."),
    trip_id=_text("Puts an automatic vehicle on this trip."),
    start_date=_text("YYYYMMDD."),
    start_time=_text("HH:MM:SS."),
    occupancy_percentage=_number("100 is full."),
    occupancy_count=_number("Riders on board."),
)
POSITIONS = {"application/json": {"anyOf": [_POSITION, {"type": "array", "items": _POSITION}]}}

_OSMAND_FORM = _object(
    id=_VEHICLE,
    lat=_PLACE["latitude"],
    lon=_PLACE["longitude"],
    timestamp=_text("Unix seconds or milliseconds, or ISO 8601."),
    speed=_number("In `speed_unit`."),
    bearing=_BEARING,
)
SPEED_UNIT = OpenApiParameter("speed_unit", enum=list(MPS_IN), default="knots", description="JSON is always in m/s.")
OSMAND_QUERY = [SPEED_UNIT, *(OpenApiParameter(name, kind) for name, kind in _OSMAND_FORM["properties"].items())]
_COORDS = _object(**_PLACE, speed=_number("Metres per second; negative if unknown."), heading=_BEARING)
OSMAND = {
    "application/json": _object(device_id=_VEHICLE, location=_object(timestamp=_ISO_TIME, coords=_COORDS)),
    "application/x-www-form-urlencoded": _OSMAND_FORM,
}

TRACCAR = {
    "application/json": _object(
        device=_object(uniqueId=_VEHICLE, name=_text("Taken as the vehicle's id if `uniqueId` is not one.")),
        position=_object(**_PLACE, fixTime=_ISO_TIME, speed=_number("Knots."), course=_BEARING),
    )
}

_REFUSAL = _object(index={"type": "integer"}, reason={"enum": list(map(str, Outcome))}, detail={"type": "string"})
_RECEIPT = _object(
    status={"enum": ["success"]}, accepted={"type": "integer"}, rejected={"type": "array", "items": _REFUSAL}
)
_ERROR = _object(status={"enum": ["error"]}, errors={"type": "object", "additionalProperties": {"type": "string"}})
RESPONSES = {
    200: OpenApiResponse(_RECEIPT, "Stored, apart from those under `rejected`. Do not send any of them again."),
    400: OpenApiResponse(_ERROR, "The request could not be read."),
    401: OpenApiResponse(_ERROR, "The secret is missing or wrong."),
    403: OpenApiResponse(_ERROR, "A vehicle's secret was used for another vehicle. Nothing was stored."),
    413: OpenApiResponse(_ERROR, "The request is too large. Nothing was stored."),
    503: OpenApiResponse(_ERROR, "Nothing can be stored just now. Send it again."),
}
