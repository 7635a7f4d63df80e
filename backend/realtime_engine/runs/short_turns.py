"""Ties short turns to runs: where a trip can still turn, and the stop at which an ended run left its trip."""

from django.utils.translation import gettext_noop

from feed.changes import commands
from feed.changes.alert_text import Author
from feed.changes.in_force import current_plan
from feed.changes.models import ShortTurn
from feed.plan.errors import RefusedError
from feed.plan.instance import TripInstance
from realtime_engine.fleet import tracks
from realtime_engine.runs.models import Arrival, Run
from realtime_engine.tracking.lifecycle import OpenRun, Origin
from realtime_engine.tracking.placement import carried_over
from realtime_engine.tracking.progress import Progress, StopStatus


def turning_points(instance: TripInstance) -> range:
    """The indexes of the stops at which the trip can still be told to turn."""
    run = Run.objects.open().on(instance.key).first()
    if run is None and (instance.trip.unscheduled or ShortTurn.standing_on(instance.key).exclude(run_id=None)):
        return range(0)
    progress = _progress(run.for_core(), instance) if run else None
    return range(max(progress.stop_index if progress else 0, 1), len(instance.trip.pattern.stops) - 1)


def turn_at(author: Author, instance: TripInstance, stop_id: str, stop_sequence: int | None = None) -> ShortTurn:
    """Order a trip to turn at its next call at a stop. It need not have a vehicle yet."""
    if instance.trip.unscheduled and not Run.objects.open().on(instance.key).exists():
        message = gettext_noop("This trip has no fixed starts, so only a run on it can be turned.")
        raise RefusedError({"start_time": message})
    stops, sequences = instance.trip.pattern.stops, instance.trip.timing.sequences
    for index in turning_points(instance):
        if stops[index].id == stop_id and stop_sequence in (None, sequences[index]):
            return commands.turn_short(author, instance, index)
    message = gettext_noop("A trip can only turn at a stop that is ahead of it, and before its last.")
    raise RefusedError({"stop_id": message})


def record_end(run: OpenRun, ended_by: Author | None) -> None:
    """End the trip at the last stop that a run served. With no author, the run has come to the turn it was ordered."""
    instance = plan.instance(run.key) if ended_by and (plan := current_plan()) else None
    if ended_by and instance and (index := _last_served(run, instance)) < instance.last_index:
        commands.turn_short(ended_by, instance, index, run.id)
    else:
        ShortTurn.standing_on(run.key).filter(run_id=None).update(run_id=run.id)


def resume(run: OpenRun, by: str) -> None:
    """Undo the early end of a trip that a person has given a new run, which will finish it."""
    for turn in ShortTurn.standing_on(run.key).exclude(run_id=None) if run.origin is Origin.PERSON else ():
        commands.undo(turn, by)


def _last_served(run: OpenRun, instance: TripInstance) -> int:
    if progress := _progress(run, instance):
        return max(progress.stop_index - (progress.status is not StopStatus.STOPPED_AT), 0)
    arrival = Arrival.objects.filter(run=run.id).order_by("stop_sequence").last()
    return (instance.trip.index_of(arrival.stop_id, arrival.stop_sequence) if arrival else None) or 0


def _progress(run: OpenRun, instance: TripInstance) -> Progress | None:
    progress = tracks.latest(run.vehicle_id).progress_of(run)
    return carried_over(progress, instance) if progress else None
