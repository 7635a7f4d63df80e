"""What the tests of alerts, service changes and the board share."""

import time

import pytest
from django.contrib.auth.models import User
from google.transit.gtfs_realtime_pb2 import TripDescriptor, TripUpdate

from feed.changes.in_force import current_plan
from feed.publishing import files
from tests.live import Agency


@pytest.fixture
def desk(agency, client):
    """The dispatcher's browser."""
    client.force_login(User.objects.get(username="dispatcher"))
    return client


def post(agency, path, **body):
    return agency.dispatcher.post(f"/api/{path}/", body, "json")


def instance_of(trip_id):
    return current_plan().resolve(trip_id, None, now=time.time())


def key_of(trip_id):
    return instance_of(trip_id).key._asdict()


def built(name):
    """A feed as its task publishes it. The last build is deleted first, which spares the wait for a new second."""
    files.path_of(files.realtime(name)).unlink(missing_ok=True)
    return Agency.build(name)


def alerts():
    return [entity.alert for entity in built("alerts").entity]


def summary(update):
    """Either "canceled", or its stops, with the skipped ones in lower case."""
    if update.trip.schedule_relationship == TripDescriptor.CANCELED:
        return "canceled"
    return "".join(
        stop.stop_id.lower() if stop.schedule_relationship == TripUpdate.StopTimeUpdate.SKIPPED else stop.stop_id
        for stop in update.stop_time_update
    )


def updates():
    """The summaries of the agency's trips on their present service day."""
    day, found = key_of("out")["start_date"], (entity.trip_update for entity in built("trip_updates").entity)
    return {update.trip.trip_id: summary(update) for update in found if update.trip.start_date == day}


def drop_stop(agency, stop_id):
    for name in ("stops.txt", "stop_times.txt"):
        agency.town.tables[name] = [row for row in agency.town.tables[name] if row["stop_id"] != stop_id]
    agency.import_schedule()
