"""Arrivals at stops, and departures from them."""

from msgspec import Struct

from feed.plan.instance import TripInstance
from feed.timetable.network import Pattern
from realtime_engine.tracking.progress import Call, Progress

STOP_ZONE_M = 20.0  # a vehicle is at a stop from this far before it to this far past it
LONGEST_GAP_S = 300.0  # between two fixes; across a longer one, no time is interpolated
CALLS_KEPT = 30


class Visit(Struct, frozen=True):
    """A run at one stop. It is given on arrival, and again once the departure is known."""

    run_id: int
    route_id: str
    stop_sequence: int
    stop_id: str
    arrived_at: float
    departed_at: float | None
    scheduled_arrival: float | None  # None on a trip that keeps a headway and no timetable
    scheduled_departure: float | None
    previous_stop_id: str  # blank at the trip's first stop
    running_s: float | None  # since leaving the previous stop, if that was seen
    scheduled_running_s: float


def arrival_mark_m(pattern: Pattern, index: int) -> float:
    """Where a stop's zone begins. Stops that are close together share the ground between them."""
    offsets_m = pattern.offsets_m
    return max(offsets_m[index] - STOP_ZONE_M, (offsets_m[max(index - 1, 0)] + offsets_m[index]) / 2)


def departure_mark_m(pattern: Pattern, index: int) -> float:
    offsets_m = pattern.offsets_m
    return min(offsets_m[index] + STOP_ZONE_M, (offsets_m[index] + offsets_m[min(index + 1, len(offsets_m) - 1)]) / 2)


def pass_stops(progress: Progress, to_m: float, now: float, instance: TripInstance) -> list[Visit]:
    """Move the progress forward to an offset, through each stop on the way but not past its last."""
    pattern, from_m, since = instance.trip.pattern, progress.offset_m, progress.matched_at
    witnessed = not progress.detoured and now - since <= LONGEST_GAP_S

    def passed_at(mark_m: float) -> float:
        return since + (now - since) * max(mark_m - from_m, 0) / max(to_m - from_m, 1e-6)

    visits = []
    while to_m >= (arrival_m := arrival_mark_m(pattern, index := progress.stop_index)):
        departure_m = departure_mark_m(pattern, index)
        has_left = to_m > departure_m and index < instance.last_index
        known = progress.calls[-1] if progress.calls and progress.calls[-1].index == index else None
        call = known
        if known is None and from_m < arrival_m and (witnessed or not has_left):
            call = Call(index, passed_at(arrival_m) if witnessed else now)
        if call and has_left and witnessed:
            call = Call(index, call.arrived_at, passed_at(departure_m))
        if call and call is not known:
            earlier = progress.calls[:-1] if known else progress.calls
            seen_at = call.departed_at or call.arrived_at
            if instance.serves(index, seen_at, seen_at):  # driving past a closed stop is no arrival
                visits.append(_visit(progress.run_id, instance, call, earlier[-1] if earlier else None))
            progress.calls = (*_worth_keeping(earlier, instance, now), call)
        if not has_left:
            progress.finished = index >= instance.last_index
            break
        progress.stop_index += 1
    progress.offset_m = to_m
    return visits


def _worth_keeping(calls: tuple[Call, ...], instance: TripInstance, now: float) -> list[Call]:
    departures_s = instance.trip.timing.departures_s
    early = [call for call in calls[-CALLS_KEPT:-1] if instance.starts_at + departures_s.item(call.index) >= now]
    return [*early, *calls[-1:]]


def _visit(run_id: int, instance: TripInstance, call: Call, previous: Call | None) -> Visit:
    trip, index = instance.trip, call.index
    arrival_s, departure_s = trip.timing.arrivals_s.item(index), trip.timing.departures_s.item(index)
    left_at = previous.departed_at if previous and previous.index == index - 1 else None
    timetabled = not trip.unscheduled
    return Visit(
        run_id,
        trip.route_id,
        trip.timing.sequences[index],
        trip.pattern.stops[index].id,
        call.arrived_at,
        call.departed_at,
        instance.starts_at + arrival_s if timetabled else None,
        instance.starts_at + departure_s if timetabled else None,
        trip.pattern.stops[index - 1].id if index else "",
        None if left_at is None else call.arrived_at - left_at,
        arrival_s - trip.timing.departures_s.item(index - 1) if index else 0.0,
    )
