"""Matches the trips and blocks of one schedule version to those of the next, which may have renamed them."""

from collections.abc import Iterable
from datetime import date
from functools import cached_property
from hashlib import blake2b

from feed.timetable.clock import format_time, parse_date
from feed.timetable.timetable import Timetable, grouped
from feed.timetable.trips import Trip, TripKey

RETIMED_S = 1800  # a trip that keeps its id may have been moved by this much


class Handover:
    """Says what a trip or a block of the old schedule is called in the new one, on a service day or on any."""

    def __init__(self, old: Timetable, new: Timetable) -> None:
        self.old, self.new = old, new
        self._before, self._after = TripFinder(old), TripFinder(new)

    def trip(self, key: TripKey, lost_digest: str = "") -> tuple[TripKey, str]:
        """Give the new key and a blank digest or, for a trip with no successor, the old key and the trip's digest.

        A stored digest stops the id being taken for another trip, and finds the trip again in a later schedule.
        """
        day = parse_date(key.start_date) if key.start_date else None
        if lost_digest:
            twins = self._after.with_digest(lost_digest, day)
            found = twins[0] if len(twins) == 1 else next((each for each in twins if each.id == key.trip_id), None)
        elif trip := self._before.named(key.trip_id, day):
            found = self._successor(trip, day)
            lost_digest = "" if found else digest_of(trip)
        else:
            return key, ""
        if found is None:
            return key, lost_digest
        start_time = format_time(found.start_s) if key.start_time and not found.headways else key.start_time
        return TripKey(found.id, key.start_date, start_time), ""

    def block(self, block_id: str, day: date) -> str:
        """The new block that has just the old one's trips, or blank if there is none."""
        trips = self._before.running(self.old.blocks.get(block_id, ()), day)
        successors = {self._successor(trip, day) for trip in trips}
        named = next((trip.block_id for trip in successors if trip), block_id)
        return named if not trips or successors == set(self._after.running(self.new.blocks.get(named, ()), day)) else ""

    def _successor(self, trip: Trip, day: date | None) -> Trip | None:
        namesake = self._after.named(trip.id, day)
        if namesake and _calls(namesake) == _calls(trip):
            return namesake
        if renamed := self._renamed(digest_of(trip), day):
            return renamed
        if namesake is None or namesake.route_id != trip.route_id or self._renamed(digest_of(namesake), day):
            return None
        if trip.headways and namesake.headways:
            return namesake
        # It is the same trip, edited, unless another of the route now leaves that stop nearer to its old time.
        others = self._after.running(self.new.trips_by_route[trip.route_id], day)
        alongside = (each for each in others if each.pattern.stops[0].id == namesake.pattern.stops[0].id)
        least_s = min(RETIMED_S, *(_moved_s(trip, each) for each in alongside))
        return namesake if _moved_s(trip, namesake) <= least_s else None

    def _renamed(self, digest: str, day: date | None) -> Trip | None:
        """The one new trip with this digest that has taken the place of one old trip."""
        old, new = ({trip.id: trip for trip in side.with_digest(digest, day)} for side in (self._before, self._after))
        gone, come = old.keys() - new.keys(), new.keys() - old.keys()
        return new[come.pop()] if len(gone) == len(come) == 1 else None


class TripFinder:
    """Finds a timetable's trips that run on a service day or, with no day, on any."""

    def __init__(self, timetable: Timetable) -> None:
        self._timetable = timetable

    def running(self, trips: Iterable[Trip], day: date | None) -> list[Trip]:
        return [trip for trip in trips if day is None or self._timetable.runs_on(trip, day)]

    def named(self, trip_id: str, day: date | None) -> Trip | None:
        return next(iter(self.running(self._timetable.trips_named(trip_id), day)), None)

    def with_digest(self, digest: str, day: date | None) -> list[Trip]:
        return self.running(self._by_digest.get(digest, ()), day)

    @cached_property
    def _by_digest(self) -> dict[str, list[Trip]]:
        return grouped(self._timetable.trips.values(), digest_of)


def digest_of(trip: Trip) -> str:
    """A digest of a trip's route, stops and times, which is the same in every schedule version."""
    return blake2b(repr(trip.route_id).encode() + _calls(trip), digest_size=16).hexdigest()


def _calls(trip: Trip) -> bytes:
    named = "\0".join([str(trip.starts_s()), *(stop.id for stop in trip.pattern.stops)])
    return named.encode() + trip.timing.given_arrivals_s.tobytes() + trip.timing.given_departures_s.tobytes()


def _moved_s(trip: Trip, other: Trip) -> float:
    waits_s = other.timing.given_departures_s.item(0) - trip.timing.given_departures_s.item(0)
    return abs(other.start_s - trip.start_s + float(waits_s))
