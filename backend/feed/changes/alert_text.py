"""Writes the alert that says to riders what a change says to their apps."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import NamedTuple

from django.conf import settings
from django.utils import translation
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from feed.alerts.models import LONGEST_HEADER, Alert, Entity, Period, Translation, agency_language
from feed.plan.instance import TripInstance
from feed.plan.plan import Plan
from feed.timetable import names
from feed.timetable.clock import parse_date
from feed.timetable.timetable import Timetable


class Author(NamedTuple):
    """Who makes a change, and what they have riders told."""

    name: str
    publish_alert: bool = True
    cause: str = "UNKNOWN_CAUSE"
    description: str = ""


class AlertScope(NamedTuple):
    entities: list[Entity]
    start: float
    end: float | None
    advice: str  # untranslated. The author's description takes its place
    effect: str = "NO_SERVICE"
    severity: str = "WARNING"


def write_alert(scope: AlertScope, headline: Callable[[], str], author: Author) -> Alert:
    """Publish an alert in each language of the pages, the agency's first."""
    texts, own = [], agency_language()[:2].lower()
    for language in sorted(dict(settings.LANGUAGES), key=lambda code: code != own):
        with translation.override(language):
            header, description = Truncator(headline()).chars(LONGEST_HEADER), author.description or _(scope.advice)
        texts.append({"language": language, "header": header, "description": description})
    alert = Alert(**texts[0], cause=author.cause, effect=scope.effect, severity=scope.severity)
    start, end = (datetime.fromtimestamp(moment, UTC) if moment else None for moment in (scope.start, scope.end))
    others = [Translation(**each) for each in texts[1:]]
    alert.store(author.name, translations=others, periods=[Period(start=start, end=end)], entities=scope.entities)
    return alert


def trip_entity(instance: TripInstance, stop_id: str = "") -> Entity:
    trip_id, start_date, start_time = instance.key
    return Entity(trip_id=trip_id, start_date=parse_date(start_date), start_time=start_time, stop_id=stop_id)


def stop_name(stop_id: str, plan: Plan) -> str:
    return stop.name or stop.id if (stop := plan.timetable.stops.get(stop_id)) else stop_id


def route_name(route_id: str, plan: Plan) -> str:
    return route.name if (route := plan.timetable.routes.get(route_id)) else route_id


def describe_trip(instance: TripInstance, timetable: Timetable) -> str:
    return _("The %(time)s trip of route %(route)s to %(destination)s") % {
        "time": names.clock(instance.departs_at, timetable),
        "route": timetable.routes[instance.trip.route_id].name,
        "destination": instance.trip.destination,
    }
