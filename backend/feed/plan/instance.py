"""A trip instance: one trip on one service day, as it will really run."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from feed.timetable.geometry import Floats
from feed.timetable.trips import Trip, TripKey


class ClosedCall(NamedTuple):
    """One of a trip's stops, and a period for which it is closed."""

    at: int  # an index into the trip's stops
    start: float
    end: float


class TripInstance(Struct, frozen=True):
    """A trip on a service day, with what the changes in force have done to it. Its moments are Unix seconds."""

    key: TripKey
    trip: Trip
    starts_at: int  # the first arrival
    last_index: int  # of the stop at which it ends
    cancelled: bool = False
    closed_calls: tuple[ClosedCall, ...] = ()
    skipped: frozenset[int] = frozenset()  # the indexes of the stops that it does not serve, set by `at_times`

    @property
    def arrivals(self) -> Floats:
        return self.starts_at + self.trip.timing.arrivals_s

    @property
    def departures(self) -> Floats:
        return self.starts_at + self.trip.timing.departures_s

    @property
    def departs_at(self) -> float:
        return self.starts_at + float(self.trip.timing.given_departures_s[0])

    @property
    def ends_at(self) -> float:
        return self.starts_at + float(self.trip.timing.given_arrivals_s[-1])

    @property
    def ends_short(self) -> bool:
        return self.last_index < len(self.trip.pattern.stops) - 1

    @property
    def relationship(self) -> str:
        """Its schedule relationship, as GTFS Realtime names it."""
        return "CANCELED" if self.cancelled else "UNSCHEDULED" if self.trip.unscheduled else "SCHEDULED"

    def is_named_by(self, key: TripKey) -> bool:
        """Whether a stored key means this instance. Only on a headway does the start time tell instances apart."""
        return key == self.key if self.trip.headways else key[:2] == self.key[:2]

    def serves(self, index: int, arrival: float, departure: float) -> bool:
        """Whether it serves a stop if it is there between these moments."""
        closed = (each.at == index and each.start <= departure and arrival < each.end for each in self.closed_calls)
        return not (self.cancelled or index > self.last_index or any(closed))

    def at_times(self, predicted: Mapping[int, tuple[float, float]]) -> "TripInstance":
        """Work out the skipped stops from the arrivals and departures given by index, or else from the timetable's.

        A trip that skips every stop is cancelled.
        """
        timing, count = self.trip.timing, len(self.trip.pattern.stops)
        skipped = set(range(self.last_index + 1, count))
        for at, _, _ in self.closed_calls:
            due = self.starts_at + timing.arrivals_s.item(at), self.starts_at + timing.departures_s.item(at)
            if not self.serves(at, *predicted.get(at, due)):
                skipped.add(at)
        return replace(self, skipped=frozenset(skipped), cancelled=self.cancelled or len(skipped) == count)
