"""What can be wrong with an alert. The admin, the API and the feed all ask here."""

from collections.abc import Container, Iterable

from django.utils.translation import gettext as _

from feed.alerts.models import Alert, Entity
from feed.timetable.clock import format_date
from feed.timetable.timetable import Timetable
from feed.timetable.trips import TripKey

Faults = dict[str, str]  # by field


def incomplete(entity: Entity) -> Faults:
    if not entity.ids() and entity.route_type is None:
        return {"route_id": _("Name a route, a stop, a trip or an agency.")}
    if entity.direction_id is not None and not entity.route_id:
        return {"direction_id": _("A direction needs a route.")}
    if (entity.start_date or entity.start_time) and not entity.trip_id:
        return {"trip_id": _("A date or a start time needs a trip.")}
    if entity.start_time and not entity.start_date:
        return {"start_date": _("A start time needs a date.")}
    return {}


def unknown_ids(ids: dict[str, str], timetable: Timetable) -> Faults:
    kinds: dict[str, tuple[Container[str], str]] = {
        "agency_id": (timetable.agencies, _("The active schedule has no agency %(id)s.")),
        "route_id": (timetable.routes, _("The active schedule has no route %(id)s.")),
        "stop_id": (timetable.stops, _("The active schedule has no stop %(id)s.")),
        "trip_id": (timetable.trips, _("The active schedule has no trip %(id)s.")),
        "block_id": (timetable.blocks, _("The active schedule has no block %(id)s.")),
    }
    named = ((field, gtfs_id, *kinds[field]) for field, gtfs_id in ids.items() if gtfs_id)
    return {field: message % {"id": gtfs_id} for field, gtfs_id, known, message in named if gtfs_id not in known}


def against_schedule(entity: Entity, timetable: Timetable) -> Faults:
    if (faults := unknown_ids(entity.ids(), timetable)) or not entity.trip_id:
        return faults
    trip, day = timetable.trips[entity.trip_id], entity.start_date
    facts = {"trip": trip.id, "route": entity.route_id, "date": day, "time": entity.start_time}
    if entity.route_id not in ("", trip.route_id):
        return {"trip_id": _("Trip %(trip)s is not on route %(route)s.") % facts}
    if day and not timetable.runs_on(trip, day):
        return {"start_date": _("Trip %(trip)s does not run on %(date)s.") % facts}
    if day and entity.start_time and not timetable.instance(TripKey(trip.id, format_date(day), entity.start_time)):
        return {"start_time": _("Trip %(trip)s does not start at %(time)s.") % facts}
    return {}


def problems(alert: Alert, timetable: Timetable) -> list[str]:
    """Why parts of a stored alert are left out of the feed."""
    faults = (against_schedule(entity, timetable) for entity in alert.entities.all())
    return list(dict.fromkeys(message for each in faults for message in each.values()))


def with_problems(timetable: Timetable) -> list[tuple[Alert, list[str]]]:
    alerts = Alert.objects.published().prefetch_related("entities")
    return [(alert, found) for alert in alerts if (found := problems(alert, timetable))]


def language_fault(language: str, translated_into: list[str]) -> str:
    if translated_into and not language:
        return _("An alert with translations must say which language its own text is in.")
    if len({each.lower() for each in (language, *translated_into)}) <= len(translated_into):
        return _("Each language may be given once.")
    return ""


def closed_outright(effect: str, entities: Iterable[Entity]) -> list[Entity]:
    """The entities that make trip planners drop a whole route or agency."""
    return [entity for entity in entities if effect == "NO_SERVICE" and not (entity.stop_id or entity.trip_id)]
