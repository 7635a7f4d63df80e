"""Which patterns pass a place, and which instances run on each. Each is worked out when first needed."""

import math
from collections import defaultdict
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from feed.plan.instance import TripInstance
from feed.plan.plan import Plan
from feed.timetable.geometry import METRES_PER_DEGREE, Floats
from feed.timetable.network import Pattern
from feed.timetable.timetable import Timetable
from realtime_engine.tracking.fix import Fix

CELL_M = 300.0
SAMPLE_M = 50.0
MOST_SAMPLES = 20_000  # to a line, since one stray point can make it as long as the equator
HOUR_S = 3600

Cell = tuple[int, int]


class Departures(NamedTuple):
    """A pattern's instances around some hour, by start."""

    pattern: Pattern
    scheduled: list[TripInstance]
    unscheduled: list[TripInstance]  # their starts are only nominal


class Atlas:
    def __init__(self, timetable: Timetable) -> None:
        patterns = timetable.patterns
        latitudes = [pattern.stops[0].place.latitude for pattern in patterns] or [0]
        self._cells_per_degree = (
            np.array([1, math.cos(math.radians(np.median(latitudes)))]) * METRES_PER_DEGREE / CELL_M
        )
        self._cells: dict[Cell, set[int]] = defaultdict(set)
        crossed_by_shape = lru_cache(None)(lambda shape: self._crossed(shape.coordinates) if shape else set())
        for pattern in patterns:
            # Whether the shape fits its stops is costly to know, so the line from stop to stop is entered too.
            by_stops = self._crossed(np.array([stop.place for stop in pattern.stops]))
            for cell in by_stops | crossed_by_shape(pattern.shape):
                self._cells[cell].add(pattern.fingerprint)

    def near(self, fix: Fix) -> list[int]:
        """The fingerprints of all the patterns within half a cell of a fix, and of some beyond."""
        north, east = np.floor(self._cells_per_degree * (fix.latitude, fix.longitude) - 0.5).astype(int).tolist()
        cells = [(north + up, east + across) for up in (0, 1) for across in (0, 1)]
        return sorted({each for cell in cells for each in self._cells.get(cell, ())})

    def _crossed(self, coordinates: Floats) -> set[Cell]:
        degrees = np.unwrap(coordinates, period=360, axis=0)
        along = np.r_[0, np.cumsum(np.hypot(*(np.diff(degrees, axis=0) * self._cells_per_degree).T))]
        samples = np.linspace(0, along[-1], min(int(along[-1] * CELL_M / SAMPLE_M) + 2, MOST_SAMPLES))
        sampled = (
            np.c_[np.interp(samples, along, degrees[:, 0]), np.interp(samples, along, degrees[:, 1])] + 180
        ) % 360
        return set(map(tuple, np.floor((sampled - 180) * self._cells_per_degree).astype(int).tolist()))


@lru_cache(maxsize=1)
def atlas_of(timetable: Timetable) -> Atlas:
    return Atlas(timetable)


def departures_around(plan: Plan, now: float) -> dict[int, Departures]:
    """By fingerprint, the patterns that have a trip due within an hour of now."""
    return _departures(plan, int(now // HOUR_S))


@lru_cache(maxsize=3)
def _departures(plan: Plan, hour: int) -> dict[int, Departures]:
    found: dict[int, Departures] = {}
    for instance in sorted(
        plan.instances_between((hour - 1) * HOUR_S, (hour + 2) * HOUR_S), key=attrgetter("starts_at")
    ):
        pattern = instance.trip.pattern
        listed = found.get(pattern.fingerprint) or found.setdefault(pattern.fingerprint, Departures(pattern, [], []))
        (listed.unscheduled if instance.trip.unscheduled else listed.scheduled).append(instance)
    return found
