"""A grid of winding two-way routes, and where each of its buses is at any moment."""

import math
import random
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from feed.gtfs.archive import write_archive
from feed.timetable.clock import DAY_S, format_time
from feed.timetable.geometry import METRES_PER_DEGREE

ROUTES = 200
STOPS = 40
POINTS_PER_STOP = 10
STOP_SPACING_M = 300
ROUTE_SPACING_M = 120
STOP_TO_STOP_S = 60
DWELL_S = 12
LAYOVER_S = 120
TURN_S = (STOPS - 1) * STOP_TO_STOP_S + LAYOVER_S
GPS_NOISE_M = 5
MOST_LATE_S = 90


class Whereabouts(NamedTuple):
    trip_id: str
    latitude: float
    longitude: float


class City:
    """A generated network on the equator, where a degree is as long both ways. Buses are numbered from 0."""

    def __init__(self, buses: int, starts_at: float, lasts_s: float, blocks: bool) -> None:
        self.buses, self._blocks = buses, blocks
        self._first_turn_at = int(starts_at) - 2 * TURN_S
        self._turns = math.ceil(lasts_s / TURN_S) + 5
        self._per_route = math.ceil(buses / ROUTES)
        self._chance = random.Random(0)
        self._late_s = [self._chance.uniform(0, MOST_LATE_S) for _ in range(buses)]

    def locate(self, bus: int, now: float) -> Whereabouts:
        turn, into_s = divmod(now - self._late_s[bus] - self._begins_at(bus), TURN_S)
        passed, since_s = divmod(max(into_s - LAYOVER_S, 0), STOP_TO_STOP_S)
        stops = passed + min(since_s / (STOP_TO_STOP_S - DWELL_S), 1)
        latitude, longitude = _place(bus % ROUTES, STOPS - 1 - stops if turn % 2 else stops)
        north, east = (self._chance.gauss(0, GPS_NOISE_M / METRES_PER_DEGREE) for _ in range(2))
        return Whereabouts(f"{bus}-{turn:.0f}", latitude + north, longitude + east)

    def write_zip(self, path: Path) -> None:
        write_archive(path, ((f"{name}.txt", columns.split(), rows) for name, columns, rows in self._tables()))

    def _begins_at(self, bus: int) -> int:
        """When the layover before a bus's first trip begins. A route's buses are spread over the round trip."""
        return self._first_turn_at + bus // ROUTES * 2 * TURN_S // self._per_route - bus % ROUTES

    def _tables(self) -> Iterator[tuple[str, str, Iterable[Iterable[object]]]]:
        midnight = (self._first_turn_at - ROUTES) // DAY_S * DAY_S
        routes, trips = range(ROUTES), [(bus, turn) for bus in range(self.buses) for turn in range(self._turns)]
        yield "agency", "agency_name agency_url agency_timezone", [("Grid", "https://example.org", "UTC")]
        day = f"{datetime.fromtimestamp(midnight, UTC):%Y%m%d}"
        yield "calendar_dates", "service_id date exception_type", [("day", day, 1)]
        yield "routes", "route_id route_short_name route_type", ((route, route, 3) for route in routes)
        stops = (
            (f"{route}-{n}", f"Line {route}, stop {n}", *_place(route, n)) for route in routes for n in range(STOPS)
        )
        yield "stops", "stop_id stop_name stop_lat stop_lon", stops
        yield "shapes", "shape_id shape_pt_sequence shape_pt_lat shape_pt_lon", _shape_points()
        yield "trips", "trip_id route_id service_id direction_id shape_id block_id", (self._trip(*t) for t in trips)
        calls = (call for trip in trips for call in self._calls(*trip, midnight))
        yield "stop_times", "trip_id stop_sequence stop_id arrival_time departure_time", calls

    def _trip(self, bus: int, turn: int) -> tuple[object, ...]:
        route, direction = bus % ROUTES, turn % 2
        return f"{bus}-{turn}", route, "day", direction, f"{route}-{direction}", bus if self._blocks else ""

    def _calls(self, bus: int, turn: int, midnight: int) -> Iterator[tuple[object, ...]]:
        departs_s = self._begins_at(bus) + turn * TURN_S + LAYOVER_S - midnight
        for sequence, stop in enumerate(range(STOPS)[:: -1 if turn % 2 else 1]):
            clock = format_time(departs_s + sequence * STOP_TO_STOP_S)
            yield f"{bus}-{turn}", sequence, f"{bus % ROUTES}-{stop}", clock, clock


def _shape_points() -> Iterator[tuple[object, ...]]:
    for route in range(ROUTES):
        points = [_place(route, point / POINTS_PER_STOP) for point in range((STOPS - 1) * POINTS_PER_STOP + 1)]
        for direction, path in enumerate((points, points[::-1])):
            yield from ((f"{route}-{direction}", sequence, *point) for sequence, point in enumerate(path))


def _place(route: int, stops: float) -> tuple[float, float]:
    """The position that many stops along a route. Even routes run east and odd ones north, so that they cross."""
    along_m, across_m = stops * STOP_SPACING_M, route // 2 * ROUTE_SPACING_M + 80 * math.sin(stops + route)
    north_m, east_m = (along_m, across_m) if route % 2 else (across_m, along_m)
    return round(north_m / METRES_PER_DEGREE, 6), round(10 + east_m / METRES_PER_DEGREE, 6)
