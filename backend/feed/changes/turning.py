"""Ending a trip before its last stop: at a named stop ahead, or here and now."""

import time

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from feed.api_errors import Unprocessable
from feed.changes import making
from feed.changes.making import Author
from feed.changes.models import STANDING, ShortTurn
from feed.changes.rules.cut_short import index_of
from feed.timetable.clock import parse_date
from feed.timetable.timetable import Timetable
from feed.timetable.trips import TripInstance
from realtime_engine import redis_client
from realtime_engine.fleet import tracks
from realtime_engine.runs import transitions
from realtime_engine.runs.models import Run
from realtime_engine.tracking.lifecycle import Event
from realtime_engine.tracking.placement import carried_over
from realtime_engine.tracking.progress import Progress, StopStatus


def turning_points(instance: TripInstance) -> range:
    """The indexes of the stops at which the trip can still be told to turn."""
    run = Run.objects.open().on(instance.key).first()
    if run is None and instance.trip.unscheduled:
        return range(0)
    progress = _progress(run, instance) if run else None
    return range(max(progress.stop_index if progress else 0, 1), len(instance.trip.pattern.stops) - 1)


@transaction.atomic
def plan(
    timetable: Timetable, author: Author, instance: TripInstance, stop_id: str, stop_sequence: int | None = None
) -> ShortTurn:
    """Have the trip turn at its next call at a stop, in place of any earlier plan. It need not have a vehicle yet."""
    if instance.trip.unscheduled and not Run.objects.open().on(instance.key).exists():
        raise Unprocessable({"start_time": _("This trip has no fixed starts, so only a run on it can be turned.")})
    stops, sequences = instance.trip.pattern.stops, instance.trip.timing.sequences
    visits = (index for index in turning_points(instance) if stops[index].id == stop_id)
    if (index := next((each for each in visits if stop_sequence in (None, sequences[each])), None)) is None:
        raise Unprocessable({"stop_id": _("A trip can only turn at a stop that is ahead of it, and before its last.")})
    for earlier in _plans(instance):
        making.undo(earlier, author.name)
    turn = ShortTurn.objects.create(**_fields(instance, index), made_by=author.name)
    Run.objects.open().on(instance.key).update(short_turn_sequence=sequences[index])
    making.announce(turn, timetable, author)
    return turn


@transaction.atomic
def end_now(timetable: Timetable, author: Author, run_id: int, event: Event) -> None:
    """Interrupt a run, or turn it short, where it is."""
    if not transitions.apply(run_id, event, time.time(), actor=author.name):
        raise Unprocessable({"event": _("Only a run that is under way can be interrupted or turned.")})
    record_ended(Run.objects.get(id=run_id), timetable, author)


@transaction.atomic
def record_ended(run: Run, timetable: Timetable, author: Author) -> None:
    """Note the last stop that a run served before it was ended early."""
    if (instance := timetable.instance(run.key)) is None:
        return
    if ShortTurn.objects.filter(run=Run.objects.select_for_update().get(id=run.id)).exists():
        return
    progress, planned = _progress(run, instance), _plans(instance).first()
    index = _last_served(run, progress, instance)
    reached = progress.stop_index if progress and progress.finished else index
    if planned and (cut := planned.for_core(timetable)) and reached >= cut.last_index:
        _plans(instance).filter(pk=planned.pk).update(run=run)
        return
    turn = ShortTurn.objects.create(**_fields(instance, index), run=run, made_by=author.name)
    if index < len(instance.trip.pattern.stops) - 1:
        making.announce(turn, timetable, author)


def _last_served(run: Run, progress: Progress | None, instance: TripInstance) -> int:
    if progress:
        return max(progress.stop_index - (progress.status is not StopStatus.STOPPED_AT), 0)
    arrival = run.arrivals.order_by("stop_sequence").last()
    return (index_of(instance.trip, arrival.stop_id, arrival.stop_sequence) if arrival else None) or 0


def _progress(run: Run, instance: TripInstance) -> Progress | None:
    track = None
    with redis_client.if_reachable() as redis:
        track = tracks.load(redis, [run.vehicle_id]).get(run.vehicle_id)
    progress = track.progress_of(run.for_core()) if track else None
    return carried_over(progress, instance) if progress else None


def _plans(instance: TripInstance) -> QuerySet[ShortTurn]:
    trip_id, start_date, start_time = instance.key
    plans = ShortTurn.objects.filter(STANDING, trip_id=trip_id, start_date=parse_date(start_date), run=None)
    # A new schedule may have moved the start of a trip that is not on a headway.
    return plans.filter(start_time=start_time) if instance.trip.headways else plans


def _fields(instance: TripInstance, index: int) -> dict[str, object]:
    return instance.key._asdict() | {
        "start_date": parse_date(instance.key.start_date),
        "stop_id": instance.trip.pattern.stops[index].id,
        "stop_sequence": instance.trip.timing.sequences[index],
    }
