"""Matches the trips and blocks of one schedule version to those of the next, which may have renamed them."""

from collections import Counter, defaultdict
from datetime import date
from functools import cache
from hashlib import blake2b
from typing import NamedTuple

from feed.timetable.clock import format_time, parse_date
from feed.timetable.timetable import Timetable
from feed.timetable.trips import Timing, TripKey

RETIMED_S = 1800  # a trip that keeps its id and its route is still itself if it runs within this long of its old time


class Likeness(NamedTuple):
    """A trip or a block, apart from its id."""

    digest: str  # of its route, stops and times
    route_id: str
    start_s: float
    end_s: float

    def resembles(self, other: "Likeness") -> bool:
        apart_s = max(self.start_s - other.end_s, other.start_s - self.end_s)
        return self.route_id == other.route_id and apart_s <= RETIMED_S


class Successors:
    """Pairs one service day's old trips, or its old blocks, with the new ones."""

    def __init__(self, old: dict[str, Likeness], new: dict[str, Likeness]) -> None:
        kept = {name for name in old if old[name] == new.get(name)}
        gone, come = _by_digest(old, kept), _by_digest(new, kept)
        renamed = {gone[digest]: come[digest] for digest in gone.keys() & come.keys()}
        edited = {name for name in old.keys() & new.keys() - set(renamed.values()) if old[name].resembles(new[name])}
        self._old, self._new, self._names = old, _by_digest(new, set()), {name: name for name in edited} | renamed

    def of(self, name: str, lost_digest: str) -> tuple[str, str]:
        """The new id, with a blank digest. What has no successor keeps its id, with the digest that it had.

        That digest stops the id being taken for another trip, and finds the trip in a later schedule or a rollback.
        """
        if lost_digest:
            return (self._new[lost_digest], "") if lost_digest in self._new else (name, lost_digest)
        if name in self._old and name not in self._names:
            return name, self._old[name].digest
        return self._names.get(name, name), ""


class Handover:
    """Says what a stored trip or block of the old schedule is called in the new one."""

    def __init__(self, old: Timetable, new: Timetable) -> None:
        self.new = new
        self._trips = cache(lambda day: Successors(_trips(old, day), _trips(new, day)))
        self._blocks = cache(lambda day: Successors(_blocks(old, day), _blocks(new, day)))

    def trip(self, key: TripKey, lost_digest: str = "") -> tuple[TripKey, str]:
        """The new key, and a digest as `Successors.of` gives it. A date or a time that was blank stays so."""
        day = parse_date(key.start_date) if key.start_date else None
        trip_id, lost_digest = self._trips(day).of(key.trip_id, lost_digest)
        trip = None if lost_digest else self.new.trips.get(trip_id)
        start_time = format_time(trip.start_s) if trip and key.start_time and not trip.headways else key.start_time
        return TripKey(trip_id, key.start_date, start_time), lost_digest

    def block(self, block_id: str, day: date, lost_digest: str) -> tuple[str, str]:
        return self._blocks(day).of(block_id, lost_digest)


def _trips(timetable: Timetable, day: date | None) -> dict[str, Likeness]:
    digest_of, found = cache(_timing_digest), {}
    for trip in timetable.trips.values():
        if day is None or timetable.runs_on(trip, day):
            starts_s, takes_s = trip.starts_s(), float(trip.timing.given_arrivals_s[-1])
            digest = _digest(trip.route_id, digest_of(trip.timing), starts_s)
            found[trip.id] = Likeness(digest, trip.route_id, min(starts_s), max(starts_s) + takes_s)
    return found


def _blocks(timetable: Timetable, day: date) -> dict[str, Likeness]:
    blocks = defaultdict(list)
    for trip_id, likeness in sorted(_trips(timetable, day).items(), key=lambda each: (each[1].start_s, each[1].digest)):
        blocks[timetable.trips[trip_id].block_id].append(likeness)
    return {
        block_id: Likeness(
            _digest([each.digest for each in trips]), trips[0].route_id, trips[0].start_s, trips[-1].end_s
        )
        for block_id, trips in blocks.items()
        if block_id
    }


def _by_digest(named: dict[str, Likeness], leaving_out: set[str]) -> dict[str, str]:
    """The ids by digest. Two that are alike are both left out, since nothing says which is which."""
    digests = {name: likeness.digest for name, likeness in named.items() if name not in leaving_out}
    counts = Counter(digests.values())
    return {digest: name for name, digest in digests.items() if counts[digest] == 1}


def _timing_digest(timing: Timing) -> str:
    stop_ids = [stop.id for stop in timing.pattern.stops]
    return _digest(stop_ids, timing.given_arrivals_s.tolist(), timing.given_departures_s.tolist())


def _digest(*parts: object) -> str:
    return blake2b(repr(parts).encode(), digest_size=16).hexdigest()
