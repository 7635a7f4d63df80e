"""What goes into each realtime feed."""

from google.transit.gtfs_realtime_pb2 import FeedMessage

from feed.alerts.message import alerts as encode_alerts
from feed.alerts.models import Alert
from feed.changes import in_force
from feed.changes.rules import apply_changes
from feed.changes.rules.cancelled_trip import without_cancelled_trips
from feed.timetable.timetable import Timetable
from schedule_engine.builds import live_fleet
from schedule_engine.encoding.trip_updates import trip_updates as encode_trip_updates
from schedule_engine.encoding.vehicle_positions import vehicle_positions as encode_vehicle_positions


def vehicle_positions(timetable: Timetable, now: int) -> FeedMessage:
    sightings = without_cancelled_trips(live_fleet.sightings(timetable, now), in_force.cancelled_trips(timetable, now))
    return encode_vehicle_positions(sightings, timetable.feed_version, now)


def trip_updates(timetable: Timetable, now: int) -> FeedMessage:
    predictions = apply_changes(
        live_fleet.predictions(timetable, now), in_force.changes(timetable, now), timetable, now
    )
    return encode_trip_updates(predictions, timetable.feed_version, now)


def alerts(timetable: Timetable, now: int) -> FeedMessage:
    return encode_alerts(Alert.objects.published().whole().order_by("id"), timetable, now)
