"""Takes one fix through assignment and tracking, and moves the vehicle's run accordingly."""

from msgspec import Struct, structs

from feed.plan.plan import Plan
from realtime_engine.assignment.assign import after_run, assign
from realtime_engine.assignment.hypotheses import is_leap
from realtime_engine.assignment.run_store import RunStore
from realtime_engine.assignment.state import VehicleState
from realtime_engine.pipeline import reported_trip
from realtime_engine.pipeline.whole_block import carry_on
from realtime_engine.tracking.advance import advance
from realtime_engine.tracking.fix import Fix
from realtime_engine.tracking.lifecycle import OPEN, OVER, UNCONFIRMED, Event, OpenRun, Origin, State
from realtime_engine.tracking.progress import Progress
from realtime_engine.tracking.trip_end import ending_event, is_abandoned
from realtime_engine.tracking.trip_start import SIGN_ON_S
from realtime_engine.tracking.visits import Visit

STORED_PRECISION_S = 0.001


class Followed(Struct, frozen=True):
    track: VehicleState
    run: OpenRun | None  # that the fix belongs to, in its new state, even if the fix has ended it
    visits: list[Visit]
    fresh: bool  # false for a repeated or late fix, which moves nothing


def follow(
    fix: Fix, track: VehicleState, plan: Plan, run_store: RunStore, *, auto: bool, find_trips: bool = True
) -> Followed:
    """Take a fix. The track passed in is left as it was.

    An `auto` vehicle gets the trip that its fix names or, failing that and with `find_trips`, the likeliest one.
    """
    run, previous = run_store.run_of(fix.vehicle_id), track.fix
    predates_run = run is not None and _predates(fix, run, plan)
    if (previous and fix.timestamp <= previous.timestamp) or (fix.latitude == 0 and fix.longitude == 0):
        return Followed(track, run if run and run.state not in UNCONFIRMED and not predates_run else None, [], False)
    followed = Followed(structs.replace(track, fix=fix, gaps_s=track.gaps_after(fix)), None, [], fresh=True)
    if predates_run:
        return followed
    if auto and run and reported_trip.contradicts(fix, previous, run, plan):
        if track.progress_of(run):  # the fix that names the next trip is often the one that finishes this one
            followed = _advanced(followed, fix, run, plan)
        run_store.move(run, ending_event(run, followed.track, plan), fix.timestamp)
        run = None
    if auto and run is None and fix.trip_id:
        run = reported_trip.open_reported(fix, previous, plan, run_store)
    if run and run.state in UNCONFIRMED:
        return followed
    if run:
        followed = _served(followed, fix, run, plan, run_store)
    ended = followed.run if followed.run and followed.run.state not in OPEN else None
    if ended and ended.whole_block and (run := carry_on(ended, fix, fix.timestamp, plan, run_store)):
        return _served(followed, fix, run, plan, run_store)
    if auto and find_trips and fix.trip_id not in plan.timetable.trips:
        return _searched(followed, fix, previous, plan, run_store)
    return followed


def _predates(fix: Fix, run: OpenRun, plan: Plan) -> bool:
    """Whether a fix is from before a run. A person may sign on late, so the trip's own start counts too."""
    if fix.timestamp >= run.opened_at - STORED_PRECISION_S:
        return False
    instance = plan.instance(run.key) if run.origin is Origin.PERSON else None
    return instance is None or fix.timestamp < min(run.opened_at, instance.starts_at) - SIGN_ON_S


def _searched(followed: Followed, fix: Fix, previous: Fix | None, plan: Plan, run_store: RunStore) -> Followed:
    """Let automatic assignment see the fix, unless someone else has chosen the vehicle's trip."""
    track, run = followed.track, run_store.run_of(fix.vehicle_id)
    if (run and run.origin is not Origin.AUTOMATIC) or (previous and is_leap(previous, fix)):
        return followed
    if followed.run and followed.run.state in OVER:
        track = structs.replace(track, search=after_run(followed.run, fix, track.search, plan))
    track = structs.replace(track, search=assign(fix, track, run, plan, run_store))
    followed, chosen = structs.replace(followed, track=track), run_store.run_of(fix.vehicle_id)
    if chosen == run:
        return followed
    if chosen is None or chosen.state in UNCONFIRMED:
        return structs.replace(followed, run=None)
    return _served(followed, fix, chosen, plan, run_store)


def _advanced(followed: Followed, fix: Fix, run: OpenRun, plan: Plan) -> Followed:
    progress, visits = advance(followed.track.progress, fix, run, plan.instance(run.key))
    track = structs.replace(followed.track, progress=progress)
    return structs.replace(followed, track=track, visits=followed.visits + visits)


def _served(followed: Followed, fix: Fix, run: OpenRun, plan: Plan, run_store: RunStore) -> Followed:
    """Move a run's progress on, and the run through the states that this calls for."""
    followed, instance = _advanced(followed, fix, run, plan), plan.instance(run.key)
    progress, ends_short = followed.track.progress, bool(instance and instance.ends_short)
    while progress and run.state in OPEN and (event := _event_due(run, progress, ends_short)):
        if (moved := run_store.move(run, event, fix.timestamp)) is None:
            break
        run = moved
    return structs.replace(followed, run=run)


def _event_due(run: OpenRun, progress: Progress, ends_short: bool) -> Event | None:
    if run.state is State.CONFIRMED:
        return Event.TRACKING_STARTED
    if run.state is State.NO_SIGNAL:
        return Event.TRACKING_RESTORED
    if run.state is State.TRACKING and progress.started:
        return Event.STARTED
    if progress.finished:
        return Event.SHORT_TURNED if ends_short else Event.COMPLETED
    return Event.ABANDONED if is_abandoned(progress) else None
