"""Stops, routes, and the patterns that trips follow."""

import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from feed.timetable.geometry import Floats, Line, Place, distance_m

# A shape whose stops are typically farther from it than this belongs to some other trip, or is drawn backwards.
SHAPE_FITS_M = 100.0
# A pattern is a loop when its two ends are this close.
LOOP_CLOSES_M = 150.0


class Stop(Struct, frozen=True):
    id: str
    name: str
    place: Place
    code: str = ""
    parent_id: str = ""


class Route(Struct, frozen=True):
    id: str
    short_name: str = ""
    long_name: str = ""
    agency_id: str = ""
    color: str = ""
    text_color: str = ""
    route_type: int | None = None

    @property
    def name(self) -> str:
        return self.short_name or self.long_name or self.id


@dataclass(eq=False)
class Shape:
    id: str
    coordinates: Floats  # one row of latitude and longitude per point

    @cached_property
    def line(self) -> Line:
        return Line([Place(*row) for row in self.coordinates.tolist()])


class Course(NamedTuple):
    """A pattern on the ground."""

    line: Line
    stop_offsets_m: Floats
    follows_streets: bool  # false where the line only joins the stops


@dataclass(eq=False)
class Pattern:
    """A shape and a list of stops, shared by all the trips that have both in common."""

    stops: tuple[Stop, ...]
    shape: Shape | None

    @cached_property
    def course(self) -> Course:
        places = [stop.place for stop in self.stops]
        if self.shape:
            offsets_m, distances_m = self.shape.line.place_in_order(places)
            if np.median(distances_m) <= SHAPE_FITS_M:
                return Course(self.shape.line, offsets_m, follows_streets=True)
        line = Line(places)
        return Course(line, line.place_in_order(places)[0], follows_streets=False)

    @cached_property
    def offsets_m(self) -> list[float]:
        """The stops' offsets as plain numbers, which are quicker than an array to read one at a time."""
        return [*self.course.stop_offsets_m.tolist()]

    @cached_property
    def is_loop(self) -> bool:
        return len(self.stops) > 2 and distance_m(self.stops[0].place, *self.stops[-1].place) <= LOOP_CLOSES_M

    @cached_property
    def fingerprint(self) -> int:
        """A hash of its stops and shape, which is the same in every process and schedule version, and never 0."""
        stops = repr([(stop.id, *stop.place) for stop in self.stops]).encode()
        return zlib.crc32(stops + (self.shape.coordinates.tobytes() if self.shape else b"")) + 1
