"""The realtime feeds as the pages read them: from the published files, each parsed once."""

from bisect import bisect_left
from collections import defaultdict
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from google.transit.gtfs_realtime_pb2 import Alert, FeedMessage, TripDescriptor, TripUpdate, VehiclePosition

from feed.pages.latest import latest
from feed.publishing import files
from feed.timetable.trips import TripKey

# Positions and predictions from an older feed are not shown as live.
TRUSTED_S = 90


class FeedBuild(NamedTuple):
    """One build of a feed."""

    path: Path
    built_at: float | None

    def is_fresh(self, now: float) -> bool:
        return self.built_at is not None and now - self.built_at <= TRUSTED_S

    def read(self) -> FeedMessage:
        message = FeedMessage()
        message.ParseFromString(self.path.read_bytes() if self.built_at else b"")
        return message


def latest_build(feed: str) -> FeedBuild:
    name = files.realtime(feed)
    return FeedBuild(files.path_of(name), files.modified_at(name))


def key_of(trip: TripDescriptor) -> TripKey:
    return TripKey(trip.trip_id, trip.start_date, trip.start_time)


@latest
def positions(build: FeedBuild) -> dict[TripKey | str, VehiclePosition]:
    """The vehicles by trip instance, or by their own id where they name none."""
    vehicles = (entity.vehicle for entity in build.read().entity)
    return {key_of(each.trip) if each.HasField("trip") else each.vehicle.id: each for each in vehicles}


@latest
def updates(build: FeedBuild) -> dict[str, dict[TripKey, TripUpdate]]:
    """The updates by trip id. Their stops are left as protobuf holds them, since a page reads very few."""
    by_trip: dict[str, dict[TripKey, TripUpdate]] = defaultdict(dict)
    for entity in build.read().entity:
        key = key_of(entity.trip_update.trip)
        by_trip[key.trip_id][key] = entity.trip_update
    return dict(by_trip)


@latest
def alerts(build: FeedBuild) -> dict[str, Alert]:
    return {entity.id: entity.alert for entity in build.read().entity}


def place_of(update: TripUpdate, sequence: int) -> int:
    """Where a stop is in an update, or else the first one after it."""
    return bisect_left(update.stop_time_update, sequence, key=attrgetter("stop_sequence"))
