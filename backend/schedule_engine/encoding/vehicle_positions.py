"""The VehiclePositions feed."""

from collections.abc import Iterable

from google.transit.gtfs_realtime_pb2 import FeedMessage, Position, VehiclePosition

from feed.plan.instance import TripInstance
from realtime_engine.tracking.fix import Fix
from realtime_engine.tracking.progress import Progress, StopStatus
from schedule_engine.encoding.descriptors import describe_trip, describe_vehicle, empty_feed
from schedule_engine.prediction.sightings import Sighting, VehicleOnRun

OCCUPANCY_FRESH_S = 1800.0  # counters often report only when the doors open
CROWDED_FROM_PERCENT = {
    VehiclePosition.FULL: 100,
    VehiclePosition.CRUSHED_STANDING_ROOM_ONLY: 90,
    VehiclePosition.STANDING_ROOM_ONLY: 70,
    VehiclePosition.FEW_SEATS_AVAILABLE: 40,
    VehiclePosition.MANY_SEATS_AVAILABLE: 1,
    VehiclePosition.EMPTY: 0,
}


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
            entity.occupancy_percentage = percentage
            entity.occupancy_status = next(each for each, least in CROWDED_FROM_PERCENT.items() if percentage >= least)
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


def occupancy_percentage(vehicle: VehicleOnRun, now: float) -> int | None:
    """How full the vehicle is, as reported or from a count and the vehicle's capacity. None if unknown or old."""
    occupancy = vehicle.occupancy
    if occupancy is None or now - occupancy.timestamp > OCCUPANCY_FRESH_S:
        return None
    if occupancy.percentage is not None or occupancy.count is None:
        return occupancy.percentage
    if occupancy.count == 0:
        return 0
    return max(round(100 * occupancy.count / vehicle.capacity), 1) if vehicle.capacity else None
