"""Places a run's progress on its trip: the offset, the next stop, the status and the delay."""

import numpy as np

from feed.plan.instance import TripInstance
from realtime_engine.tracking import matcher
from realtime_engine.tracking.progress import Progress, StopStatus, scheduled_at
from realtime_engine.tracking.visits import arrival_mark_m, departure_mark_m

INCOMING_M = 100.0
ROLLING_MPS = 3.0


def carried_over(progress: Progress, instance: TripInstance | None) -> Progress:
    """The progress in terms of the trip as the active schedule has it: matched afresh if its pattern has changed."""
    if progress.pattern == (instance.trip.pattern.fingerprint if instance else 0):
        return progress
    fix = progress.fix
    fresh = Progress(progress.run_id, fix, moved_at=progress.moved_at, due_to_end_at=progress.due_to_end_at)
    if instance is None:
        return fresh
    pattern = instance.trip.pattern
    fresh.pattern, fresh.offset_m, fresh.matched_at = pattern.fingerprint, pattern.offsets_m[0], fix.timestamp
    if progress.started:
        due_m = float(np.interp(fix.timestamp - (progress.delay_s or 0), instance.arrivals, pattern.offsets_m))
        offsets_m = [spot.offset_m for spot in matcher.spots_on(pattern, fix)]
        place(fresh, min(offsets_m, key=lambda each_m: abs(each_m - due_m), default=due_m), fix.timestamp, instance)
        fresh.started, fresh.detoured = True, not offsets_m
        fresh.off_route_since = None if offsets_m else progress.off_route_since or fix.timestamp
    set_status(fresh, instance)
    return fresh


def place(progress: Progress, offset_m: float, now: float, instance: TripInstance) -> None:
    """Put the progress at an offset, knowing nothing of how it came there."""
    pattern = instance.trip.pattern
    index = matcher.next_index(pattern, offset_m)
    progress.stop_index = index - 1 if index and offset_m <= departure_mark_m(pattern, index - 1) else index
    progress.offset_m = progress.smoothed_m = progress.moved_m = offset_m
    progress.matched_at, progress.off_route_since, progress.detoured = now, None, False
    progress.calls = tuple(call for call in progress.calls if call.index < progress.stop_index or call.index == 0)


def _is_waiting_on_line(progress: Progress) -> bool:
    seen = progress.trail is not None and progress.trail.seen_at == progress.fix.timestamp
    return seen and (progress.stop_index > 0 or bool(progress.calls))


def set_status(progress: Progress, instance: TripInstance) -> None:
    """Derive the status and the delay."""
    timing, index, fix = instance.trip.timing, progress.stop_index, progress.fix
    to_go_m = arrival_mark_m(timing.pattern, index) - progress.offset_m
    on_line = progress.off_route_since is None and (progress.started or _is_waiting_on_line(progress))
    at_stop = on_line and to_go_m <= 0
    if at_stop and (fix.speed_mps or 0) < ROLLING_MPS:
        progress.status = StopStatus.STOPPED_AT
    else:
        progress.status = StopStatus.INCOMING_AT if on_line and to_go_m <= INCOMING_M else StopStatus.IN_TRANSIT_TO
    progress.due_to_end_at = instance.ends_at
    if instance.trip.unscheduled:
        progress.delay_s = None
    elif index == 0:
        progress.delay_s = max(fix.timestamp - instance.departs_at, 0)
    elif at_stop:
        into_trip_s = fix.timestamp - instance.starts_at
        waiting_s = min(max(into_trip_s, timing.arrivals_s.item(index)), timing.departures_s.item(index))
        progress.delay_s = into_trip_s - waiting_s
    else:
        progress.delay_s = progress.matched_at - scheduled_at(instance, progress.offset_m, index)
