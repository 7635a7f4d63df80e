"""How far a run has come."""

from enum import IntEnum

from msgspec import Struct

from feed.plan.instance import TripInstance
from feed.timetable.geometry import Place
from realtime_engine.tracking.fix import Fix


class StopStatus(IntEnum):
    """Named and numbered as in GTFS Realtime."""

    INCOMING_AT = 0
    STOPPED_AT = 1
    IN_TRANSIT_TO = 2


class Call(Struct, frozen=True, array_like=True):
    """When the vehicle was at one of its pattern's stops."""

    index: int
    arrived_at: float
    departed_at: float | None = None


class Trail(Struct, frozen=True, array_like=True):
    """An unbroken forward movement along the line, which is not yet trusted to be the trip."""

    from_m: float
    to_m: float
    seen_at: float


class Progress(Struct, array_like=True):
    run_id: int
    fix: Fix  # the position to publish: never a jump
    pattern: int = 0  # the fingerprint of the pattern that offsets and indexes refer to; 0 with no trip
    started: bool = False
    finished: bool = False
    laying_over: bool = False  # it left far too early and is still near, so it may only have gone to park
    offset_m: float = 0.0  # once started, it falls only when a wrong match is corrected
    stop_index: int = 0  # the stop that it is at, or else the next
    status: StopStatus = StopStatus.IN_TRANSIT_TO
    delay_s: float | None = None  # None where there is no timetable to be late for
    calls: tuple[Call, ...] = ()  # the latest, and earlier ones whose scheduled time has not come yet
    matched_at: float = 0.0  # when it was last seen at `offset_m`
    moved_at: float = 0.0  # when it last made headway,
    moved_m: float = 0.0  # and to where
    due_to_end_at: float = 0.0
    off_route_since: float | None = None
    detoured: bool = False  # it has been far from the line since it was last matched
    smoothed_m: float = 0.0  # the offset with the noise damped, which may fall
    trail: Trail | None = None
    doubted: Fix | None = None  # a jump, held back until the next fix bears it out
    heading: float | None = None  # of its own movement,
    heading_from: Place | None = None  # which is next measured from here


def scheduled_at(instance: TripInstance, offset_m: float, index: int) -> float:
    """When the timetable has the vehicle pass an offset on its way to the stop of that index."""
    timing = instance.trip.timing
    arrival_s: float = timing.arrivals_s.item(index)
    if index == 0:
        return instance.departs_at
    behind_m, ahead_m = timing.pattern.offsets_m[index - 1 : index + 1]
    left = min(max((ahead_m - offset_m) / max(ahead_m - behind_m, 1), 0), 1)
    departure_s: float = timing.departures_s.item(index - 1)
    return instance.starts_at + arrival_s - left * (arrival_s - departure_s)
