"""Map matching: chooses where on its line a fix belongs. Costs are roughly negative log likelihoods."""

import math
from bisect import bisect_left

from feed.timetable.geometry import Place, Spot, displacement, distance_m, heading_of, turn
from feed.timetable.network import Pattern
from feed.timetable.trips import Timing
from realtime_engine.tracking.fix import Fix
from realtime_engine.tracking.progress import Progress

ON_ROUTE_M = 60.0
NO_SHAPE_ON_ROUTE_M = 150.0  # at a stop; it widens between stops, where the street may be anywhere
NO_SHAPE_WIDEST_M = 3000.0
NOISE_M = 20.0
SETTLING_S = 15.0  # noise is averaged over about this long
TOP_SPEED_MPS = 30.0  # or twice the timetable's, where that is more
WINDING_SPEED_MPS = 12.0  # how fast a vehicle can gain on the straight line between two fixes
SLACK_M = 100.0
HEADING_BASE_M = 40.0
AGAINST_DEGREES = 120.0


def place_of(fix: Fix) -> Place:
    return Place(fix.latitude, fix.longitude)


def apart_m(fix: Fix, other: Fix) -> float:
    return distance_m(place_of(fix), other.latitude, other.longitude)


def next_index(pattern: Pattern, offset_m: float) -> int:
    """The first stop that is not behind an offset."""
    return min(bisect_left(pattern.offsets_m, offset_m), len(pattern.stops) - 1)


def reach_m(timing: Timing, index: int, elapsed_s: float) -> float:
    """The farthest that a vehicle heading for a stop can go in a given time."""
    index = max(index, 1)
    length_m = timing.pattern.offsets_m[index] - timing.pattern.offsets_m[index - 1]
    running_s: float = timing.arrivals_s.item(index) - timing.departures_s.item(index - 1)
    return SLACK_M + elapsed_s * max(TOP_SPEED_MPS, 2 * length_m / max(running_s, 60))


def spots_on(pattern: Pattern, fix: Fix, from_m: float = 0, to_m: float = math.inf, widen: float = 1) -> list[Spot]:
    """The places on the line where the fix could be."""
    line, _, follows_streets = pattern.course
    if follows_streets:
        return line.spots_near(fix.latitude, fix.longitude, ON_ROUTE_M * widen, from_m, to_m)
    spots = line.spots_near(fix.latitude, fix.longitude, NO_SHAPE_WIDEST_M, from_m, to_m)
    return [spot for spot in spots if spot.distance_m <= widen * NO_SHAPE_ON_ROUTE_M + _from_stop_m(pattern, spot)]


def _from_stop_m(pattern: Pattern, spot: Spot) -> float:
    index = next_index(pattern, spot.offset_m)
    return min(abs(spot.offset_m - each_m) for each_m in pattern.offsets_m[max(index - 1, 0) : index + 1])


def note_heading(progress: Progress, fix: Fix) -> None:
    """Measure the direction of travel over a base that is long beside the noise."""
    step = displacement(progress.heading_from or place_of(fix), fix.latitude, fix.longitude)
    if abs(step) >= HEADING_BASE_M:
        progress.heading, progress.heading_from = heading_of(step), place_of(fix)
    elif progress.heading_from is None:
        progress.heading_from = place_of(fix)


def trusted_bearing(fix: Fix) -> float | None:
    """The fix's bearing, unless the vehicle stands, when it wanders, or it is the 0 that means no compass."""
    return fix.bearing if fix.bearing and (fix.speed_mps is None or fix.speed_mps > 1) else None


def is_against(spot: Spot, heading: float | None) -> bool:
    return heading is not None and turn(spot.heading, heading) > AGAINST_DEGREES


def fit_cost(pattern: Pattern, spot: Spot, heading: float | None) -> float:
    noise_m = NOISE_M if pattern.course.follows_streets else NO_SHAPE_ON_ROUTE_M / 2
    turned = 0 if heading is None else turn(spot.heading, heading) / 180
    return (spot.distance_m / noise_m) ** 2 / 2 + 4 * turned**2


def step_cost(advance_m: float, straight_m: float, elapsed_s: float) -> float:
    """The cost of going backwards, or much farther along the line than the vehicle went as the crow flies."""
    if advance_m < 0:
        return -advance_m / NOISE_M
    return max(advance_m - straight_m, 0) / (NOISE_M + 2 * elapsed_s)


def smoothed(previous_m: float, measured_m: float, elapsed_s: float) -> float:
    """Damp a step that noise could explain, so that a standing vehicle does not creep forward."""
    step_m = measured_m - previous_m
    gain = max(elapsed_s / SETTLING_S, (step_m / (3 * NOISE_M)) ** 2)
    return previous_m + step_m * min(gain, 1)


def match_onward(progress: Progress, fix: Fix, timing: Timing) -> Spot | None:
    """The spot that best continues a started run, if there is one."""
    pattern, elapsed_s = timing.pattern, fix.timestamp - progress.matched_at
    from_m = progress.offset_m - (SLACK_M if pattern.course.follows_streets else 3 * SLACK_M)
    to_m = progress.offset_m + reach_m(timing, progress.stop_index, elapsed_s)
    spots = [spot for spot in spots_on(pattern, fix, from_m, to_m) if from_m <= spot.offset_m <= to_m]
    if progress.off_route_since is None:
        straight_m = apart_m(progress.fix, fix)
    else:
        straight_m = distance_m(pattern.course.line.place_at(progress.offset_m), fix.latitude, fix.longitude)
        spots = [spot for spot in spots if not is_against(spot, trusted_bearing(fix) or progress.heading)]
    farthest_m = progress.offset_m + straight_m + SLACK_M + WINDING_SPEED_MPS * elapsed_s
    spots = [spot for spot in spots if spot.offset_m <= farthest_m]
    if len(spots) < 2:
        return spots[0] if spots else None
    bearing = trusted_bearing(fix)
    return min(
        spots,
        key=lambda spot: (
            fit_cost(pattern, spot, bearing) + step_cost(spot.offset_m - progress.smoothed_m, straight_m, elapsed_s)
        ),
    )
