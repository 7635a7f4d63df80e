"""A schedule laid out around the present moment, and the fixes of buses that drive it."""

import time
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from tests.town import Town, place

FIX_EVERY_S = 5
BESIDE_LINE_M = 3  # so that no fix shares its place with a stop
LATER_S = 7200
SLOW_TRIPS_EVERY_S = 120


class Route(NamedTuple):
    """A straight line east, whose stops are named for the route and numbered from 1."""

    stops: int = 4
    spacing_m: int = 1000
    running_s: int = 120


# A stop every few seconds, so that a short wait brings an arrival, and enough of them to outlast a slow machine.
LONG = Route(stops=100, spacing_m=150, running_s=15)
ROUTES = {
    **dict.fromkeys(("signed-on", "found", "polled"), LONG),
    **dict.fromkeys(("finished", "interrupted", "slow", "mixed", "cancelled", "closed"), Route()),
}
# By trip id: its route, and how long after the present moment it leaves.
TRIPS = {
    "signed-on": ("signed-on", -180),
    "found": ("found", -180),
    "polled": ("polled", -180),
    "finished": ("finished", -900),
    "interrupted": ("interrupted", -200),
    "on-cancelled-route": ("cancelled", LATER_S),
    "past-closed-stop": ("closed", LATER_S),
    "cancelled": ("mixed", LATER_S),
    "reinstated": ("mixed", LATER_S + 600),
    "turned": ("mixed", LATER_S + 1200),
    "block-first": ("mixed", LATER_S + 1800),
    "block-second": ("mixed", LATER_S + 2400),
    "headway": ("mixed", LATER_S + 3000),
    **{f"slow-{number}": ("slow", -1800 + SLOW_TRIPS_EVERY_S * number) for number in range(30)},
}


class Journey(NamedTuple):
    """A bus that is at each of a route's stops at the given moment, and drives steadily between them."""

    route_id: str
    at_stops: list[int]

    def fix(self, moment):
        offsets_m = [index * ROUTES[self.route_id].spacing_m for index in range(len(self.at_stops))]
        east_m = float(np.interp(moment, self.at_stops, offsets_m))
        return place(east_m, _north_m(self.route_id) + BESIDE_LINE_M)._asdict() | {"timestamp": moment}

    def fixes(self, after=0, until=None):
        """Its fixes in a period, which by default is from its departure until now."""
        moments = range(self.at_stops[0], self.at_stops[-1] + 1, FIX_EVERY_S)
        return [self.fix(moment) for moment in moments if after < moment <= (until or time.time())]


class ServiceDay:
    """The agency is in a zone where it is now about noon, so no test meets midnight or the nightly tasks."""

    def __init__(self):
        self.now = int(time.time())
        hours_east = 12 - datetime.fromtimestamp(self.now, UTC).hour or 1  # never UTC, which would hide a lost zone
        self.zone = f"Etc/GMT{-hours_east:+}"

    def moment(self, in_s=0):
        return datetime.fromtimestamp(self.now + in_s, ZoneInfo(self.zone))

    def date(self, in_days=0):
        return f"{self.moment() + timedelta(in_days):%Y%m%d}"

    def clock(self, in_s):
        return f"{self.moment(in_s):%T}"

    def journey(self, trip_id, running_s=None):
        """A bus that leaves on time, and keeps to the timetable unless each stretch's running time is given."""
        route_id, leaves_in_s = TRIPS[trip_id]
        route = ROUTES[route_id]
        running_s = running_s or [route.running_s] * (route.stops - 1)
        return Journey(route_id, list(accumulate(running_s, initial=self.now + leaves_in_s)))

    def last_slow_trip(self, by):
        """The last trip of the route `slow` that leaves by that moment."""
        return max(
            (leaves, trip_id)
            for trip_id, (route_id, leaves) in TRIPS.items()
            if route_id == "slow" and self.now + leaves <= by
        )[1]

    def town(self):
        points = {
            route_id: {
                f"{route_id}-{index + 1}": (index * route.spacing_m, _north_m(route_id)) for index in range(route.stops)
            }
            for route_id, route in ROUTES.items()
        }
        town = Town({stop_id: point for stops in points.values() for stop_id, point in stops.items()}, self.zone)
        for route_id, stops in points.items():
            town.shape(route_id, *stops.values())
        for trip_id, (route_id, _) in TRIPS.items():
            clocks = (self.clock(moment - self.now) for moment in self.journey(trip_id).at_stops)
            calls = ", ".join(f"{stop_id} {clock}" for stop_id, clock in zip(points[route_id], clocks, strict=True))
            block_id = "block-1" if trip_id.startswith("block") else ""
            town.trip(trip_id, calls, route_id, shape_id=route_id, block_id=block_id, trip_headsign="Estación")
        first_s = TRIPS["headway"][1]
        period = {"start_time": self.clock(first_s), "end_time": self.clock(first_s + 1800)}
        town.add("frequencies", trip_id="headway", headway_secs=600, exact_times=1, **period)
        # Databús does not read this file, so only the stored original can give it back.
        return town.add("attributions", organization_name="Town Transit", is_operator=1)


def _north_m(route_id):
    return 2000 * list(ROUTES).index(route_id)
