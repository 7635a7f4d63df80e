"""The place and time from which a trip is predicted."""

from typing import NamedTuple

from feed.plan.instance import TripInstance
from feed.plan.plan import Plan
from feed.timetable.geometry import distance_m
from realtime_engine.tracking.progress import Progress, StopStatus
from realtime_engine.tracking.trip_end import TOWN_SPEED_MPS
from realtime_engine.tracking.trip_start import AT_TERMINAL_M
from realtime_engine.tracking.visits import arrival_mark_m, departure_mark_m

AHEAD_S = 3600.0
SPEED_KEPT_S = 10.0  # a reported speed says more than the stretch's usual one for about this long
TURNAROUND_LEFT = 0.5  # of the usual, by a vehicle that is seen at its first stop
ROLLING_DWELL_LEFT = 0.3  # by one that is moving past a stop. One that stands there has a whole dwell left, on average


class Start(NamedTuple):
    instance: TripInstance
    stop_index: int  # the stop that the vehicle is at, or else the next
    share_left: float  # of the stretch to that stop
    at: float
    variance_s2: float = 0.0
    pace: float = 1.0
    is_there: bool = False  # at the stop, rather than on its way
    dwell_left: float = 1.0  # the share of that stop's usual dwell


def is_yet_to_leave(progress: Progress) -> bool:
    return progress.stop_index == 0 or (progress.laying_over and (progress.delay_s or 0) < 0)


def before_leaving(progress: Progress, instance: TripInstance, pace: float) -> Start:
    fix = progress.fix
    away_m = distance_m(instance.trip.pattern.stops[0].place, fix.latitude, fix.longitude) - AT_TERMINAL_M
    if away_m > 0:
        return Start(instance, 0, 0, fix.timestamp + away_m / TOWN_SPEED_MPS, pace=pace)
    return Start(instance, 0, 0, fix.timestamp, pace=pace, is_there=True, dwell_left=TURNAROUND_LEFT)


def under_way(progress: Progress, instance: TripInstance, pace: float) -> Start:
    pattern, index, at = instance.trip.pattern, progress.stop_index, progress.matched_at
    from_m, to_m = departure_mark_m(pattern, index - 1), arrival_mark_m(pattern, index)
    to_go_m, speed_mps = to_m - progress.offset_m, progress.fix.speed_mps
    if to_go_m <= 0:
        dwell_left = 1 if progress.status is StopStatus.STOPPED_AT else ROLLING_DWELL_LEFT
        return Start(instance, index, 0, at, pace=pace, is_there=True, dwell_left=dwell_left)
    if speed_mps is not None:
        covered_m = min(speed_mps * SPEED_KEPT_S, to_go_m)
        to_go_m, at = to_go_m - covered_m, at + (covered_m / speed_mps if speed_mps else SPEED_KEPT_S)
    return Start(instance, index, min(to_go_m / max(to_m - from_m, 1), 1), at, pace=pace)


def on_next_trip(instance: TripInstance, ends_at: float, plan: Plan, now: float) -> Start | None:
    """The start of the block's next trip, if that is to leave soon enough to be predicted."""
    following = next(plan.rest_of_block(instance), None)
    if following is None or following.cancelled or instance.cancelled or instance.ends_short:
        return None  # after a break in the block, nobody knows where the vehicle will be
    if max(following.departs_at, ends_at) > now + AHEAD_S:
        return None
    away_m = distance_m(instance.trip.pattern.stops[-1].place, *following.trip.pattern.stops[0].place)
    empty_running_s = min(away_m / TOWN_SPEED_MPS, max(following.departs_at - instance.ends_at, 0))
    return Start(following, 0, 0, ends_at + empty_running_s)
