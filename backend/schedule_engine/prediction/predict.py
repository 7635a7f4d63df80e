"""Predicts the stops that each vehicle has still to serve, on its trip and on the next ones of its block."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from feed.plan.instance import TripInstance
from feed.plan.plan import Plan
from realtime_engine.tracking.lifecycle import EndedRun, State
from realtime_engine.tracking.progress import Progress
from schedule_engine.prediction.propagation import propagate
from schedule_engine.prediction.sightings import Sighting, VehicleOnRun
from schedule_engine.prediction.starts import Start, before_leaving, is_yet_to_leave, on_next_trip, under_way
from schedule_engine.prediction.travel_time_table import table_of
from schedule_engine.prediction.travel_times import TravelTimes
from schedule_engine.prediction.trip_prediction import Integers, TripPrediction

BETWEEN_RUNS_S = 1800.0  # for this long after a run, its vehicle is expected on the block's next trip
OVERDUE_S = 300.0  # but not once that trip should have left this long ago
WITHDRAWN_OFF_ROUTE_S = 180.0


class Leg(NamedTuple):
    start: Start
    vehicle: VehicleOnRun | None
    measured_at: float
    passed: list[list[int]] | None = None  # rows of times


def predict(
    sightings: Sequence[Sighting], plan: Plan, travel_times: TravelTimes, now: float, ended: Sequence[EndedRun] = ()
) -> list[TripPrediction]:
    """Predict each trip that has a vehicle on or before it. `ended` holds the runs of the last BETWEEN_RUNS_S."""
    table = table_of(travel_times, plan.timetable, now)
    legs = [leg for sighting in sightings if (leg := _current_leg(sighting, travel_times, now))]
    taken = {sighting.instance.key for sighting in sightings if sighting.instance} | {each.key for each in ended}
    onward = _legs_after_layovers(ended, sightings, plan, now)
    predictions: list[TripPrediction] = []
    while True:
        for leg in onward:
            if leg.start.instance.key not in taken:
                taken.add(leg.start.instance.key)
                legs.append(leg)
        if not legs:
            return predictions
        onward = []
        for leg, propagated in zip(
            legs, propagate([leg.start for leg in legs], table, travel_times.network, now), strict=True
        ):
            times = _after(leg.passed, propagated.times) if leg.passed else propagated.times
            predictions.append(_prediction(leg, times))
            if start := on_next_trip(leg.start.instance, propagated.ends_at, plan, now):
                start = start._replace(variance_s2=propagated.variance_s2, pace=leg.start.pace)
                onward.append(Leg(start, leg.vehicle, leg.measured_at))
        legs = []


def _prediction(leg: Leg, times: Integers) -> TripPrediction:
    instance = leg.start.instance
    if instance.closed_calls:
        instance = instance.at_times({index: (arrival, departure) for index, arrival, departure, _ in times.tolist()})
    skipped = instance.skipped and frozenset(index for index in instance.skipped if index >= times.item(0, 0))
    return TripPrediction(instance, leg.vehicle, leg.measured_at, times, skipped)


def _current_leg(sighting: Sighting, travel_times: TravelTimes, now: float) -> Leg | None:
    vehicle, progress, instance = sighting.vehicle, sighting.progress, sighting.instance
    if instance is None or instance.cancelled:
        return None
    seen_at = progress.fix.timestamp
    if is_yet_to_leave(progress):
        return Leg(before_leaving(progress, instance, travel_times.pace(None, now)), vehicle, seen_at)
    if seen_at - (progress.off_route_since or math.inf) >= WITHDRAWN_OFF_ROUTE_S:
        return None
    start = under_way(progress, instance, travel_times.pace(vehicle.run.id, now))
    return Leg(start, vehicle, seen_at, _passed_early(progress, instance, now))


def _passed_early(progress: Progress, instance: TripInstance, now: float) -> list[list[int]]:
    """Rows for the stops that the vehicle left early, at which an app would otherwise show it as still coming."""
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


def _legs_after_layovers(ended: Sequence[EndedRun], sightings: Sequence[Sighting], plan: Plan, now: float) -> list[Leg]:
    """The trips that vehicles between two runs are to serve next. They name no vehicle, since it has no run."""
    latest, legs = {each.vehicle_id: each for each in sorted(ended, key=lambda each: each.at)}, []
    for sighting in sightings:
        latest.pop(sighting.vehicle.run.vehicle_id, None)
    for each in latest.values():
        instance = plan.instance(each.key) if each.state is State.COMPLETED else None
        start = instance and on_next_trip(instance, each.at, plan, now)
        if start and now - max(start.at, start.instance.departs_at) < OVERDUE_S:
            legs.append(Leg(start._replace(at=max(start.at, now)), None, each.at))
    return legs
