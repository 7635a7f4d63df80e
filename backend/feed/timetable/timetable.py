"""One schedule version as it was printed. What runs on a given day is a question for the plan."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from operator import attrgetter
from typing import TypeVar
from zoneinfo import ZoneInfo

from feed.timetable.calendar import Service
from feed.timetable.clock import DAY_S
from feed.timetable.network import Pattern, Route, Stop
from feed.timetable.trips import StopCall, Trip

Key = TypeVar("Key")


@dataclass(eq=False)
class Timetable:
    zone: ZoneInfo
    stops: dict[str, Stop]
    routes: dict[str, Route]
    services: dict[str, Service]
    trips: dict[str, Trip]  # those that can be tracked
    agencies: dict[str, str]  # names by id
    feed_version: str = ""

    def date_at(self, moment: float) -> date:
        return datetime.fromtimestamp(moment, self.zone).date()

    def runs_on(self, trip: Trip, day: date) -> bool:
        return self.services[trip.service_id].runs_on(day)

    def days_between(self, start: float, end: float) -> list[date]:
        """The service days that may have a trip in a period. An hour's margin allows for clock changes."""
        first = self.date_at(start - max(self._latest_end_s + 3600 - DAY_S, 0))
        return [first + timedelta(days) for days in range((self.date_at(end + 3600) - first).days + 1)]

    def earliest_day(self, now: float) -> date:
        """The oldest service day that can still matter. A long-distance trip may be under way on its third day."""
        return self.date_at(now) - timedelta(3)

    def trips_named(self, trip_id: str) -> list[Trip]:
        """The trip with this id, or nothing."""
        return [self.trips[trip_id]] if trip_id in self.trips else []

    def calls_at(self, stop_id: str) -> Iterator[StopCall]:
        """Every trip's calls at a stop, or at any platform of a station."""
        return (StopCall(trip, at) for pattern, at in self.served.get(stop_id, ()) for trip in self.patterns[pattern])

    @cached_property
    def blocks(self) -> dict[str, list[Trip]]:
        """Each block's trips, of every service, by start."""
        by_start = sorted(self.trips.values(), key=attrgetter("start_s"))
        return grouped((trip for trip in by_start if trip.block_id), attrgetter("block_id"))

    @cached_property
    def trips_by_route(self) -> dict[str, list[Trip]]:
        return grouped(self.trips.values(), attrgetter("route_id"))

    @cached_property
    def patterns(self) -> dict[Pattern, list[Trip]]:
        return grouped(self.trips.values(), attrgetter("pattern"))

    @cached_property
    def served(self) -> dict[str, list[tuple[Pattern, int]]]:
        """For each stop or station that has service, the patterns that call there and at which index."""
        served = defaultdict(list)
        for pattern in self.patterns:
            for at, stop in enumerate(pattern.stops):
                for stop_id in {stop.id, stop.parent_id} & self.stops.keys():
                    served[stop_id].append((pattern, at))
        return dict(served)

    @cached_property
    def longest_trip_s(self) -> float:
        return max((float(trip.timing.given_arrivals_s[-1]) for trip in self.trips.values()), default=0)

    @cached_property
    def _latest_end_s(self) -> float:
        ends_s = (max(trip.starts_s()) + trip.timing.given_arrivals_s[-1] for trip in self.trips.values())
        return float(max(ends_s, default=0))


def grouped(trips: Iterable[Trip], key: Callable[[Trip], Key]) -> dict[Key, list[Trip]]:
    groups = defaultdict(list)
    for trip in trips:
        groups[key(trip)].append(trip)
    return dict(groups)
