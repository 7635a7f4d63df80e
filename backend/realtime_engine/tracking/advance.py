"""Moves a run's progress on by one fix."""

from copy import copy

from feed.plan.instance import TripInstance
from feed.timetable.geometry import distance_m
from realtime_engine.tracking import matcher, trip_end, trip_start
from realtime_engine.tracking.fix import Fix
from realtime_engine.tracking.lifecycle import OpenRun
from realtime_engine.tracking.placement import carried_over, place, set_status
from realtime_engine.tracking.progress import Call, Progress
from realtime_engine.tracking.visits import Visit, arrival_mark_m, pass_stops

LEAP_M = 1000.0  # a fix that leaves the route by a longer step than this is doubted, however long it took
DETOUR_WIDTHS = 2.5  # farther from the line than this many tolerances is a detour, not noise
FALSE_START_M = 1000.0
FALSE_START_EARLY_S = 300.0
REJOINING_M = 250.0
MOVED_ON_M = 30.0


def advance(
    previous: Progress | None, fix: Fix, run: OpenRun, instance: TripInstance | None
) -> tuple[Progress, list[Visit]]:
    """The progress after a fresh fix, and the visits that it reveals. `previous` is left as it was."""
    if previous is None or previous.run_id != run.id:
        previous = Progress(run.id, fix, moved_at=fix.timestamp, due_to_end_at=run.opened_at)
    progress = copy(carried_over(previous, instance))
    if _is_jump(progress, fix, instance):
        progress.doubted = fix
        return progress, []
    visits = []
    matcher.note_heading(progress, fix)
    if instance:
        step = _continue if progress.started else _await_start
        visits = step(progress, fix, instance)
    progress.fix, progress.doubted = fix, None
    if instance:
        set_status(progress, instance)
    return progress, visits


def _is_jump(progress: Progress, fix: Fix, instance: TripInstance | None) -> bool:
    def within_reach(earlier: Fix) -> bool:
        elapsed_s = fix.timestamp - earlier.timestamp
        if instance is None:
            return matcher.apart_m(earlier, fix) <= matcher.SLACK_M + matcher.TOP_SPEED_MPS * elapsed_s
        return matcher.apart_m(earlier, fix) <= matcher.reach_m(instance.trip.timing, progress.stop_index, elapsed_s)

    step_m = matcher.apart_m(progress.fix, fix)
    if step_m <= matcher.SLACK_M:
        return False
    if progress.doubted and (within_reach(progress.doubted) or matcher.apart_m(progress.doubted, fix) < step_m):
        return False
    if not within_reach(progress.fix):
        return True
    on_route = progress.off_route_since is None and (progress.started or progress.trail is not None)
    return bool(instance and on_route and step_m > LEAP_M and not matcher.spots_on(instance.trip.pattern, fix))


def _await_start(progress: Progress, fix: Fix, instance: TripInstance) -> list[Visit]:
    first_m = instance.trip.pattern.offsets_m[0]
    before, trail = progress.trail, trip_start.extend_trail(progress, fix, instance)
    progress.trail = trail
    if before and trail and trip_start.has_begun(trail, instance):
        from_terminal = trail.from_m <= first_m and before.to_m <= first_m + trip_start.AT_TERMINAL_M
        place(progress, first_m if from_terminal else min(before.to_m, trail.to_m), before.seen_at, instance)
        progress.started, progress.trail, progress.smoothed_m = True, None, trail.to_m
        progress.laying_over = instance.departs_at - fix.timestamp > FALSE_START_EARLY_S
        return _move(progress, trail.to_m, fix.timestamp, instance)
    serving = trail and trail.to_m > first_m + trip_start.AT_TERMINAL_M and trip_start.could_be_serving(trail, instance)
    place(progress, trail.to_m if trail and serving else first_m, fix.timestamp, instance)
    if trail and trail.to_m <= first_m + trip_start.AT_TERMINAL_M:
        progress.calls = progress.calls or (Call(0, fix.timestamp),)
    else:
        progress.calls = ()
    return []


def _continue(progress: Progress, fix: Fix, instance: TripInstance) -> list[Visit]:
    pattern, now = instance.trip.pattern, fix.timestamp
    if spot := matcher.match_onward(progress, fix, instance.trip.timing):
        progress.smoothed_m = matcher.smoothed(progress.smoothed_m, spot.offset_m, now - progress.matched_at)
        # The final stop is judged on the fix itself, since no later one may come.
        there = spot.offset_m >= arrival_mark_m(pattern, instance.last_index)
        visits = _move(progress, spot.offset_m if there else progress.smoothed_m, now, instance)
        if not progress.finished and trip_end.has_pulled_up(progress, instance):
            progress.matched_at = progress.moved_at
            visits += _move(progress, pattern.offsets_m[instance.last_index], progress.moved_at, instance)
        return visits
    may_restart = progress.laying_over or now < instance.departs_at or trip_start.is_at_first_stop(fix, instance)
    if may_restart and _is_near_start(progress, instance):
        progress.started, progress.laying_over, progress.calls = False, False, ()
        return _await_start(progress, fix, instance)
    if trip_end.has_overshot(progress, fix, instance):
        beyond_m = distance_m(pattern.stops[instance.last_index].place, fix.latitude, fix.longitude)
        return _move(progress, pattern.offsets_m[instance.last_index] + beyond_m, now, instance)
    _stray(progress, fix, instance)
    return []


def _is_near_start(progress: Progress, instance: TripInstance) -> bool:
    offsets_m = instance.trip.pattern.offsets_m
    return progress.offset_m - offsets_m[0] < min(FALSE_START_M, (offsets_m[-1] - offsets_m[0]) / 2)


def _stray(progress: Progress, fix: Fix, instance: TripInstance) -> None:
    """Take a fix that does not continue the run: a detour, or the first sign that the match so far was wrong."""
    pattern, now = instance.trip.pattern, fix.timestamp
    progress.off_route_since = progress.off_route_since or now
    progress.detoured = progress.detoured or not matcher.spots_on(pattern, fix, progress.offset_m, widen=DETOUR_WIDTHS)
    trail = trip_start.extend_trail(progress, fix, instance)
    progress.trail = trail
    if trail is None or trail.to_m - trail.from_m < REJOINING_M:
        return
    if pattern.is_loop and progress.offset_m - trail.from_m > pattern.offsets_m[-1] / 2:
        progress.finished = True  # it is on its next lap
    else:
        place(progress, trail.to_m, now, instance)
        progress.trail, progress.moved_at = None, now


def _move(progress: Progress, to_m: float, now: float, instance: TripInstance) -> list[Visit]:
    visits = pass_stops(progress, max(to_m, progress.offset_m), now, instance)
    progress.matched_at, progress.off_route_since, progress.detoured, progress.trail = now, None, False, None
    progress.laying_over = progress.laying_over and _is_near_start(progress, instance)
    if progress.offset_m - progress.moved_m >= MOVED_ON_M:
        progress.moved_m, progress.moved_at = progress.offset_m, now
    return visits
