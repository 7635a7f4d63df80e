"""A GTFS Realtime VehiclePositions feed. Its trips go along with the fixes, and assign automatic vehicles."""

from typing import Any

from google.protobuf.message import DecodeError
from google.transit.gtfs_realtime_pb2 import FeedMessage, TripDescriptor

from realtime_engine.sources.client import SourceClient, SourceError, check_count
from realtime_engine.sources.models import Source
from realtime_engine.sources.reports import DeviceReport, identifier

NOT_A_FEED = "The answer is not a GTFS Realtime feed in its binary (protobuf) form."


def read(source: Source, client: SourceClient) -> list[DeviceReport]:
    try:
        feed = FeedMessage.FromString(client.fetch(source.url, "application/x-protobuf, */*"))
    except DecodeError:
        raise SourceError(NOT_A_FEED) from None
    if not feed.HasField("header"):
        raise SourceError(NOT_A_FEED)
    check_count(feed.entity)
    vehicles = [entity for entity in feed.entity if entity.HasField("vehicle")]
    if feed.entity and not vehicles:
        raise SourceError("This feed has no vehicles. Use the address of the VehiclePositions feed.")
    placed = (entity for entity in vehicles if entity.vehicle.HasField("position") and not entity.is_deleted)
    return [_report(entity, feed.header.timestamp) for entity in placed]


def _report(entity: Any, feed_time: int) -> DeviceReport:
    vehicle = entity.vehicle
    fields = {field.name: value for field, value in vehicle.position.ListFields()}
    fields["timestamp"] = vehicle.timestamp or feed_time or None
    if vehicle.HasField("occupancy_percentage"):
        fields["occupancy_percentage"] = vehicle.occupancy_percentage
    if vehicle.trip.schedule_relationship != TripDescriptor.CANCELED:
        fields |= {name: getattr(vehicle.trip, name) for name in ("trip_id", "start_date", "start_time")}
    label = identifier(vehicle.vehicle.label)
    return DeviceReport(identifier(vehicle.vehicle.id) or label or identifier(entity.id), fields, label)
