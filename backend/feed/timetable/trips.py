"""Trips and their times, as the timetable has them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from feed.timetable.geometry import Floats
from feed.timetable.network import Pattern, Stop


@dataclass(eq=False)
class Timing:
    """A pattern's times, in seconds from the first arrival, shared by all the trips that keep them.

    Each array has one value per stop of the pattern. A layover written A-B-B-C has B once.
    """

    pattern: Pattern
    sequences: tuple[int, ...]
    given_arrivals_s: Floats  # NaN where the schedule leaves the time blank
    given_departures_s: Floats
    no_pickup: tuple[int, ...] = ()  # the indexes of the stops at which riders cannot board

    @cached_property
    def arrivals_s(self) -> Floats:
        """Every arrival, with blank ones interpolated by distance."""
        arrivals_s = self.given_arrivals_s.copy()
        timed = np.flatnonzero(~np.isnan(arrivals_s))
        for before, after in zip(timed[:-1][np.diff(timed) > 1], timed[1:][np.diff(timed) > 1], strict=True):
            offsets_m = self.pattern.course.stop_offsets_m
            span_s = self.given_departures_s[before], arrivals_s[after]
            between = slice(before + 1, after)
            arrivals_s[between] = np.interp(offsets_m[between], offsets_m[[before, after]], span_s)
        return arrivals_s

    @cached_property
    def departures_s(self) -> Floats:
        return np.where(np.isnan(self.given_departures_s), self.arrivals_s, self.given_departures_s)


class Headway(Struct, frozen=True):
    """A row of frequencies.txt."""

    start_s: int
    end_s: int
    every_s: int
    exact: bool


class Trip(Struct, frozen=True):
    id: str
    route_id: str
    service_id: str
    timing: Timing
    start_s: int  # the first arrival, in seconds into the service day
    headsign: str = ""
    direction_id: int | None = None
    block_id: str = ""
    shape_id: str = ""
    headways: tuple[Headway, ...] = ()

    @property
    def pattern(self) -> Pattern:
        return self.timing.pattern

    @property
    def destination(self) -> str:
        return self.headsign or self.pattern.stops[-1].name

    @property
    def unscheduled(self) -> bool:
        """Whether it keeps a headway and no timetable (`exact_times=0`)."""
        return bool(self.headways) and any(not headway.exact for headway in self.headways)

    def keeps_a_headway_at(self, clock_s: float) -> bool:
        return any(headway.start_s <= clock_s < headway.end_s for headway in self.headways)

    def index_of(self, stop_id: str, sequence: int) -> int | None:
        """The index of a stored call, though a new schedule may have numbered the trip's stops afresh."""
        visits = [index for index, stop in enumerate(self.pattern.stops) if stop.id == stop_id]
        return min(visits, key=lambda index: abs(self.timing.sequences[index] - sequence), default=None)

    def starts_s(self) -> list[int]:
        """The start of each of a day's instances. Those of an unscheduled trip are only nominal."""
        if not self.headways:
            return [self.start_s]
        return [start_s for each in self.headways for start_s in range(each.start_s, each.end_s, each.every_s)]


class TripKey(NamedTuple):
    """What names a trip instance in GTFS Realtime. It holds across schedule versions."""

    trip_id: str
    start_date: str  # YYYYMMDD
    start_time: str  # HH:MM:SS


class StopCall(NamedTuple):
    """A trip at one of its stops."""

    trip: Trip
    at: int  # an index into the trip's stops

    @property
    def stop(self) -> Stop:
        return self.trip.pattern.stops[self.at]

    @property
    def boards(self) -> bool:
        return self.at < len(self.trip.pattern.stops) - 1 and self.at not in self.trip.timing.no_pickup
