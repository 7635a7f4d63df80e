"""Trips that a vehicle names in its own fixes."""

from feed.timetable.clock import parse_date, parse_time
from feed.timetable.timetable import Timetable
from feed.timetable.trips import TripInstance, TripKey
from realtime_engine.assignment.run_store import RunStore
from realtime_engine.tracking.fix import Fix
from realtime_engine.tracking.lifecycle import Event, OpenRun, Origin
from realtime_engine.tracking.matcher import spots_on
from realtime_engine.tracking.trip_end import PAST_END_S
from realtime_engine.tracking.trip_start import is_at_first_stop

SIGN_ON_S = 1800.0  # how long before its departure a lingering id may open a trip
RETRIED_EVERY_S = 30


def label(fix: Fix | None) -> TripKey | None:
    return TripKey(fix.trip_id, fix.start_date, fix.start_time) if fix and fix.trip_id else None


def named_instance(fix: Fix, timetable: Timetable) -> TripInstance | None:
    """The instance that a fix names. A date or time that cannot be read counts as not given."""
    if (trip := timetable.trips.get(fix.trip_id)) is None:
        return None
    try:
        day = parse_date(fix.start_date) if fix.start_date else None
        start_s = parse_time(fix.start_time) if fix.start_time and trip.headways else None
    except ValueError:
        day = start_s = None
    nearest = timetable.nearest_instance(trip, fix.timestamp, day)
    if nearest is None or start_s is None:
        return nearest
    return timetable.instance(nearest.key._replace(start_time=fix.start_time))


def contradicts(fix: Fix, previous: Fix | None, run: OpenRun, timetable: Timetable) -> bool:
    """Whether a fix takes the vehicle off its run. A person's run always stands."""
    if run.origin is Origin.PERSON or not fix.trip_id:
        return run.origin is Origin.REPORTED
    if fix.trip_id != run.key.trip_id:
        return run.origin is Origin.REPORTED or fix.trip_id in timetable.trips
    if label(fix) == label(previous) or not (fix.start_date or fix.start_time):
        return False
    named = named_instance(fix, timetable)
    if named is None:
        return False
    return named.key != run.key if fix.start_time else named.key.start_date != run.key.start_date


def open_reported(fix: Fix, previous: Fix | None, timetable: Timetable, run_store: RunStore) -> OpenRun | None:
    """Open the run that a fix names, for a vehicle that has none."""
    instance = named_instance(fix, timetable)
    if instance is None:
        return None
    lingers = label(fix) == label(previous)
    if lingers and previous and not (_is_retried(fix, previous, instance) and _could_resume(fix, instance)):
        return None
    if run_store.is_over(instance.key):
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
    """An id that opened nothing is tried again now and then, since each try costs the run_store a look-up."""
    return instance.trip.unscheduled or fix.timestamp // RETRIED_EVERY_S != previous.timestamp // RETRIED_EVERY_S


def _could_resume(fix: Fix, instance: TripInstance) -> bool:
    """Whether an id that has not changed still means service, as after a long silence or on a headway's next lap."""
    if not instance.departs_at - SIGN_ON_S <= fix.timestamp <= instance.ends_at + PAST_END_S:
        return False
    pattern = instance.trip.pattern
    if instance.trip.headways and not pattern.is_loop:
        return is_at_first_stop(fix, instance)
    return bool(spots_on(pattern, fix))
