"""A trip that is cancelled: alone, or with its block, its route or all of its service day."""

import math
from collections.abc import Iterable, Iterator
from datetime import date

from msgspec import Struct
from msgspec.structs import replace

from feed.changes.rules.horizon import LINGER_S, ByKey
from feed.timetable.clock import format_date
from feed.timetable.timetable import Timetable
from feed.timetable.trips import TripInstance, TripKey
from schedule_engine.prediction.values import Sighting, TripPrediction


class Cancelled(Struct, frozen=True):
    """With no trip, block or route, it is everything."""

    day: date
    made_at: float
    trip_id: str = ""
    start_time: str = ""
    block_id: str = ""
    route_id: str = ""


class CancelledTrips:
    """Cancelling a block, a route or everything spares the trips that were already over."""

    def __init__(self, cancellations: Iterable[Cancelled]) -> None:
        self._keys: set[TripKey] = set()
        self._since: dict[tuple[str, str, str], float] = {}  # by date, block and route
        self._days: set[date] = set()
        for each in cancellations:
            if each.trip_id:
                self._keys.add(TripKey(each.trip_id, format_date(each.day), each.start_time))
            else:
                group = format_date(each.day), each.block_id, each.route_id
                self._since[group] = min(each.made_at, self._since.get(group, math.inf))
                self._days.add(each.day)
        self._trip_days = {key[:2] for key in self._keys}

    def __bool__(self) -> bool:
        return bool(self._keys or self._since)

    def covers(self, instance: TripInstance) -> bool:
        key, trip = instance.key, instance.trip
        # A new schedule may have moved the start of a trip that is not on a headway.
        if key in self._keys if trip.headways else key[:2] in self._trip_days:
            return True
        groups = (key.start_date, "", ""), (key.start_date, trip.block_id, ""), (key.start_date, "", trip.route_id)
        return any(group in self._since and self._since[group] <= instance.ends_at for group in groups)

    def instances(self, timetable: Timetable) -> Iterator[TripInstance]:
        """One may come twice."""
        yield from filter(None, map(timetable.instance, sorted(self._keys)))
        for day in sorted(self._days):
            groups = [group[1:] for group in self._since if group[0] == format_date(day)]
            blocks, routes = {block_id for block_id, _ in groups if block_id}, {route_id for _, route_id in groups}
            everything = ("", "") in groups
            for trip in timetable.trips.values():
                if (everything or trip.block_id in blocks or trip.route_id in routes) and timetable.runs_on(trip, day):
                    yield from filter(self.covers, (timetable.instance_on(trip, day, s) for s in trip.starts_s()))


def cancel_trips(predictions: ByKey, cancelled: CancelledTrips, timetable: Timetable, now: float) -> ByKey:
    if not cancelled:
        return {}
    instances = [each for each in cancelled.instances(timetable) if each.ends_at + LINGER_S >= now]
    instances += [each.instance for each in predictions.values() if cancelled.covers(each.instance)]
    return {instance.key: TripPrediction(instance, canceled=True) for instance in instances}


def without_cancelled_trips(sightings: list[Sighting], cancelled: CancelledTrips) -> list[Sighting]:
    """A vehicle still on a cancelled trip names none, so that the feeds agree and an undo loses no run."""
    if not cancelled:
        return sightings
    return [
        replace(each, instance=None) if each.instance and cancelled.covers(each.instance) else each
        for each in sightings
    ]
