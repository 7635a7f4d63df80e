"""Lists the routes and stops that have service, and finds a stop by its name."""

from functools import cached_property

from feed.pages.latest import latest
from feed.timetable.names import folded, naturally
from feed.timetable.network import Route, Stop
from feed.timetable.timetable import Timetable


def in_order(routes: set[Route]) -> list[Route]:
    return sorted(routes, key=lambda route: (naturally(route.name), route.id))


def _words(text: str) -> str:
    return "".join(each if each.isalnum() else " " for each in folded(text))


class Directory:
    """The routes and stops that have service. A station stands for all its platforms."""

    def __init__(self, timetable: Timetable) -> None:
        self.timetable = timetable

    def routes_at(self, stop: Stop) -> list[Route]:
        route_ids = {call.trip.route_id for call in self.timetable.calls_at(stop.id)}
        return in_order({self.timetable.routes[route_id] for route_id in route_ids})

    def destinations_from(self, stop: Stop) -> list[str]:
        return sorted({call.trip.destination for call in self.timetable.calls_at(stop.id) if call.boards})

    @cached_property
    def routes(self) -> list[Route]:
        return in_order({self.timetable.routes[route_id] for route_id in self.timetable.trips_by_route})

    @cached_property
    def served(self) -> list[Stop]:
        """The stops that have service, by name, with each station in the place of its platforms."""
        stops = (self.timetable.stops[stop_id] for stop_id in self.timetable.served)
        outermost = (stop for stop in stops if stop.parent_id == stop.id or stop.parent_id not in self.timetable.served)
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
