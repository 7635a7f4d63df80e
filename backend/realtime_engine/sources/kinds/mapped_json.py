"""Any JSON endpoint, read through the source's paths, units and time format."""

import time
from datetime import datetime
from itertools import islice
from zoneinfo import ZoneInfo

from realtime_engine.fleet.outcomes import Outcome
from realtime_engine.sources.client import SourceClient, SourceError, check_count
from realtime_engine.sources.json_paths import find, paths_within
from realtime_engine.sources.models import SOLE_DEVICE, Source
from realtime_engine.sources.reports import METRES_IN, MPS_IN, NO_TIME, DeviceReport, identifier, plain, scaled
from realtime_engine.telemetry.parser import number

PATHS_SUGGESTED = 30


def read(source: Source, client: SourceClient) -> list[DeviceReport]:
    records = _records(source, client.fetch_json(source.url))
    for path in filter(None, (source.latitude_path, source.longitude_path, source.id_path, source.timestamp_path)):
        if records and all(find(record, path) is None for _, record in records):
            raise _nothing_at(path, records[0][1])
    if not source.id_path and len(records) > 1 and records[0][0] == SOLE_DEVICE:
        raise SourceError(f"The answer has {len(records)} records. Fill in the path to their device id.")
    return [_report(source, record, key) for key, record in records]


def _records(source: Source, document: object) -> list[tuple[str, object]]:
    """List the records, each with the id to use if the source has no path to one."""
    found = find(document, source.list_path)
    if not isinstance(found, list | dict):
        raise _nothing_at(source.list_path or source.latitude_path, document)
    check_count(found)
    if isinstance(found, list):
        return [(SOLE_DEVICE, record) for record in found]
    if not found or any(find(record, source.latitude_path) is not None for record in found.values()):
        return list(found.items())  # an object with a record under each id
    return [(SOLE_DEVICE, found)]


def _nothing_at(path: str, document: object) -> SourceError:
    choices = filter(None, map(identifier, islice(paths_within(document), PATHS_SUGGESTED)))
    return SourceError(f"Nothing usable is at “{path}”. The paths there are: {', '.join(choices) or 'none'}.")


def _report(source: Source, record: object, key: str) -> DeviceReport:
    def at(path: str) -> object:
        return plain(find(record, path)) if path else None

    def decimal_at(path: str) -> object:
        return value.replace(",", ".") if isinstance(value := at(path), str) else value

    fields = {
        "latitude": decimal_at(source.latitude_path),
        "longitude": decimal_at(source.longitude_path),
        "speed": scaled(decimal_at(source.speed_path), MPS_IN[source.speed_unit]),
        "bearing": decimal_at(source.bearing_path),
        "odometer": scaled(at(source.odometer_path), METRES_IN[source.odometer_unit]),
        "occupancy_count": at(source.riders_path),
        "trip_id": at(source.trip_path),
    }
    flaw = None
    if (given := at(source.timestamp_path)) not in (None, ""):
        try:
            fields["timestamp"] = _moment(source, given)
        except ValueError as error:
            flaw = Outcome.WRONG_CLOCK, f"The time {given!r:.60} {error}."
    elif source.timestamp_path:
        flaw = NO_TIME
    return DeviceReport(identifier(at(source.id_path) if source.id_path else key), fields, flaw=flaw)


def _moment(source: Source, given: object) -> float:
    pattern, text = source.timestamp_format, str(given).strip()
    if not pattern and (unix := number(given)) is not None:
        return unix
    try:
        moment = datetime.strptime(text, pattern) if pattern else datetime.fromisoformat(text)  # noqa: DTZ007
    except ValueError:
        raise ValueError("does not fit the source's time format") from None
    if moment.tzinfo:
        return moment.timestamp()
    if not source.timezone:
        raise ValueError("names no zone, so the source needs a time zone")
    # When the clocks go back, an hour comes twice.
    both = (moment.replace(tzinfo=ZoneInfo(source.timezone), fold=fold).timestamp() for fold in (0, 1))
    return min(both, key=lambda candidate: abs(candidate - time.time()))
