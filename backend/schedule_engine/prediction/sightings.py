"""The vehicles that have runs, and which of them the public may see."""

from collections.abc import Iterable

from msgspec import Struct

from feed.plan.instance import TripInstance
from feed.plan.plan import Plan
from realtime_engine.tracking.fix import Occupancy
from realtime_engine.tracking.lifecycle import OpenRun
from realtime_engine.tracking.placement import carried_over
from realtime_engine.tracking.progress import Progress
from realtime_engine.tracking.silence import is_visible
from realtime_engine.tracking.track import Track


class VehicleOnRun(Struct, frozen=True):
    """A vehicle that has a run."""

    run: OpenRun
    track: Track
    occupancy: Occupancy | None = None
    capacity: int | None = None
    label: str = ""


class Sighting(Struct, frozen=True):
    """A vehicle that the public may see."""

    vehicle: VehicleOnRun
    progress: Progress  # in terms of the active schedule
    instance: TripInstance | None  # None once the active schedule lacks the run's trip


def sight(vehicles: Iterable[VehicleOnRun], plan: Plan, now: float) -> list[Sighting]:
    """The vehicles that belong in the feeds, by id."""
    sightings = []
    for vehicle in sorted(vehicles, key=lambda each: each.run.vehicle_id):
        if vehicle.track.progress and is_visible(vehicle.run, vehicle.track, now):
            instance = plan.instance(vehicle.run.key)
            sightings.append(Sighting(vehicle, carried_over(vehicle.track.progress, instance), instance))
    return sightings
