"""The VehiclePositions feed."""

from collections.abc import Iterable

from google.transit.gtfs_realtime_pb2 import FeedMessage, Position, VehiclePosition

from feed.plan.instance import TripInstance
from realtime_engine.tracking.fix import Fix
from realtime_engine.tracking.progress import Progress, StopStatus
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
        if instance and not instance.cancelled:  # it keeps its run, so that an undo loses none
            describe_trip(entity.trip, instance)
            _name_next_stop(entity, progress, instance)
        if (percentage := occupancy_percentage(vehicle, now)) is not None:
            entity.occupancy_percentage, entity.occupancy_status = percentage, crowding(percentage)
    return feed


def _name_next_stop(entity: VehiclePosition, progress: Progress, instance: TripInstance) -> None:
    ahead = range(progress.stop_index, instance.last_index + 1)
    if (index := next((each for each in ahead if each not in instance.skipped), None)) is not None:
        entity.current_stop_sequence = instance.trip.timing.sequences[index]
        entity.stop_id = instance.trip.pattern.stops[index].id
        status = progress.status if index == progress.stop_index else StopStatus.IN_TRANSIT_TO
        entity.current_status = getattr(VehiclePosition, status.name)


def _locate(position: Position, fix: Fix) -> None:
    position.latitude, position.longitude = fix.latitude, fix.longitude
    if fix.bearing is not None:
        position.bearing = fix.bearing
    if fix.speed_mps is not None:
        position.speed = fix.speed_mps
    if fix.odometer_m is not None:
        position.odometer = fix.odometer_m
