"""A stop that is closed for a period, to one route or to all. Closing a station closes its platforms."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from feed.changes.rules.horizon import CLOSURES_AHEAD_S, LINGER_S, ByKey
from feed.timetable.network import Pattern
from feed.timetable.timetable import Timetable
from schedule_engine.prediction.values import TripPrediction

Calls = list[tuple[int, "ClosedStop"]]  # by index in a pattern


class ClosedStop(Struct, frozen=True):
    stop_id: str
    route_id: str = ""
    start: float = -math.inf
    end: float = math.inf


def close_stops(predictions: ByKey, closures: Sequence[ClosedStop], timetable: Timetable, now: float) -> ByKey:
    by_stop = defaultdict(list)
    for closure in closures:
        if closure.start <= now + CLOSURES_AHEAD_S and closure.end + LINGER_S >= now:
            by_stop[closure.stop_id].append(closure)
    if not by_stop:
        return {}

    @cache
    def calls_of(pattern: Pattern, route_id: str) -> Calls:
        return [
            (index, closure)
            for index, stop in enumerate(pattern.stops)
            for closure in (*by_stop.get(stop.id, ()), *by_stop.get(stop.parent_id, ()))
            if closure.route_id in ("", route_id)
        ]

    due = timetable.instances_between(now - LINGER_S, now + CLOSURES_AHEAD_S)
    trips = {each.key: TripPrediction(each) for each in due if calls_of(each.trip.pattern, each.trip.route_id)}
    changed = {}
    for key, prediction in (trips | predictions).items():
        trip = prediction.instance.trip
        if (calls := calls_of(trip.pattern, trip.route_id)) and (closed := _closed(prediction, calls, now)):
            changed[key] = closed
    return changed


def _closed(prediction: TripPrediction, calls: Calls, now: float) -> TripPrediction | None:
    """A call is judged by its predicted times where it has them, and otherwise by the timetable's."""
    instance = prediction.instance
    timing = instance.trip.timing
    predicted = {index: (arrival, departure) for index, arrival, departure, _ in prediction.times.tolist()}
    closed, ahead = set(), set()
    for index, closure in calls:
        arrival, departure = predicted.get(index) or (
            instance.starts_at + timing.arrivals_s.item(index),
            instance.starts_at + timing.departures_s.item(index),
        )
        if closure.start <= departure and arrival < closure.end:
            closed.add(index)
            if index in predicted if predicted else departure + LINGER_S >= now:
                ahead.add(index)
    if len(closed | prediction.skipped) == len(timing.sequences):
        return TripPrediction(instance, canceled=True)
    return replace(prediction, skipped=prediction.skipped | ahead) if ahead else None
