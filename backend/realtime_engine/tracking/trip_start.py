"""Finds a vehicle on its line with no progress to go by, and tells when it has begun the trip."""

import math

from feed.plan.instance import TripInstance
from feed.timetable.geometry import Spot, distance_m
from realtime_engine.tracking import matcher
from realtime_engine.tracking.fix import Fix
from realtime_engine.tracking.progress import Progress, Trail, scheduled_at

AT_TERMINAL_M = 60.0  # a vehicle has left its first stop once it is farther along than this
JOINING_M = 100.0  # forward movement that shows a vehicle to be serving the line,
JOINING_EARLY_M = 400.0  # and the same where the timetable says that it cannot be there yet
SIGN_ON_S = 1800.0  # how long before its departure a vehicle may be taken to be on a trip
LEAVES_EARLY_S = 120.0
LOOP_TAIL_M = 400.0  # a vehicle first seen this near the end of a loop is coming round to begin it
SCHEDULE_SPREAD_S = 600.0
TRAIL_KEPT_S = 120.0  # through fixes that are off the line, as in a terminal's yard


def is_at_first_stop(fix: Fix, instance: TripInstance) -> bool:
    return distance_m(instance.trip.pattern.stops[0].place, fix.latitude, fix.longitude) <= AT_TERMINAL_M


def extend_trail(progress: Progress, fix: Fix, instance: TripInstance) -> Trail | None:
    """Lengthen the trail by a fix, or begin a new one. None if the vehicle is not following the line."""
    pattern, trail = instance.trip.pattern, progress.trail
    first_m = pattern.offsets_m[0]
    spots = matcher.spots_on(pattern, fix)
    heading = matcher.trusted_bearing(fix) or progress.heading
    if is_at_first_stop(fix, instance) and not (trail and trail.from_m > first_m + AT_TERMINAL_M and progress.started):
        leaving = [spot.offset_m for spot in spots if spot.offset_m <= first_m + 2 * AT_TERMINAL_M]
        if leaving or not (trail and _continued_by(trail, spots, fix, instance)) or pattern.is_loop:
            return Trail(first_m, min([*leaving, first_m + AT_TERMINAL_M]) if leaving else first_m, fix.timestamp)
    onward = _continued_by(trail, spots, fix, instance) if trail else []
    spots = [
        spot
        for spot in spots
        if not matcher.is_against(spot, heading) or (trail and spot in onward and spot.offset_m > trail.from_m)
    ]
    if not spots:
        return trail if trail and not onward and fix.timestamp - trail.seen_at <= TRAIL_KEPT_S else None

    def cost(spot: Spot) -> float:
        due_at = scheduled_at(instance, spot.offset_m, matcher.next_index(pattern, spot.offset_m))
        late = (fix.timestamp - due_at) / SCHEDULE_SPREAD_S
        return matcher.fit_cost(pattern, spot, heading) + math.log1p(max(late, -3 * late)) - 2 * (spot in onward)

    best = min(spots, key=cost)
    if trail is None or best not in onward:
        return Trail(best.offset_m, best.offset_m, fix.timestamp)
    to_m = matcher.smoothed(trail.to_m, best.offset_m, fix.timestamp - trail.seen_at)
    return Trail(max(min(trail.from_m, to_m), first_m), to_m, fix.timestamp)


def _continued_by(trail: Trail, spots: list[Spot], fix: Fix, instance: TripInstance) -> list[Spot]:
    index = matcher.next_index(instance.trip.pattern, trail.to_m)
    reach_m = matcher.reach_m(instance.trip.timing, index, fix.timestamp - trail.seen_at)
    return [spot for spot in spots if -2 * matcher.NOISE_M <= spot.offset_m - trail.to_m <= reach_m]


def could_be_serving(trail: Trail, instance: TripInstance) -> bool:
    """Whether the vehicle may be on the trip where the trail has it, rather than on its way to the first stop."""
    pattern = instance.trip.pattern
    first_m, last_m = pattern.offsets_m[0], pattern.offsets_m[-1]
    if trail.from_m <= first_m + AT_TERMINAL_M:
        return True
    if pattern.is_loop and last_m - trail.from_m < min(LOOP_TAIL_M, (last_m - first_m) / 4):
        return False
    if instance.trip.unscheduled:
        return True
    due_at = scheduled_at(instance, trail.to_m, matcher.next_index(pattern, trail.to_m))
    if trail.seen_at >= (instance.departs_at + due_at) / 2 - LEAVES_EARLY_S:  # at twice the timetable's speed
        return True
    heading_for_start = pattern.is_loop or trail.seen_at < instance.departs_at
    if heading_for_start and trail.from_m > (first_m + last_m) / 2:
        return False
    return trail.to_m - trail.from_m >= JOINING_EARLY_M


def has_begun(trail: Trail, instance: TripInstance) -> bool:
    from_terminal = trail.from_m <= instance.trip.pattern.offsets_m[0]
    needed_m = AT_TERMINAL_M if from_terminal else JOINING_M
    return trail.to_m - trail.from_m > needed_m and could_be_serving(trail, instance)
