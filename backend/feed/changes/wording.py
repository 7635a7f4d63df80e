"""A change in a sentence, in the active language: for the board, and for the header of its alert."""

from django.utils.formats import date_format
from django.utils.translation import gettext as _

from feed.changes.models import AnyChange, Cancellation, ShortTurn, StopClosure
from feed.timetable import names
from feed.timetable.clock import format_date
from feed.timetable.timetable import Timetable
from feed.timetable.trips import TripKey


def headline(change: AnyChange, timetable: Timetable) -> str:
    if isinstance(change, StopClosure):
        names = {"stop": _stop(change.stop_id, timetable), "route": _route(change.route_id, timetable)}
        return (_("Route %(route)s does not stop at %(stop)s") if change.route_id else _("%(stop)s is closed")) % names
    if isinstance(change, ShortTurn):
        names = {"trip": _trip(change, timetable), "stop": _stop(change.stop_id, timetable)}
        return _("%(trip)s goes no farther than %(stop)s") % names
    names = {"day": date_format(change.start_date, "MONTH_DAY_FORMAT"), "route": _route(change.route_id, timetable)}
    if change.trip_id:
        return _("%(trip)s is cancelled on %(day)s") % (names | {"trip": _trip(change, timetable)})
    if change.block_id:
        return _("Some trips are cancelled on %(day)s") % names
    return (_("Route %(route)s is cancelled on %(day)s") if change.route_id else _("No service on %(day)s")) % names


def advice(change: AnyChange) -> str:
    if isinstance(change, StopClosure):
        return _("Please use another stop.")
    if isinstance(change, ShortTurn):
        return _("For the stops after it, please take another trip.")
    if change.trip_id or change.block_id:
        return _("Please take another trip.")
    return _("Please find another way to travel.")


def _stop(stop_id: str, timetable: Timetable) -> str:
    return stop.name or stop.id if (stop := timetable.stops.get(stop_id)) else stop_id


def _route(route_id: str, timetable: Timetable) -> str:
    return route.name if (route := timetable.routes.get(route_id)) else route_id


def _trip(change: Cancellation | ShortTurn, timetable: Timetable) -> str:
    instance = timetable.instance(TripKey(change.trip_id, format_date(change.start_date), change.start_time))
    if instance is None:
        return change.trip_id
    return _("The %(time)s trip of route %(route)s to %(destination)s") % {
        "time": names.clock(instance.departs_at, timetable),
        "route": _route(instance.trip.route_id, timetable),
        "destination": instance.trip.destination,
    }
