"""A Traccar server. Its positions name devices by an internal number, so they are joined with its list of devices."""

import re
from urllib.parse import urlsplit

from realtime_engine.sources.client import SourceClient, SourceError, check_count
from realtime_engine.sources.json_paths import find
from realtime_engine.sources.models import Source
from realtime_engine.sources.reports import MPS_IN, NO_SATELLITES, NO_TIME, DeviceReport, identifier, scaled


def read(source: Source, client: SourceClient) -> list[DeviceReport]:
    devices = {identifier(find(device, "id")): device for device in _list(source, client, "devices")}
    positions = _list(source, client, "positions")
    return [report(position, devices.get(identifier(find(position, "deviceId")))) for position in positions]


def report(position: object, device: object) -> DeviceReport:
    fields = {
        "latitude": find(position, "latitude"),
        "longitude": find(position, "longitude"),
        "timestamp": find(position, "fixTime"),
        "speed": scaled(find(position, "speed"), MPS_IN["knots"]),
        "bearing": find(position, "course"),
        "odometer": find(position, "attributes.odometer"),
    }
    flaw = NO_SATELLITES if find(position, "valid") is False else None if fields["timestamp"] else NO_TIME
    return DeviceReport(identifier(find(device, "uniqueId")), fields, identifier(find(device, "name")), flaw)


def _list(source: Source, client: SourceClient, name: str) -> list[object]:
    parts = urlsplit(source.url)
    root = re.sub(r"(/api(/positions|/devices)?)?/*$", "", parts.path)
    answer = client.fetch_json(parts._replace(path=f"{root}/api/{name}").geturl())
    if not isinstance(answer, list):
        raise SourceError(f"The answer is not Traccar's list of {name}.")
    check_count(answer)
    return answer
