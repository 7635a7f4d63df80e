"""The VehiclePositions feed."""

from collections.abc import Iterable

from google.transit.gtfs_realtime_pb2 import FeedMessage, Position

from realtime_engine.tracking.fix import Fix
from schedule_engine.encoding.descriptors import describe_trip, describe_vehicle, empty_feed
from schedule_engine.prediction.sightings import crowding, occupancy_percentage
from schedule_engine.prediction.values import Sighting


def vehicle_positions(sightings: Iterable[Sighting], feed_version: str, now: float) -> FeedMessage:
    feed = empty_feed(feed_version, now)
    for sighting in sightings:
        vehicle, progress, instance = sighting.vehicle, sighting.progress, sighting.instance
        entity = feed.entity.add(id=vehicle.run.vehicle_id).vehicle
        describe_vehicle(entity.vehicle, vehicle)
        _locate(entity.position, progress.fix)
        entity.timestamp = int(min(progress.fix.timestamp, now))
        if instance:
            describe_trip(entity.trip, instance)
            entity.current_stop_sequence = instance.trip.timing.sequences[progress.stop_index]
            entity.stop_id = instance.trip.pattern.stops[progress.stop_index].id
            entity.current_status = progress.status
        if (percentage := occupancy_percentage(vehicle, now)) is not None:
            entity.occupancy_percentage, entity.occupancy_status = percentage, crowding(percentage)
    return feed


def _locate(position: Position, fix: Fix) -> None:
    position.latitude, position.longitude = fix.latitude, fix.longitude
    if fix.bearing is not None:
        position.bearing = fix.bearing
    if fix.speed_mps is not None:
        position.speed = fix.speed_mps
    if fix.odometer_m is not None:
        position.odometer = fix.odometer_m
