"""Opens and ends runs by the trip that a vehicle names in its own fixes."""

from feed.plan.instance import TripInstance
from feed.plan.plan import Plan
from feed.timetable.trips import TripKey
from realtime_engine.assignment.run_store import RunStore
from realtime_engine.tracking.fix import Fix
from realtime_engine.tracking.lifecycle import Event, OpenRun, Origin
from realtime_engine.tracking.matcher import spots_on
from realtime_engine.tracking.trip_end import PAST_END_S
from realtime_engine.tracking.trip_start import SIGN_ON_S, is_at_first_stop

RETRIED_EVERY_S = 30


def label(fix: Fix | None) -> TripKey:
    """The trip as a fix names it. Any part may be blank."""
    return TripKey(fix.trip_id, fix.start_date, fix.start_time) if fix and fix.trip_id else TripKey("", "", "")


def contradicts(fix: Fix, previous: Fix | None, run: OpenRun, plan: Plan) -> bool:
    """Whether a fix takes the vehicle off its run. A person's run always stands."""
    if run.origin is Origin.PERSON or not fix.trip_id:
        return run.origin is Origin.REPORTED
    if run.origin is Origin.REPORTED and label(fix) == label(previous):
        return False  # even if a new schedule has since renamed the run's trip
    if fix.trip_id != run.key.trip_id:
        return run.origin is Origin.REPORTED or fix.trip_id in plan.timetable.trips
    if label(fix) == label(previous) or not (fix.start_date or fix.start_time):
        return False
    named = plan.instance(label(fix), fix.timestamp)
    if named is None:
        return False
    return named.key != run.key if fix.start_time else named.key.start_date != run.key.start_date


def open_reported(fix: Fix, previous: Fix | None, plan: Plan, run_store: RunStore) -> OpenRun | None:
    """Open the run that a fix names, for a vehicle that has none."""
    instance = plan.instance(label(fix), fix.timestamp)
    if instance is None or instance.cancelled:
        return None
    lingers = label(fix) == label(previous)
    if lingers and previous and not (_is_retried(fix, previous, instance) and _could_resume(fix, instance)):
        return None
    if run_store.over_among([instance.key]):
        return None
    holder = run_store.holders_of([instance.key]).get(instance.key)
    if holder and instance.trip.unscheduled and not fix.start_time:
        return None  # two buses signed on in one second; the next fix gives this one a start time of its own
    if holder and (holder.origin is Origin.PERSON or (lingers and holder.origin is Origin.REPORTED)):
        return None
    if holder:
        run_store.move(holder, Event.REASSIGNED, fix.timestamp)
    return run_store.open(fix.vehicle_id, instance, Origin.REPORTED, "The vehicle reported this trip.", fix.timestamp)


def _is_retried(fix: Fix, previous: Fix, instance: TripInstance) -> bool:
    """Whether to try an id that opened nothing again. That is done only now and then, since each try costs a query."""
    return instance.trip.unscheduled or fix.timestamp // RETRIED_EVERY_S != previous.timestamp // RETRIED_EVERY_S


def _could_resume(fix: Fix, instance: TripInstance) -> bool:
    """Whether an id that has not changed still means service, as after a long silence or on a headway's next lap."""
    if not instance.departs_at - SIGN_ON_S <= fix.timestamp <= instance.ends_at + PAST_END_S:
        return False
    pattern = instance.trip.pattern
    if instance.trip.headways and not pattern.is_loop:
        return is_at_first_stop(fix, instance)
    return bool(spots_on(pattern, fix))
