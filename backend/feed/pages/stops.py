"""What calls at each stop, and finding a stop by its name."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from feed.pages.latest import latest
from feed.timetable.names import folded, naturally
from feed.timetable.network import Pattern, Route, Stop
from feed.timetable.timetable import Timetable
from feed.timetable.trips import Trip


class StopCall(NamedTuple):
    trip: Trip
    at: int  # an index into the trip's stops

    @property
    def stop(self) -> Stop:
        return self.trip.pattern.stops[self.at]

    @property
    def boards(self) -> bool:
        return self.at < len(self.trip.pattern.stops) - 1 and self.at not in self.trip.timing.no_pickup


def in_order(routes: set[Route]) -> list[Route]:
    return sorted(routes, key=lambda route: (naturally(route.name), route.id))


def _words(text: str) -> str:
    return "".join(each if each.isalnum() else " " for each in folded(text))


class Directory:
    """A station stands for all its platforms."""

    def __init__(self, timetable: Timetable) -> None:
        self.timetable = timetable
        self.trips: dict[Pattern, list[Trip]] = defaultdict(list)
        for trip in timetable.trips.values():
            self.trips[trip.pattern].append(trip)
        self._visits: dict[str, list[tuple[Pattern, int]]] = defaultdict(list)
        for pattern in self.trips:
            for at, stop in enumerate(pattern.stops):
                for stop_id in {stop.id, stop.parent_id} & timetable.stops.keys():
                    self._visits[stop_id].append((pattern, at))

    def calls_at(self, stop: Stop) -> Iterator[StopCall]:
        return (StopCall(trip, at) for pattern, at in self._visits.get(stop.id, ()) for trip in self.trips[pattern])

    def routes_at(self, stop: Stop) -> list[Route]:
        route_ids = {call.trip.route_id for call in self.calls_at(stop)}
        return in_order({self.timetable.routes[route_id] for route_id in route_ids})

    def destinations_from(self, stop: Stop) -> list[str]:
        return sorted({call.trip.destination for call in self.calls_at(stop) if call.boards})

    @cached_property
    def routes(self) -> list[Route]:
        return in_order({self.timetable.routes[trip.route_id] for trip in self.timetable.trips.values()})

    @cached_property
    def served(self) -> list[Stop]:
        """By name, with each station in the place of its platforms."""
        stops = (self.timetable.stops[stop_id] for stop_id in self._visits)
        outermost = (stop for stop in stops if stop.parent_id == stop.id or stop.parent_id not in self._visits)
        return sorted(outermost, key=lambda stop: (_words(stop.name), stop.id))

    def search(self, query: str) -> list[Stop]:
        """The stops whose name or code holds every word, whatever the case and the accents. An exact one leads."""
        words = _words(query).split()
        found = [(name, code, stop) for name, code, stop in self._names if all(w in name or w in code for w in words)]
        if phrase := " ".join(words):
            found.sort(key=lambda each: (phrase not in each[:2], not each[0].startswith(phrase)))
        return [stop for _, _, stop in found]

    @cached_property
    def _names(self) -> list[tuple[str, str, Stop]]:
        return [(" ".join(_words(stop.name).split()), _words(stop.code), stop) for stop in self.served]


directory_of = latest(Directory)
