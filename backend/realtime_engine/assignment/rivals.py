"""The evidence of other vehicles: which trips are taken or over, and the order of buses along the route."""

from typing import NamedTuple

from feed.plan.plan import Plan
from feed.timetable.trips import TripKey
from realtime_engine.assignment.candidates import Candidate
from realtime_engine.assignment.run_store import RunStore
from realtime_engine.assignment.state import Search, VehicleState
from realtime_engine.tracking.lifecycle import OpenRun, Origin
from realtime_engine.tracking.silence import SLOWEST_S

WORTH_ASKING = 0.002  # the share of the best weight below which a candidate is not worth a look-up
MOST_ASKED = 8
MISTAKEN = 0.02  # the chance that a trip which is surely taken, or over, is this vehicle's after all
LAPSED_CLAIM = 0.2  # of a vehicle that has fallen silent or left its route
UNKNOWN_CLAIM = 0.5  # of one whose run is newer than what is stored of its track
STRONGEST_CLAIM = 0.999  # that fixes alone can give
OVERTAKES = 0.4
ABREAST_M = 300.0


class Rival(NamedTuple):
    run: OpenRun
    track: VehicleState
    claim: float  # 1 where a person or the vehicle itself named the trip


class RankedCandidates(NamedTuple):
    """Candidates as they stand among the other vehicles' runs, the heaviest first."""

    candidates: list[Candidate]
    holders: dict[TripKey, Rival]
    over: set[TripKey]  # or cancelled


def among_others(ranked: list[Candidate], search: Search, plan: Plan, run_store: RunStore) -> RankedCandidates:
    asked = [each for each in ranked[:MOST_ASKED] if each.weight >= WORTH_ASKING * ranked[0].weight]
    keys = [each.instance.key for each in asked]
    held = run_store.holders_of(keys)
    runs = [held[key] for key in keys if key in held and held[key].vehicle_id != search.fix.vehicle_id]
    tracks = run_store.tracks_of([run.vehicle_id for run in runs])
    holders = {run.key: _rival(run, tracks.get(run.vehicle_id, VehicleState()), search.seen_at) for run in runs}
    over = run_store.over_among([key for key in keys if key not in held])
    over |= {each.instance.key for each in ranked if each.instance.cancelled}
    weighed = []
    for candidate in asked:
        key, weight = candidate.instance.key, candidate.weight
        if key in holders:
            weight *= max(1 - holders[key].claim, MISTAKEN)
        elif key in over and key != search.held:
            weight *= MISTAKEN
        for rival in holders.values():
            if _out_of_order(candidate, rival, plan):
                weight *= 1 - rival.claim * (1 - OVERTAKES)
        weighed.append(candidate._replace(weight=weight))
    return RankedCandidates(sorted(weighed + ranked[len(asked) :], key=lambda each: -each.weight), holders, over)


def _rival(run: OpenRun, track: VehicleState, now: float) -> Rival:
    if run.origin is not Origin.AUTOMATIC or (track.fix and track.fix.trip_id == run.key.trip_id):
        return Rival(run, track, 1)
    if (search := track.search) is None or search.held != run.key:
        return Rival(run, track, UNKNOWN_CLAIM)
    lapsed = now - search.seen_at > SLOWEST_S or any(hypothesis.astray for hypothesis in search.hypotheses[:1])
    return Rival(run, track, min(search.claim, STRONGEST_CLAIM) * (LAPSED_CLAIM if lapsed else 1))


def _out_of_order(candidate: Candidate, rival: Rival, plan: Plan) -> bool:
    """Whether giving the candidate to this vehicle would mean that it and the rival had overtaken each other."""
    theirs, progress, mine = plan.instance(rival.run.key), rival.track.progress_of(rival.run), candidate.instance
    if (
        theirs is None
        or progress is None
        or candidate.hypothesis is None
        or progress.pattern != candidate.hypothesis.pattern
    ):
        return False
    ahead_m = progress.offset_m - candidate.hypothesis.to_m
    return abs(ahead_m) > ABREAST_M and ahead_m * (theirs.starts_at - mine.starts_at) > 0
