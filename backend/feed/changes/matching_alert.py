"""The alert that says to riders what a change says to their apps."""

from datetime import UTC, datetime

from django.conf import settings
from django.utils import translation
from django.utils.text import Truncator

from feed.alerts import writing
from feed.alerts.language import agency_language
from feed.alerts.models import LONGEST_HEADER, Alert, Entity, Period, Translation
from feed.changes import reach, wording
from feed.changes.models import AnyChange, Cancellation, ShortTurn, StopClosure
from feed.changes.rules.horizon import LINGER_S
from feed.timetable.clock import parse_date
from feed.timetable.timetable import Timetable
from feed.timetable.trips import TripInstance


def is_needed(change: AnyChange, timetable: Timetable) -> bool:
    """TripUpdates cannot cancel a trip that keeps no timetable, nor skip its stops, so only an alert can tell."""
    return any(trip.unscheduled for trip in reach.trips(change, timetable))


def publish(change: AnyChange, timetable: Timetable, *, by: str, cause: str = "UNKNOWN_CAUSE", note: str = "") -> None:
    """Written in each language of the pages, the agency's first. A note takes the place of the usual advice."""
    if isinstance(change, StopClosure):
        entities, period = [Entity(**change.ids())], Period(start=change.start, end=change.end)
    elif instances := reach.instances(change, timetable):
        entities, period = _entities(change, instances, timetable), _period(change, instances)
    else:
        return
    own = agency_language()[:2].lower()
    codes = sorted((code for code, _ in settings.LANGUAGES), key=lambda code: code != own)
    first, *others = (_text(change, timetable, code, note) for code in codes)
    severe = isinstance(change, Cancellation) and not (change.trip_id or change.block_id)
    effect = "REDUCED_SERVICE" if isinstance(change, ShortTurn) and not entities[0].stop_id else "NO_SERVICE"
    alert = Alert(**first, cause=cause, effect=effect, severity="SEVERE" if severe else "WARNING")
    change.alert = writing.store(alert, [Translation(**each) for each in others], [period], entities, by=by)
    change.save(update_fields=["alert"])


def _text(change: AnyChange, timetable: Timetable, language: str, note: str) -> dict[str, str]:
    with translation.override(language):
        header = Truncator(wording.headline(change, timetable)).chars(LONGEST_HEADER)
        return {"language": language, "header": header, "description": note or wording.advice(change)}


def _entities(change: Cancellation | ShortTurn, instances: list[TripInstance], timetable: Timetable) -> list[Entity]:
    if isinstance(change, ShortTurn) and (cut := change.for_core(timetable)):
        # A selector cannot tell two calls at one stop apart, so a stop that the trip has also served is not named.
        stop_ids = [stop.id for stop in cut.instance.trip.pattern.stops]
        missed = [stop_id for stop_id in dict.fromkeys(stop_ids) if stop_ids.index(stop_id) > cut.last_index]
        return [_trip(cut.instance, stop_id) for stop_id in missed or [""]]
    if isinstance(change, ShortTurn) or change.trip_id or change.block_id:
        return [_trip(instance) for instance in instances]
    if change.everything and all(timetable.agencies):
        return [Entity(agency_id=agency_id) for agency_id in timetable.agencies]
    return [Entity(route_id=route_id) for route_id in sorted({instance.trip.route_id for instance in instances})]


def _trip(instance: TripInstance, stop_id: str = "") -> Entity:
    trip_id, start_date, start_time = instance.key
    return Entity(trip_id=trip_id, start_date=parse_date(start_date), start_time=start_time, stop_id=stop_id)


def _period(change: Cancellation | ShortTurn, instances: list[TripInstance]) -> Period:
    """Dated trips can be announced at once. A route or an agency must not be closed before its first trip."""
    start, end = change.made_at.timestamp(), max(instance.ends_at for instance in instances)
    if isinstance(change, ShortTurn) or change.trip_id or change.block_id:
        end = max(start, end) + LINGER_S
    else:
        start = min(max(start, min(instance.starts_at for instance in instances)), end - 1)
    return Period(start=datetime.fromtimestamp(start, UTC), end=datetime.fromtimestamp(end, UTC))
