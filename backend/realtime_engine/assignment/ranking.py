"""Multiple hypothesis tracking: carries a vehicle's hypotheses over a step, and ranks the trips they point to."""

from collections import defaultdict

from feed.plan.plan import Plan
from feed.timetable.trips import TripKey
from realtime_engine.assignment import hypotheses
from realtime_engine.assignment.atlas import Departures, atlas_of, departures_around
from realtime_engine.assignment.candidates import Candidate, candidates_of
from realtime_engine.assignment.standing_vehicle import awaited
from realtime_engine.assignment.state import Hypothesis, Search
from realtime_engine.assignment.succession import arrive
from realtime_engine.tracking.fix import Fix

MOST_HYPOTHESES = 24
ESTABLISHED = 20.0  # a hypothesis of this weight, once out of the outskirts, makes it idle to look for others
NEGLIGIBLE = 1e-5  # of the weight of the best hypothesis
AT_THE_END_M = 30.0


def take_step(fix: Fix, search: Search, plan: Plan, *, has_run: bool) -> list[Candidate]:
    """Move the search to a fix, and give the candidates of the hypotheses that it has there."""
    step, running = hypotheses.step_to(fix, search), departures_around(plan, fix.timestamp)
    search.fix, search.seen_at = fix, fix.timestamp
    kept = _carry(search, step, running, plan, has_run)
    if not has_run:
        _let_go(search, kept, plan)
    weighed = {
        hypothesis: [*candidates_of(hypothesis, running[hypothesis.pattern], search, plan)] for hypothesis in kept
    }
    established = any(
        not hypothesis.astray and hypothesis.followed_m >= hypotheses.OUTSKIRTS_M and _total(found) >= ESTABLISHED
        for hypothesis, found in weighed.items()
    )
    if not established or step.stood_s >= hypotheses.LAYOVER_S:
        for departures in (running[each] for each in atlas_of(plan.timetable).near(fix) if each in running):
            known = [
                hypothesis
                for hypothesis in kept
                if hypothesis.pattern == departures.pattern.fingerprint and not hypothesis.astray
            ]
            for hypothesis in hypotheses.begin(departures.pattern, step, search, known):
                weighed[hypothesis] = [*candidates_of(hypothesis, departures, search, plan)]
    ranked = sorted(
        (hypothesis for hypothesis in weighed if weighed[hypothesis]),
        key=lambda hypothesis: -_total(weighed[hypothesis]),
    )[:MOST_HYPOTHESES]
    least = NEGLIGIBLE * _total(weighed[ranked[0]]) if ranked else 0
    search.hypotheses = tuple(hypothesis for hypothesis in ranked if _total(weighed[hypothesis]) >= least)
    return [candidate for hypothesis in search.hypotheses for candidate in weighed[hypothesis]]


def standing(search: Search, plan: Plan) -> list[Candidate]:
    """The candidates of a vehicle that has not moved."""
    running = departures_around(plan, search.seen_at)
    current = (hypothesis for hypothesis in search.hypotheses if hypothesis.pattern in running)
    return [
        candidate
        for hypothesis in current
        for candidate in candidates_of(hypothesis, running[hypothesis.pattern], search, plan)
    ]


def rank(candidates: list[Candidate], search: Search, plan: Plan) -> list[Candidate]:
    """One candidate for each instance, the heaviest first, with the trips that the vehicle may be waiting for."""
    by_key: dict[TripKey, list[Candidate]] = defaultdict(list)
    for candidate in (*candidates, *awaited(search, plan)):
        by_key[candidate.instance.key].append(candidate)
    merged = [max(same, key=lambda each: each.weight)._replace(weight=_total(same)) for same in by_key.values()]
    return sorted(merged, key=lambda each: -each.weight)


def _carry(
    search: Search, step: hypotheses.Step, running: dict[int, Departures], plan: Plan, has_run: bool
) -> list[Hypothesis]:
    kept: list[Hypothesis] = []
    likeliest = plan.instance(search.chances[0].key) if search.chances else None
    for hypothesis in search.hypotheses:
        if hypothesis.pattern not in running or not hypotheses.outlives_parking(hypothesis, step):
            continue
        if not has_run and step.fix.timestamp - hypothesis.seen_at > hypotheses.BETWEEN_TRIPS_S:
            continue
        pattern = running[hypothesis.pattern].pattern
        onward = hypotheses.extend(hypothesis, pattern, step)
        is_served = likeliest is not None and likeliest.trip.pattern.fingerprint == hypothesis.pattern
        # An open run is left to complete by itself, so that its last arrival is recorded.
        there = onward.to_m >= pattern.offsets_m[-1] - AT_THE_END_M and not (has_run and is_served)
        if there or (onward.astray and not hypothesis.astray and hypotheses.has_ended(hypothesis, pattern, step)):
            if is_served and hypothesis.followed_m >= hypotheses.BETWEEN_TURNS_M:
                arrive(search, search.chances, plan)
        elif onward.astray + onward.doubt < hypotheses.HOPELESS:
            kept.append(onward)
    return _distinct(kept)


def _let_go(search: Search, kept: list[Hypothesis], plan: Plan) -> None:
    """Forget a trip whose run is over once the vehicle is off its line, or a later lap would be taken for it."""
    held = plan.instance(search.held) if search.held else None
    line = held.trip.pattern.fingerprint if held else 0
    if not any(
        hypothesis.pattern == line and hypothesis.followed_m >= hypotheses.BETWEEN_TURNS_M for hypothesis in kept
    ):
        search.held = None


def _distinct(carried: list[Hypothesis]) -> list[Hypothesis]:
    """Of the hypotheses that have come to the same place on one line, the strongest."""
    places = {
        (hypothesis.pattern, hypothesis.to_m): hypothesis for hypothesis in sorted(carried, key=hypotheses.evidence)
    }
    return list(places.values())


def _total(candidates: list[Candidate]) -> float:
    return sum(candidate.weight for candidate in candidates)
