"""A person putting a vehicle on a trip."""

from datetime import date

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q

from feed.api_errors import Unprocessable
from feed.timetable.clock import format_date, format_time
from feed.timetable.timetable import Timetable
from feed.timetable.trips import TripInstance
from realtime_engine import redis_client
from realtime_engine.fleet import tracks
from realtime_engine.runs import transitions
from realtime_engine.runs.models import Run
from realtime_engine.tracking.lifecycle import Event, OpenRun, Origin
from realtime_engine.tracking.track import Track
from realtime_engine.tracking.trip_end import ending_event


def find_instance(
    timetable: Timetable, trip_id: str, day: date | None, start_s: int | None, now: float
) -> TripInstance:
    """The instance that a person means, who may have left out its date and its time."""
    if (trip := timetable.trips.get(trip_id)) is None:
        raise Unprocessable({"trip_id": f"The active schedule has no trackable trip {trip_id}."})
    if (nearest := timetable.nearest_instance(trip, now, day)) is None:
        field, when = ("start_date", format_date(day)) if day else ("trip_id", "today")
        raise Unprocessable({field: f"Trip {trip_id} has no service {'on ' if day else ''}{when}."})
    if start_s is None:
        return nearest
    key = nearest.key._replace(start_time=format_time(start_s))
    instance = timetable.instance(key)
    if instance is None or instance.key != key:
        raise Unprocessable({"start_time": f"Trip {trip_id} does not start at {key.start_time}."})
    return instance


def sign_on(
    timetable: Timetable,
    vehicle_id: str,
    instance: TripInstance,
    now: float,
    *,
    by: User,
    operator: User | None = None,
    confirmed: bool = False,
    reassign: bool = False,
    whole_block: bool = False,
) -> OpenRun:
    """Open a run. It displaces runs that Databús chose, and with `reassign` those that people chose too.

    With `whole_block`, each later trip of the block opens as the one before it ends.
    """
    if whole_block and not instance.trip.block_id:
        raise Unprocessable({"whole_block": f"Trip {instance.trip.id} belongs to no block."})
    rivals = Q(vehicle=vehicle_id) | Q(**instance.key._asdict()) | (Q(operator=operator) if operator else Q())
    events, name = transitions.CONFIRM if confirmed else transitions.INITIALIZE, by.get_username()
    with transaction.atomic():
        for rival in Run.objects.open().filter(rivals):
            event = _ending(rival.for_core(), timetable)
            finishing = event is Event.COMPLETED and rival.key != instance.key
            if not (reassign or finishing or rival.origin != Origin.PERSON):
                raise Unprocessable(_conflict(rival, vehicle_id, instance))
            transitions.apply(rival.id, event, now, actor=name, carry_on=False)
        run = transitions.create(
            vehicle_id,
            instance,
            Origin.PERSON,
            events,
            now,
            reason=f"Chosen by {name}.",
            operator=operator,
            actor=name,
            whole_block=whole_block,
        )
        if run is None:
            raise Unprocessable({"vehicle_id": "Another run has just taken this vehicle, operator or trip."})
    return run


def _ending(run: OpenRun, timetable: Timetable) -> Event:
    track = None
    with redis_client.if_reachable() as redis:
        track = tracks.load(redis, [run.vehicle_id]).get(run.vehicle_id)
    return ending_event(run, track or Track(), timetable)


def _conflict(rival: Run, vehicle_id: str, instance: TripInstance) -> dict[str, str]:
    if rival.vehicle_id == vehicle_id:
        return {"vehicle_id": f"Vehicle {vehicle_id} is already on run {rival.id}, trip {rival.trip_id}."}
    if rival.key == instance.key:
        return {"trip_id": f"Vehicle {rival.vehicle_id} already has this trip, on run {rival.id}."}
    return {"operator_id": f"The operator is already on run {rival.id}."}
