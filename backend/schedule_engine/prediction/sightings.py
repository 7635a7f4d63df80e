"""Which vehicles the public sees, and how full they are."""

from collections.abc import Iterable
from enum import IntEnum

from feed.plan.plan import Plan
from realtime_engine.tracking.placement import carried_over
from realtime_engine.tracking.silence import is_visible
from schedule_engine.prediction.values import Sighting, VehicleOnRun

OCCUPANCY_FRESH_S = 1800.0  # counters often report only when the doors open


class Crowding(IntEnum):
    """Named and numbered as GTFS Realtime's occupancy status."""

    EMPTY = 0
    MANY_SEATS_AVAILABLE = 1
    FEW_SEATS_AVAILABLE = 2
    STANDING_ROOM_ONLY = 3
    CRUSHED_STANDING_ROOM_ONLY = 4
    FULL = 5


CROWDED_FROM_PERCENT = {
    Crowding.FULL: 100,
    Crowding.CRUSHED_STANDING_ROOM_ONLY: 90,
    Crowding.STANDING_ROOM_ONLY: 70,
    Crowding.FEW_SEATS_AVAILABLE: 40,
    Crowding.MANY_SEATS_AVAILABLE: 1,
}


def sight(vehicles: Iterable[VehicleOnRun], plan: Plan, now: float) -> list[Sighting]:
    """The vehicles that belong in the feeds, by id."""
    sightings = []
    for vehicle in sorted(vehicles, key=lambda each: each.run.vehicle_id):
        if vehicle.track.progress and is_visible(vehicle.run, vehicle.track, now):
            instance = plan.instance(vehicle.run.key)
            sightings.append(Sighting(vehicle, carried_over(vehicle.track.progress, instance), instance))
    return sightings


def occupancy_percentage(vehicle: VehicleOnRun, now: float) -> int | None:
    """As reported, or from a count and the vehicle's capacity. None if unknown or old."""
    occupancy = vehicle.occupancy
    if occupancy is None or now - occupancy.timestamp > OCCUPANCY_FRESH_S:
        return None
    if occupancy.percentage is not None or occupancy.count is None:
        return occupancy.percentage
    if occupancy.count == 0:
        return 0
    return max(round(100 * occupancy.count / vehicle.capacity), 1) if vehicle.capacity else None


def crowding(percentage: int) -> Crowding:
    return next((status for status, least in CROWDED_FROM_PERCENT.items() if percentage >= least), Crowding.EMPTY)
