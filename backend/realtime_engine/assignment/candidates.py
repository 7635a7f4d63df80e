"""The trip instances that a vehicle may be serving. Each one's weight is its odds against serving none."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from feed.plan.instance import TripInstance
from feed.plan.plan import Plan
from feed.timetable.clock import parse_date, parse_time
from realtime_engine.assignment import hypotheses, punctuality
from realtime_engine.assignment.atlas import Departures
from realtime_engine.assignment.state import Hypothesis, Search
from realtime_engine.assignment.succession import TURNAROUND_S, expectation, habit
from realtime_engine.tracking.matcher import next_index
from realtime_engine.tracking.progress import scheduled_at

EARLIER_TRIPS, LATER_TRIPS = 6, 2  # how many are weighed on either side of the one that is due
UNSCHEDULED_MARGIN_S = 600.0  # how far outside its hours a headway service is still looked for


class Candidate(NamedTuple):
    instance: TripInstance
    weight: float
    hypothesis: Hypothesis | None  # None for a trip that the vehicle is waiting to begin
    delay_s: float = 0.0


def candidates_of(hypothesis: Hypothesis, departures: Departures, search: Search, plan: Plan) -> Iterator[Candidate]:
    odds, pattern = math.exp(hypotheses.evidence(hypothesis)), departures.pattern
    index, timed_index = next_index(pattern, hypothesis.to_m), next_index(pattern, hypothesis.timed_m)
    due = bisect_left(
        departures.scheduled, hypothesis.seen_at, key=lambda each: scheduled_at(each, hypothesis.to_m, index)
    )
    for instance in departures.scheduled[max(due - EARLIER_TRIPS, 0) : due + LATER_TRIPS]:
        delay_s = hypothesis.seen_at - scheduled_at(instance, hypothesis.to_m, index)
        if punctuality.EARLIEST_S <= delay_s <= punctuality.LATEST_S:
            first_delay_s = hypothesis.timed_at - scheduled_at(instance, hypothesis.timed_m, timed_index)
            yield Candidate(
                instance, odds * _timeliness(instance, hypothesis, first_delay_s, delay_s, search), hypothesis, delay_s
            )
    if departures.unscheduled:
        yield from _unscheduled(hypothesis, odds, departures, search, plan)


def _timeliness(
    instance: TripInstance, hypothesis: Hypothesis, first_delay_s: float, delay_s: float, search: Search
) -> float:
    taken_s = hypothesis.seen_at - hypothesis.timed_at
    scheduled_s = taken_s - (delay_s - first_delay_s)
    spread = punctuality.LEAVING if hypothesis.from_terminal else punctuality.UNDER_WAY
    weight = habit(instance, search) * spread.weight(first_delay_s)
    if search.arrival and (expected := expectation(instance.key, search.arrival)):
        # A bus that came in late is bound to leave late.
        excused_s = min(max(search.arrival.at + TURNAROUND_S - instance.departs_at, 0), max(first_delay_s, 0))
        weight += expected * spread.weight(first_delay_s - excused_s)
    if hypothesis.from_terminal:
        return weight * punctuality.drift(delay_s - first_delay_s, scheduled_s)
    # With no departure to go by, the delay now says as much as the first one did.
    recovery = math.sqrt(spread.weight(delay_s) / spread.weight(first_delay_s))
    return weight * recovery * punctuality.pace(taken_s, scheduled_s)


def _unscheduled(
    hypothesis: Hypothesis, odds: float, departures: Departures, search: Search, plan: Plan
) -> Iterator[Candidate]:
    """The candidate on a headway with no timetable, which has no delay and starts when the vehicle did."""
    pattern, any_one = departures.pattern, departures.unscheduled[0]
    timed_due_at = scheduled_at(any_one, hypothesis.timed_m, next_index(pattern, hypothesis.timed_m))
    scheduled_s = scheduled_at(any_one, hypothesis.to_m, next_index(pattern, hypothesis.to_m)) - timed_due_at
    started_at = int(hypothesis.timed_at - (timed_due_at - any_one.starts_at))
    nominal = min(departures.unscheduled, key=lambda each: abs(each.starts_at - started_at))
    every_s = max(headway.every_s for headway in nominal.trip.headways)
    if not -UNSCHEDULED_MARGIN_S <= started_at - nominal.starts_at <= every_s + UNSCHEDULED_MARGIN_S:
        return
    held = plan.instance(search.held) if search.held else None
    if held and held.trip.unscheduled and held.trip.pattern.fingerprint == hypothesis.pattern:
        instance = held
    else:
        start_s = max(parse_time(nominal.key.start_time) + started_at - nominal.starts_at, 0)
        instance = plan.instance_on(nominal.trip, parse_date(nominal.key.start_date), start_s)
    pace = 1 if hypothesis.from_terminal else punctuality.pace(hypothesis.seen_at - hypothesis.timed_at, scheduled_s)
    yield Candidate(instance, odds * punctuality.UNDER_WAY.peak * habit(instance, search) * pace, hypothesis)
