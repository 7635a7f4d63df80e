"""What the map draws. Each body is made once, however many are watching."""

import gzip
import hashlib
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import msgspec
import numpy as np
from google.transit.gtfs_realtime_pb2 import TripUpdate, VehiclePosition

from feed.pages import published
from feed.pages.colors import colors_of
from feed.pages.latest import latest
from feed.pages.published import FeedBuild
from feed.pages.stops import directory_of
from feed.plan.instance import TripInstance
from feed.plan.plan import Plan
from feed.publishing.views import GZIP_LEVEL
from feed.timetable.network import Pattern, Shape
from feed.timetable.timetable import Timetable

DECIMALS = 5  # about a metre

Point = tuple[float, float]


class Body(NamedTuple):
    compressed: bytes
    digest: str

    @classmethod
    def of(cls, content: object) -> "Body":
        compressed = gzip.compress(msgspec.json.encode(content), GZIP_LEVEL, mtime=0)
        return cls(compressed, hashlib.sha256(compressed).hexdigest()[:32])


class BusMarker(msgspec.Struct, omit_defaults=True):
    id: str
    label: str
    place: Point
    route_id: str
    bearing: int | None = None
    occupancy: str | None = None
    headsign: str | None = None
    next_stop: str | None = None
    delay_s: int | None = None


@latest
def network(timetable: Timetable) -> Body:
    directory = directory_of(timetable)
    courses: dict[str, dict[Shape | Pattern, None]] = defaultdict(dict)
    for trip in timetable.trips.values():
        courses[trip.route_id][trip.pattern.shape or trip.pattern] = None
    routes = [
        {"id": route.id, "name": route.name, **colors_of(route)._asdict(), "lines": _lines(courses[route.id])}
        for route in directory.routes
    ]
    stops = [{"id": stop.id, "name": stop.name, "place": stop.place} for stop in directory.served]
    return Body.of({"routes": routes, "stops": stops})


def _lines(courses: Iterable[Shape | Pattern]) -> list[list[Point]]:
    """A route's lines, with each stretch given once, since its variants mostly overlap."""
    lines: list[list[Point]] = []
    drawn: set[tuple[Point, Point]] = set()
    for course in courses:
        places = course.coordinates if isinstance(course, Shape) else np.array([stop.place for stop in course.stops])
        for start, end in pairwise(map(tuple, places.round(DECIMALS).tolist())):
            if start != end and (start, end) not in drawn and (end, start) not in drawn:
                drawn.add((start, end))
                if not lines or lines[-1][-1] != start:
                    lines.append([start])
                lines[-1].append(end)
    return lines


@latest
def buses(plan: Plan, positions: FeedBuild | None, updates: FeedBuild | None) -> Body:
    """The buses on the map. A feed that is too old to trust is given as None."""
    by_trip = published.updates(updates) if updates else {}
    found = []
    for key, position in published.positions(positions).items() if positions else ():
        where = position.position
        place = round(where.latitude, DECIMALS), round(where.longitude, DECIMALS)
        bus = BusMarker(
            position.vehicle.id, position.vehicle.label or position.vehicle.id, place, position.trip.route_id
        )
        if where.HasField("bearing"):
            bus.bearing = round(where.bearing)
        if position.HasField("occupancy_status"):
            bus.occupancy = VehiclePosition.OccupancyStatus.Name(position.occupancy_status)
        if not isinstance(key, str) and (instance := plan.instance(key)):
            stop, update = plan.timetable.stops.get(position.stop_id), by_trip.get(key.trip_id, {}).get(key)
            bus.headsign, bus.next_stop = instance.trip.destination, stop.name if stop else None
            bus.delay_s = _delay_s(instance, update, position.current_stop_sequence) if update else None
        found.append(bus)
    return Body.of({"network": network(plan.timetable).digest, "buses": found})


def _delay_s(instance: TripInstance, update: TripUpdate, from_sequence: int) -> int | None:
    """The delay at the next stop that has a prediction."""
    timing, stops = instance.trip.timing, update.stop_time_update
    if instance.trip.unscheduled:
        return None
    for place in range(published.place_of(update, from_sequence), len(stops)):
        stop = stops[place]
        if stop.departure.time and (at := bisect_left(timing.sequences, stop.stop_sequence)) < len(timing.sequences):
            return round(float(stop.departure.time) - instance.starts_at - timing.departures_s.item(at))
    return None
