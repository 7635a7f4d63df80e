"""Which published alerts a rider sees, and in which words."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from django.utils.translation import get_language
from google.transit.gtfs_realtime_pb2 import Alert, EntitySelector, TimeRange, TranslatedString

from feed.pages import published
from feed.pages.stops import in_order
from feed.timetable.network import Route, Stop
from feed.timetable.timetable import Timetable
from feed.timetable.trips import StopCall, TripKey

LAST_MOMENT = 2**36  # in the year 4147: a later end is as good as none, and may not fit a datetime


class Notice(NamedTuple):
    id: str
    header: str
    description: str
    url: str
    effect: str
    severity: str
    until: datetime | None
    routes: list[Route]
    stops: list[Stop]


def all_alerts() -> dict[str, Alert]:
    return published.alerts(published.latest_build("alerts"))


def alerts_at(stop: Stop, calls: list[StopCall], timetable: Timetable) -> dict[str, Alert]:
    """The alerts that name the stop, or something that calls there."""
    by_trip = {call.trip.id: [call] for call in calls}
    kinds = {(call.trip.route_id, call.trip.direction_id, call.stop.id): call for call in calls}.values()

    def concerns(selector: EntitySelector) -> bool:
        candidates = by_trip.get(selector.trip.trip_id, ()) if selector.trip.trip_id else kinds
        return selector == only_the_stop or any(_selects(selector, call, timetable) for call in candidates)

    only_the_stop = EntitySelector(stop_id=stop.id)
    return {name: alert for name, alert in all_alerts().items() if any(map(concerns, alert.informed_entity))}


def closing(
    alerts: Iterable[Alert], call: StopCall, key: TripKey, at: float, timetable: Timetable
) -> EntitySelector | None:
    """The selector by which a NO_SERVICE alert takes a departure away, if one does."""
    selector: EntitySelector
    for alert in alerts:
        if alert.effect == Alert.NO_SERVICE and _period_at(alert.impact_period or alert.active_period, at) is not None:
            for selector in alert.informed_entity:
                named = selector.trip
                same_start = named.start_date in ("", key.start_date) and named.start_time in ("", key.start_time)
                if same_start and _selects(selector, call, timetable):
                    return selector
    return None


def notices(alerts: dict[str, Alert], timetable: Timetable, now: float) -> list[Notice]:
    """The alerts that are to be shown now, the gravest first."""
    gravest_first = sorted(alerts.items(), key=lambda each: -each[1].severity_level)
    return [
        _notice(name, alert, timetable, now)
        for name, alert in gravest_first
        if _period_at(alert.communication_period or alert.active_period, now) is not None
    ]


def _notice(name: str, alert: Alert, timetable: Timetable, now: float) -> Notice:
    selectors, url = alert.informed_entity, _in_language(alert.url)
    trips = filter(None, (timetable.trips.get(each.trip.trip_id) for each in selectors))
    route_ids = {each.route_id for each in selectors} | {trip.route_id for trip in trips}
    stop_ids = dict.fromkeys(each.stop_id for each in selectors)
    period = _period_at(alert.impact_period or alert.active_period, now)
    return Notice(
        name,
        _in_language(alert.header_text),
        _in_language(alert.description_text),
        url if url.lower().startswith(("https://", "http://")) else "",
        Alert.Effect.Name(alert.effect),
        Alert.SeverityLevel.Name(alert.severity_level),
        datetime.fromtimestamp(period.end, timetable.zone) if period and 0 < period.end < LAST_MOMENT else None,
        in_order({timetable.routes[route_id] for route_id in route_ids & timetable.routes.keys()}),
        [timetable.stops[stop_id] for stop_id in stop_ids if stop_id in timetable.stops],
    )


def _selects(selector: EntitySelector, call: StopCall, timetable: Timetable) -> bool:
    trip, route = call.trip, timetable.routes[call.trip.route_id]
    return (
        selector.stop_id in ("", call.stop.id, call.stop.parent_id)
        and selector.route_id in ("", trip.route_id)
        and selector.trip.trip_id in ("", trip.id)
        and selector.agency_id in ("", route.agency_id)
        and (not selector.HasField("route_type") or selector.route_type == route.route_type)
        and (not selector.HasField("direction_id") or selector.direction_id == trip.direction_id)
    )


def _period_at(periods: list[TimeRange], moment: float) -> TimeRange | None:
    """The period that holds a moment, if any does. No period at all means always."""
    return next((each for each in periods or [TimeRange()] if each.start <= moment < (each.end or LAST_MOMENT)), None)


def _in_language(text: TranslatedString) -> str:
    """The reader's language, or else the untagged text, or else the first."""
    by_language = {each.language.lower().partition("-")[0]: each.text for each in reversed(text.translation)}
    first = text.translation[0].text if text.translation else ""
    return str(by_language.get(get_language()) or by_language.get("") or first)
