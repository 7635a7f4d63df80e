"""A vehicle at the terminal, waiting for the next trip of its block."""

from collections.abc import Iterator

from feed.plan.plan import Plan
from realtime_engine.assignment import punctuality
from realtime_engine.assignment.candidates import Candidate
from realtime_engine.assignment.hypotheses import LAYOVER_S, OUTSKIRTS_M, TERMINAL_M, from_first_stop_m
from realtime_engine.assignment.state import Search
from realtime_engine.assignment.succession import KEEPS_ITS_BLOCK, TURNAROUND_S
from realtime_engine.tracking.trip_start import SIGN_ON_S

GIVEN_UP_S = 900.0  # past the time at which it could have left


def may_be_waiting(search: Search) -> bool:
    """Whether its block has a next trip, and the vehicle has not set off on any."""
    arrival, under_way = search.arrival, bool(search.hypotheses) and search.hypotheses[0].followed_m > OUTSKIRTS_M
    return bool(arrival and arrival.in_block) and not under_way


def awaited(search: Search, plan: Plan) -> Iterator[Candidate]:
    now, arrival = search.seen_at, search.arrival
    if arrival is None:
        return
    for chance in arrival.in_block:
        if (instance := plan.instance(chance.key)) is None or now < instance.departs_at - SIGN_ON_S:
            continue
        overdue_s = now - max(instance.departs_at, arrival.at + TURNAROUND_S)
        may_roam = search.held == chance.key and (overdue_s < -LAYOVER_S or search.fix.timestamp < now)
        within_m = OUTSKIRTS_M if may_roam else TERMINAL_M
        if overdue_s < GIVEN_UP_S and from_first_stop_m(instance.trip.pattern, search.fix) <= within_m:
            patience = punctuality.LEAVING.weight(max(overdue_s, 0)) / punctuality.LEAVING.peak
            yield Candidate(instance, KEEPS_ITS_BLOCK * chance.share * patience, None, now - instance.departs_at)
