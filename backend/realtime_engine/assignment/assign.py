"""Gives a vehicle the trip that its fixes point to, and takes it back when they no longer do."""

from copy import copy

from feed.plan.plan import Plan
from feed.timetable.trips import TripKey
from realtime_engine.assignment import hypotheses, ranking, standing_vehicle
from realtime_engine.assignment.candidates import Candidate
from realtime_engine.assignment.reasons import reason
from realtime_engine.assignment.rivals import RankedCandidates, among_others
from realtime_engine.assignment.run_store import RunStore
from realtime_engine.assignment.standing_vehicle import may_be_waiting
from realtime_engine.assignment.state import Chance, Search, VehicleState
from realtime_engine.assignment.succession import arrive
from realtime_engine.tracking import matcher
from realtime_engine.tracking.fix import Fix
from realtime_engine.tracking.lifecycle import Event, OpenRun, Origin
from realtime_engine.tracking.silence import EXPIRED_S
from realtime_engine.tracking.trip_end import ending_event

SURE = 0.75  # the chance at which a trip is given,
UNTENABLE = 0.1  # at which it is taken back,
SETTLED = 0.9  # and above which it is kept without a look at other vehicles
WORTH_A_LOOK = 0.15
CHANCES_KEPT = 3

MOVED_M = 50.0
SHOWS_DIRECTION_M = 120.0
WEIGHED_EVERY_S, SETTLED_EVERY_S, ASKED_EVERY_S = 14.0, 40.0, 25.0


def after_run(ended: OpenRun, fix: Fix, search: Search | None, plan: Plan) -> Search:
    """The search of a vehicle that has just completed a run, whoever gave it that run."""
    if search is None or ended.origin is not Origin.AUTOMATIC:
        search = Search(fix, fix.timestamp, 0, berth=search.berth if search else None)
    search = copy(search)
    instance, others = plan.instance(ended.key), search.hypotheses
    chances = search.chances if search.held == ended.key and search.chances else (Chance(ended.key, 1),)
    search.hypotheses = tuple(
        hypothesis for hypothesis in others if instance and hypothesis.pattern != instance.trip.pattern.fingerprint
    )
    seen_at, search.seen_at = search.seen_at, fix.timestamp
    arrive(search, chances, plan)
    search.seen_at = seen_at
    return search


def assign(fix: Fix, track: VehicleState, run: OpenRun | None, plan: Plan, run_store: RunStore) -> Search:
    """Weigh a fix, and open or end the vehicle's automatic run if need be. The track is left as it was."""
    search, now = copy(track.search) or Search(fix, fix.timestamp, fix.timestamp), fix.timestamp
    just_arrived = search.arrival is not None and search.arrival.at == now
    standing_vehicle.note_berth(search, fix)
    if now - search.seen_at > EXPIRED_S:
        search.since, search.fix, search.seen_at = now, fix, now
    if run and search.held != run.key and not just_arrived:  # what was remembered has been lost
        search.held, search.chances, search.claim = run.key, (Chance(run.key, SURE),), SURE
    if search.since == now or just_arrived or matcher.apart_m(search.fix, fix) >= MOVED_M:
        if search.since != now and not just_arrived and now - search.seen_at < _pause_s(search, track, run):
            return search
        candidates = ranking.take_step(fix, search, plan, has_run=run is not None)
    else:
        search.seen_at = now
        if run and standing_vehicle.is_parked(search, track.progress_of(run)):
            run_store.move(run, ending_event(run, track, plan), now)
            return search
        if now - search.asked_at < ASKED_EVERY_S or not may_be_waiting(search):
            return search
        search.asked_at, candidates = now - ASKED_EVERY_S, ranking.standing(search, plan)
    if run and search.held is None:
        run_store.move(run, ending_event(run, track, plan), now)
        run = None
    _decide(ranking.rank(candidates, search, plan), search, track, run, plan, run_store)
    return search


def _pause_s(search: Search, track: VehicleState, run: OpenRun | None) -> float:
    progress = track.progress_of(run) if run else None
    cruising = (
        progress
        and progress.off_route_since is None
        and search.hypotheses
        and search.hypotheses[0].followed_m > hypotheses.OUTSKIRTS_M
    )
    return SETTLED_EVERY_S if cruising else WEIGHED_EVERY_S


def _decide(
    ranked: list[Candidate],
    search: Search,
    track: VehicleState,
    run: OpenRun | None,
    plan: Plan,
    run_store: RunStore,
) -> None:
    now, own = search.seen_at, _chances(ranked)
    search.claim = own.get(search.held, 0) if search.held else 0
    if run is None and max(own.values(), default=0) < WORTH_A_LOOK:
        search.chances = ()
        return
    if run and search.claim >= SETTLED:
        search.chances = _likeliest(own)
        return
    if now - search.asked_at < ASKED_EVERY_S or (run is None and not any(map(_is_shown, ranked[:CHANCES_KEPT]))):
        return
    standing = among_others(ranked, search, plan, run_store)
    chances = _chances(standing.candidates)
    search.asked_at, search.chances = now, _likeliest(chances)
    best = standing.candidates[0] if standing.candidates else None
    if best and run and best.instance.key == run.key and chances[run.key] >= UNTENABLE:
        return
    if best and chances[best.instance.key] >= SURE and _is_free(best, own[best.instance.key], standing):
        if run is None or run_store.move(run, ending_event(run, track, plan), now):
            _open(best, best.instance.key != ranked[0].instance.key, standing, search, plan, run_store)
            search.claim = own[best.instance.key]
    elif run and chances.get(run.key, 0) < UNTENABLE and now - search.since > hypotheses.NEWCOMER_S:
        run_store.move(run, ending_event(run, track, plan), now)


def _chances(ranked: list[Candidate]) -> dict[TripKey, float]:
    total = 1 + sum(each.weight for each in ranked)
    return {each.instance.key: each.weight / total for each in ranked}


def _likeliest(chances: dict[TripKey, float]) -> tuple[Chance, ...]:
    return tuple(Chance(key, share) for key, share in list(chances.items())[:CHANCES_KEPT] if share >= UNTENABLE)


def _is_shown(candidate: Candidate) -> bool:
    """Whether the vehicle has moved enough along the candidate's line to tell it from a parked one."""
    hypothesis = candidate.hypothesis
    return hypothesis is None or (hypothesis.followed_m >= SHOWS_DIRECTION_M and not hypothesis.astray)


def _is_free(candidate: Candidate, claim: float, standing: RankedCandidates) -> bool:
    holder = standing.holders.get(candidate.instance.key)
    if holder and not candidate.instance.trip.unscheduled and (holder.claim >= claim or holder.claim == 1):
        return False
    return _is_shown(candidate) and candidate.instance.key not in standing.over


def _open(
    candidate: Candidate,
    others_taken: bool,
    standing: RankedCandidates,
    search: Search,
    plan: Plan,
    run_store: RunStore,
) -> None:
    instance, now = candidate.instance, search.seen_at
    if holder := standing.holders.get(instance.key):
        run_store.move(holder.run, Event.REASSIGNED, now)
    why = reason(candidate, search, plan, others_taken=others_taken)
    if run_store.open(search.fix.vehicle_id, instance, Origin.AUTOMATIC, why, now):
        search.held = instance.key
