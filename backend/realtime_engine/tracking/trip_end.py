"""Tells when a run is over: at its last stop with no fix taken there, on being reassigned, or abandoned."""

from feed.plan.instance import TripInstance
from feed.plan.plan import Plan
from feed.timetable.geometry import displacement
from realtime_engine.tracking import matcher
from realtime_engine.tracking.fix import Fix
from realtime_engine.tracking.lifecycle import UNDER_WAY, Event, OpenRun
from realtime_engine.tracking.placement import carried_over
from realtime_engine.tracking.progress import Progress
from realtime_engine.tracking.track import Track

NEARLY_THERE_M = 150.0
PULLED_UP_S = 60.0
WITHIN_REACH_M = 300.0  # or as far as the vehicle goes between two fixes,
TOWN_SPEED_MPS = 8.0  # at this speed
OFF_ROUTE_S = 600.0
PAST_END_S = 1800.0
NO_PROGRESS_S = 900.0


def has_pulled_up(progress: Progress, instance: TripInstance) -> bool:
    """Whether the vehicle has stood just short of its last stop, as in another bay. Farther off, it takes longer."""
    short_m = instance.trip.pattern.offsets_m[instance.last_index] - progress.offset_m
    stood_s = progress.matched_at - progress.moved_at
    return short_m <= NEARLY_THERE_M and stood_s >= PULLED_UP_S * max(short_m / matcher.ON_ROUTE_M, 1)


def has_overshot(progress: Progress, fix: Fix, instance: TripInstance) -> bool:
    """Whether a fix that does not continue the line is best explained by the final stop lying behind it."""
    pattern = instance.trip.pattern
    short_m = pattern.offsets_m[instance.last_index] - progress.offset_m
    stop = pattern.stops[instance.last_index].place
    before = displacement(stop, progress.fix.latitude, progress.fix.longitude)
    after = displacement(stop, fix.latitude, fix.longitude)
    elapsed_s = fix.timestamp - progress.matched_at
    if short_m + abs(after) > matcher.reach_m(instance.trip.timing, progress.stop_index, elapsed_s):
        return False
    went_by = abs(before) + abs(after) - abs(after - before) <= matcher.NOISE_M or abs(after) <= matcher.ON_ROUTE_M
    if went_by and short_m <= matcher.SLACK_M + 2 * abs(before) + matcher.WINDING_SPEED_MPS * elapsed_s:
        return True
    had_time = short_m + abs(after) <= matcher.WINDING_SPEED_MPS * (fix.timestamp - progress.fix.timestamp)
    return (short_m <= NEARLY_THERE_M and abs(after - before) > matcher.ON_ROUTE_M) or (
        progress.stop_index == instance.last_index
        and had_time
        and progress.off_route_since is None
        and short_m <= 5 * NEARLY_THERE_M
    )


def ending_event(run: OpenRun, track: Track, plan: Plan) -> Event:
    """The event that ends a run whose vehicle moves to another trip, or whose trip moves to another vehicle."""
    progress, instance = track.progress_of(run), plan.instance(run.key)
    if run.state not in UNDER_WAY or progress is None or instance is None:
        return Event.REASSIGNED
    offsets_m = instance.trip.pattern.offsets_m[: instance.last_index + 1]
    reach_m = min(max(WITHIN_REACH_M, TOWN_SPEED_MPS * track.interval_s), (offsets_m[-1] - offsets_m[0]) / 2)
    if offsets_m[-1] - carried_over(progress, instance).offset_m > reach_m:
        return Event.REASSIGNED
    return Event.SHORT_TURNED if instance.ends_short else Event.COMPLETED


def is_abandoned(progress: Progress) -> bool:
    """Whether the vehicle's own fixes show that it is no longer serving the trip."""
    now = progress.fix.timestamp
    if progress.off_route_since is not None and now - progress.off_route_since >= OFF_ROUTE_S:
        return True
    return now - progress.due_to_end_at >= PAST_END_S and now - progress.moved_at >= NO_PROGRESS_S
