"""Tells why a vehicle stands: it waits for the next trip of its block, is held up, or has been parked."""

from collections.abc import Iterator

from feed.plan.plan import Plan
from feed.timetable.geometry import distance_m
from realtime_engine.assignment import punctuality
from realtime_engine.assignment.candidates import Candidate
from realtime_engine.assignment.hypotheses import LAYOVER_S, OUTSKIRTS_M, TERMINAL_M, evidence, from_first_stop_m
from realtime_engine.assignment.state import Search
from realtime_engine.assignment.succession import KEEPS_ITS_BLOCK, TURNAROUND_S
from realtime_engine.tracking.fix import Fix
from realtime_engine.tracking.matcher import apart_m, place_of
from realtime_engine.tracking.progress import Progress
from realtime_engine.tracking.trip_start import SIGN_ON_S

GIVEN_UP_S = 900.0  # past the time at which it could have left
# How long a vehicle may stand and keep its trip:
PULLED_OFF_S = 60.0  # well away from the line,
HELD_UP_S = 180.0  # at its berth, or before it has shown much of the trip,
LAID_UP_S = 900.0  # and anywhere else

PROVEN = 2.5  # the evidence of some 750 m from the terminal, or of some kilometres from elsewhere
BERTHED_S = 7200.0
BERTH_M = 100.0


def may_be_waiting(search: Search) -> bool:
    """Whether the vehicle's block has a next trip, and it has not set off on any."""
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


def note_berth(search: Search, fix: Fix) -> None:
    """Remember where the vehicle last stood for hours, since no schedule says where the depots are."""
    if fix.timestamp - search.fix.timestamp >= BERTHED_S and apart_m(search.fix, fix) <= BERTH_M:
        search.berth = place_of(fix)


def is_parked(search: Search, progress: Progress | None) -> bool:
    """Whether a standing vehicle has stopped serving its run, rather than waiting for its time."""
    fix, stood_s = search.fix, search.seen_at - search.fix.timestamp
    if progress is None or stood_s < PULLED_OFF_S or may_be_waiting(search):
        return False
    if progress.detoured and progress.off_route_since is not None:
        return True
    at_berth = search.berth is not None and distance_m(search.berth, fix.latitude, fix.longitude) <= BERTH_M
    unproven = all(evidence(hypothesis) < PROVEN for hypothesis in search.hypotheses)
    patience_s = HELD_UP_S if at_berth or unproven else LAID_UP_S
    return stood_s >= patience_s and (progress.delay_s is None or progress.delay_s >= patience_s / 2)
