"""Predicting the stops that each vehicle has still to serve, on its trip and on the next ones of its block."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from feed.timetable.timetable import Timetable
from feed.timetable.trips import TripInstance
from realtime_engine.tracking.progress import Progress
from realtime_engine.tracking.trip_end import final_index
from schedule_engine.prediction.propagation import walk
from schedule_engine.prediction.starts import Start, before_leaving, is_yet_to_leave, on_next_trip, under_way
from schedule_engine.prediction.travel_time_table import table_of
from schedule_engine.prediction.travel_times import TravelTimes
from schedule_engine.prediction.values import Finished, Integers, Sighting, TripPrediction, VehicleOnRun

LAYOVER_S = 1800.0  # for this long after a run has finished, its vehicle is expected on the block's next trip
OVERDUE_S = 300.0  # but not once that trip should have left this long ago
WITHDRAWN_OFF_ROUTE_S = 180.0


class Leg(NamedTuple):
    start: Start
    vehicle: VehicleOnRun | None
    measured_at: float
    passed: list[list[int]]  # rows of times
    final: int  # the index of the last stop that it serves


def predict(
    sightings: Sequence[Sighting],
    timetable: Timetable,
    travel_times: TravelTimes,
    now: float,
    finished: Iterable[Finished] = (),
) -> list[TripPrediction]:
    """`finished` holds the runs completed in the last LAYOVER_S, whose vehicles may have no new run yet."""
    table = table_of(travel_times, timetable, now)
    legs = [leg for sighting in sightings if (leg := _current_leg(sighting, travel_times, now))]
    taken = {sighting.instance.key for sighting in sightings if sighting.instance}
    onward = _legs_after_layovers(list(finished), sightings, timetable, now)
    predictions: list[TripPrediction] = []
    while True:
        for leg in onward:
            if leg.start.instance.key not in taken:
                taken.add(leg.start.instance.key)
                legs.append(leg)
        if not legs:
            return predictions
        onward = []
        for leg, walked in zip(legs, walk([leg.start for leg in legs], table, travel_times.network, now), strict=True):
            instance, stop_count = leg.start.instance, len(leg.start.instance.trip.pattern.stops)
            times = _after(leg.passed, walked.times) if leg.passed else walked.times
            skipped = frozenset(range(max(leg.final + 1, leg.start.stop_index), stop_count))
            predictions.append(TripPrediction(instance, leg.vehicle, leg.measured_at, times, skipped))
            if not skipped and (start := on_next_trip(instance, walked.ends_at, timetable, now)):
                start = start._replace(variance_s2=walked.variance_s2, pace=leg.start.pace)
                onward.append(_whole_trip(start, leg.vehicle, leg.measured_at))
        legs = []


def _current_leg(sighting: Sighting, travel_times: TravelTimes, now: float) -> Leg | None:
    vehicle, progress, instance = sighting.vehicle, sighting.progress, sighting.instance
    if instance is None:
        return None
    seen_at, final = progress.fix.timestamp, final_index(vehicle.run, instance)
    if is_yet_to_leave(progress):
        return Leg(before_leaving(progress, instance, travel_times.pace(None, now)), vehicle, seen_at, [], final)
    if seen_at - (progress.off_route_since or math.inf) >= WITHDRAWN_OFF_ROUTE_S:
        return None
    start = under_way(progress, instance, travel_times.pace(vehicle.run.id, now))
    return Leg(start, vehicle, seen_at, _passed_early(progress, instance, now), final)


def _passed_early(progress: Progress, instance: TripInstance, now: float) -> list[list[int]]:
    """Stops that it has left before their time. Without them, an app would show the timetable's bus as still coming."""
    if instance.trip.unscheduled:
        return []
    departures_s, now_s = instance.trip.timing.departures_s, now - instance.starts_at
    return [
        [call.index, round(call.arrived_at), round(call.departed_at or call.arrived_at), 0]
        for call in progress.calls
        if call.index < progress.stop_index and departures_s.item(call.index) >= now_s
    ]


def _after(passed: list[list[int]], times: Integers) -> Integers:
    """Put observed rows before predicted ones, moving one back by the second that it may take to keep times rising."""
    next_arrival = times.item(0, 1)
    for row in reversed(passed):
        row[2] = min(row[2], next_arrival - 1)
        row[1] = next_arrival = min(row[1], row[2])
    return np.concatenate([np.array(passed), times])


def _whole_trip(start: Start, vehicle: VehicleOnRun | None, measured_at: float) -> Leg:
    return Leg(start, vehicle, measured_at, [], len(start.instance.trip.pattern.stops) - 1)


def _legs_after_layovers(
    finished: list[Finished], sightings: Sequence[Sighting], timetable: Timetable, now: float
) -> list[Leg]:
    """The trips that vehicles between two runs are to serve next. They name no vehicle, since it has no run."""
    latest = {each.vehicle_id: each for each in sorted(finished, key=lambda each: each.at) if now - each.at < LAYOVER_S}
    for sighting in sightings:
        latest.pop(sighting.vehicle.run.vehicle_id, None)
    over, legs = {each.key for each in finished}, []
    for each in latest.values():
        instance = timetable.instance(each.key)
        start = instance and on_next_trip(instance, each.at, timetable, now)
        if start and start.instance.key not in over and now - max(start.at, start.instance.departs_at) < OVERDUE_S:
            legs.append(_whole_trip(start._replace(at=max(start.at, now)), None, each.at))
    return legs
