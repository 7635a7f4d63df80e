"""A timetable as bytes, which load in a fraction of the time that its rows would."""

from collections.abc import Iterable
from typing import TypeVar
from zoneinfo import ZoneInfo

import numpy as np
from msgspec import Struct, msgpack

from feed.timetable.calendar import Service
from feed.timetable.network import Pattern, Route, Shape, Stop
from feed.timetable.timetable import Timetable
from feed.timetable.trips import Headway, Timing, Trip

# Raise this whenever what is packed, or how a timetable is built, changes. Stored timetables are then built again.
FORMAT = 3

Item = TypeVar("Item")


class _Timing(Struct, array_like=True, gc=False):
    pattern: int
    sequences: int
    arrivals_s: bytes
    departures_s: bytes
    no_pickup: tuple[int, ...]


class _Trip(Struct, array_like=True, gc=False):
    id: str
    labels: int
    timing: int
    start_s: int
    block_id: str
    headways: tuple[Headway, ...]


class Packed(Struct):
    """What many trips share is kept once, and referred to by its place in a list."""

    zone: str
    agencies: dict[str, str]
    stops: dict[str, Stop]
    routes: dict[str, Route]
    services: dict[str, Service]
    shapes: dict[str, bytes]
    patterns: list[tuple[list[int], str | None]]
    sequences: list[tuple[int, ...]]
    timings: list[_Timing]
    labels: list[tuple[str, str, str, int | None, str]]
    trips: list[_Trip]

    def timetable(self, feed_version: str) -> Timetable:
        stops = list(self.stops.values())
        shapes = {name: Shape(name, np.frombuffer(points).reshape(-1, 2)) for name, points in self.shapes.items()}
        patterns = [
            Pattern(tuple(stops[at] for at in calls), shapes[shape_id] if shape_id else None)
            for calls, shape_id in self.patterns
        ]
        timings = [
            Timing(
                patterns[each.pattern],
                self.sequences[each.sequences],
                np.frombuffer(each.arrivals_s),
                np.frombuffer(each.departures_s),
                each.no_pickup,
            )
            for each in self.timings
        ]
        trips = {each.id: self._trip(each, timings[each.timing]) for each in self.trips}
        zone = ZoneInfo(self.zone)
        return Timetable(zone, self.stops, self.routes, self.services, trips, self.agencies, feed_version)

    def _trip(self, trip: _Trip, timing: Timing) -> Trip:
        route_id, service_id, headsign, direction_id, shape_id = self.labels[trip.labels]
        details = headsign, direction_id, trip.block_id, shape_id, trip.headways
        return Trip(trip.id, route_id, service_id, timing, trip.start_s, *details)


def unpack(content: bytes) -> Packed:
    return msgpack.decode(content, type=Packed)


def pack(timetable: Timetable) -> bytes:
    trips = timetable.trips.values()
    stops = _numbered(timetable.stops)
    labels = _numbered(map(_labels, trips))
    timings = _numbered(trip.timing for trip in trips)
    patterns = _numbered(timing.pattern for timing in timings)
    sequences = _numbered(timing.sequences for timing in timings)
    shapes = _numbered(pattern.shape for pattern in patterns)
    packed = Packed(
        timetable.zone.key,
        timetable.agencies,
        timetable.stops,
        timetable.routes,
        timetable.services,
        {shape.id: shape.coordinates.tobytes() for shape in shapes if shape},
        [([stops[stop.id] for stop in each.stops], each.shape.id if each.shape else None) for each in patterns],
        list(sequences),
        [
            _Timing(
                patterns[each.pattern],
                sequences[each.sequences],
                each.given_arrivals_s.tobytes(),
                each.given_departures_s.tobytes(),
                each.no_pickup,
            )
            for each in timings
        ],
        list(labels),
        [
            _Trip(trip.id, labels[_labels(trip)], timings[trip.timing], trip.start_s, trip.block_id, trip.headways)
            for trip in trips
        ],
    )
    return msgpack.encode(packed)


def _labels(trip: Trip) -> tuple[str, str, str, int | None, str]:
    return trip.route_id, trip.service_id, trip.headsign, trip.direction_id, trip.shape_id


def _numbered(items: Iterable[Item]) -> dict[Item, int]:
    return {item: number for number, item in enumerate(dict.fromkeys(items))}
