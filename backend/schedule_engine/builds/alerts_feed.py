"""The alerts feed."""

from datetime import UTC, datetime
from typing import Any

from google.transit import gtfs_realtime_pb2 as gtfs

from feed.alerts.checks import against_schedule
from feed.alerts.models import Alert, Entity, Period, Translation
from feed.timetable.clock import format_date, format_time
from feed.timetable.timetable import Timetable
from schedule_engine.encoding.descriptors import empty_feed


def alerts_feed(timetable: Timetable, now: float) -> gtfs.FeedMessage:
    """Encode the published alerts. An entity that the schedule lacks is left out whole, or it would mean too much."""
    feed = empty_feed(timetable.feed_version, now)
    for alert in Alert.objects.published().unended(datetime.fromtimestamp(now, UTC)).whole().order_by("id"):
        entities = [entity for entity in alert.entities.all() if not against_schedule(entity, timetable)]
        if entities:
            message = feed.entity.add(id=str(alert.pk)).alert
            message.informed_entity.extend(_selector(entity, timetable) for entity in entities)
            _describe(message, alert)
    return feed


def _describe(message: gtfs.Alert, alert: Alert) -> None:
    message.MergeFrom(gtfs.Alert(cause=alert.cause, effect=alert.effect, severity_level=alert.severity))
    ranges = [_time_range(period) for period in alert.periods.all()]
    for field in (message.active_period, message.communication_period, message.impact_period):
        field.extend(ranges)
    texts: list[Alert | Translation] = [alert, *alert.translations.all()]
    for text in texts:
        language = text.language or None
        message.header_text.translation.add(text=text.header, language=language)
        if text.description or text is alert:  # the reference requires a description, though it may be empty
            message.description_text.translation.add(text=text.description, language=language)
        if text.url:
            message.url.translation.add(text=text.url, language=language)


def _time_range(period: Period) -> gtfs.TimeRange:
    start, end = (int(moment.timestamp()) if moment else None for moment in (period.start, period.end))
    return gtfs.TimeRange(start=start, end=end)


def _selector(entity: Entity, timetable: Timetable) -> gtfs.EntitySelector:
    ids: dict[str, Any] = entity.ids()
    trip = timetable.trips.get(ids.pop("trip_id", ""))
    selector = gtfs.EntitySelector(**ids, route_type=entity.route_type, direction_id=entity.direction_id)
    if trip:
        selector.trip.trip_id, selector.trip.route_id = trip.id, trip.route_id
        if entity.start_date:
            selector.trip.start_date = format_date(entity.start_date)
        if entity.start_time:  # a new schedule may have moved a trip that is not on a headway
            selector.trip.start_time = entity.start_time if trip.headways else format_time(trip.start_s)
    return selector
