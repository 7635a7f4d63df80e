"""What can be wrong with an alert. The admin, the API and the feed all ask here."""

import time
from collections.abc import Iterable

from django.utils.translation import gettext as _

from feed.alerts.models import Alert, Entity
from feed.api_errors import in_words
from feed.plan.errors import RefusedError, require_known
from feed.plan.plan import Plan
from feed.timetable.timetable import Timetable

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


def against_schedule(entity: Entity, timetable: Timetable) -> Faults:
    """What the active schedule lacks of the things that an entity names."""
    if entity.lost_digest:
        return {"trip_id": _("The active schedule has nothing like what was trip %(trip_id)s.") % entity.ids()}
    try:
        require_known(timetable, **entity.ids())
        if (trip := timetable.trips.get(entity.trip_id)) and entity.route_id not in ("", trip.route_id):
            return {"trip_id": _("Trip %(trip_id)s is not on route %(route_id)s.") % entity.ids()}
        if trip and entity.start_date:
            Plan(timetable).resolve(trip.id, entity.start_date, entity.start_time if trip.headways else "", time.time())
    except RefusedError as refusal:
        return in_words(refusal)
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
