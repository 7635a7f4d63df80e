"""Making and undoing changes, for the API and the board alike. What the schedule forbids raises `Unprocessable`."""

from datetime import date, datetime
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from feed.alerts.checks import unknown_ids
from feed.alerts.models import Alert
from feed.api_errors import Unprocessable
from feed.changes import matching_alert, reach
from feed.changes.models import STANDING, AnyChange, Cancellation, ShortTurn, StopClosure
from feed.timetable.clock import format_date, format_time
from feed.timetable.timetable import Timetable
from feed.timetable.trips import TripInstance, TripKey
from realtime_engine.runs.models import Run
from schedule_engine import rebuilding


class Author(NamedTuple):
    """Who makes a change, and what they have riders told."""

    name: str
    publish_alert: bool = True
    cause: str = "UNKNOWN_CAUSE"
    description: str = ""


def require_known(ids: dict[str, str], timetable: Timetable) -> None:
    if faults := unknown_ids(ids, timetable):
        raise Unprocessable(faults)


def instance_named(timetable: Timetable, trip_id: str, day: date, start_time: str) -> TripInstance:
    require_known({"trip_id": trip_id}, timetable)
    trip, facts = timetable.trips[trip_id], {"trip": trip_id, "date": day, "time": start_time}
    if not timetable.runs_on(trip, day):
        raise Unprocessable({"start_date": _("Trip %(trip)s does not run on %(date)s.") % facts})
    if trip.headways and not start_time:
        raise Unprocessable({"start_time": _("Trip %(trip)s runs on a headway: say which start is meant.") % facts})
    key = TripKey(trip_id, format_date(day), start_time or format_time(trip.start_s))
    if (instance := timetable.instance(key)) is None or instance.key != key:
        raise Unprocessable({"start_time": _("Trip %(trip)s does not start at %(time)s.") % facts})
    return instance


@transaction.atomic
def cancel(
    timetable: Timetable,
    author: Author,
    start_date: date,
    *,
    trip_id: str = "",
    start_time: str = "",
    block_id: str = "",
    route_id: str = "",
) -> Cancellation:
    """With no trip, block or route, everything. Asking again gives the cancellation that stands."""
    ids = {"trip_id": trip_id, "block_id": block_id, "route_id": route_id}
    require_known(ids, timetable)
    start_time = instance_named(timetable, trip_id, start_date, start_time).key.start_time if trip_id else ""
    cancellation, is_new = Cancellation.objects.filter(STANDING).get_or_create(
        start_date=start_date, start_time=start_time, **ids, defaults={"made_by": author.name}
    )
    if is_new:
        if not reach.instances(cancellation, timetable):
            raise Unprocessable({"start_date": _("No such trip is left to run on %(date)s.") % {"date": start_date}})
        announce(cancellation, timetable, author)
    return cancellation


@transaction.atomic
def close_stop(
    timetable: Timetable,
    author: Author,
    stop_id: str,
    *,
    route_id: str = "",
    start: datetime | None = None,
    end: datetime | None = None,
) -> StopClosure:
    """From now and until it is undone, unless told otherwise. Asking again gives the closure that stands."""
    now = timezone.now()
    closure = StopClosure(stop_id=stop_id, route_id=route_id, start=start or now, end=end, made_by=author.name)
    require_known(closure.ids(), timetable)
    if route_id and not any(reach.trips(closure, timetable)):
        names = {"route": route_id, "stop": stop_id}
        raise Unprocessable({"route_id": _("Route %(route)s does not call at stop %(stop)s.") % names})
    if end and end <= closure.start:
        raise Unprocessable({"end": _("The end must come after the start.")})
    alike = StopClosure.objects.filter(STANDING, **closure.ids(), end=end)
    if same := (alike.filter(start=start) if start else alike.filter(start__lte=now)).first():
        return same
    closure.save()
    announce(closure, timetable, author)
    return closure


def announce(change: AnyChange, timetable: Timetable, author: Author) -> None:
    if author.publish_alert or matching_alert.is_needed(change, timetable):
        matching_alert.publish(change, timetable, by=author.name, cause=author.cause, note=author.description)
    rebuilding.on_commit("trip_updates")


@transaction.atomic
def undo(change: AnyChange, by: str) -> None:
    """Its alert is archived. A run that has ended stays ended."""
    now = timezone.now()
    if not type(change).objects.filter(STANDING, pk=change.pk).update(undone_by=by, undone_at=now):
        return
    if Alert.objects.filter(pk=change.alert_id or 0).update(state=Alert.State.ARCHIVED, edited_by=by, edited_at=now):
        rebuilding.on_commit("alerts")
    if isinstance(change, ShortTurn) and change.run_id is None:
        Run.objects.open().on(change.key).update(short_turn_sequence=None)
    rebuilding.on_commit("trip_updates")
