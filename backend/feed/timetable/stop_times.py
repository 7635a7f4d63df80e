"""Read stop_times.txt, the one large file, into each trip's timing."""

from array import array
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from feed.gtfs.archive import LINE as LINE_KEY
from feed.gtfs.errors import Problem
from feed.timetable.cells import Row, Rows, line_of, read, whole
from feed.timetable.clock import format_time, parse_time
from feed.timetable.network import Pattern, Shape, Stop
from feed.timetable.trips import Timing

FILE = "stop_times.txt"
BLANK = 2**32 - 1
ON_DEMAND = "it runs on demand (GTFS-Flex), with no fixed stops and times"
FLEX_COLUMNS = ("location_id", "location_group_id", "start_pickup_drop_off_window")

# One row of these numbers per call takes a twentieth of the memory that objects would.
TRIP, SEQUENCE, STOP, ARRIVAL, DEPARTURE, NO_PICKUP, LINE = range(7)
Calls = NDArray[np.uint32]


class BrokenTripError(Exception):
    def __init__(self, problem: Problem) -> None:
        self.problem = problem


class StopTimes:
    def __init__(self, rows: Rows, stops: dict[str, Stop]) -> None:
        self._stops = list(stops.values())
        self._stop_numbers = {stop_id: number for number, stop_id in enumerate(stops)}
        self._trip_numbers: dict[str, int] = {}
        self._faults: dict[str, Problem] = {}
        self._patterns: dict[tuple[Shape | None, bytes], Pattern] = {}
        self._sequences: dict[bytes, tuple[int, ...]] = {}
        self._timings: dict[tuple[Pattern, tuple[int, ...], bytes, tuple[int, ...]], Timing] = {}
        numbers = array("I")
        for row in rows(FILE):
            trip = self._trip_numbers.setdefault(row["trip_id"], len(self._trip_numbers))
            try:
                numbers.extend(self._numbers(trip, row))
            except ValueError as error:
                self._faults.setdefault(row["trip_id"], Problem(FILE, line_of(row), str(error)))
        self._calls: Calls = np.frombuffer(numbers, np.uint32).reshape(-1, LINE + 1)
        self._order = np.lexsort((self._calls[:, SEQUENCE], self._calls[:, TRIP]))
        counts = np.bincount(self._calls[:, TRIP], minlength=len(self._trip_numbers))
        self._bounds: list[int] = [0, *counts.cumsum().tolist()]

    def trip_ids(self) -> Iterator[str]:
        return iter(self._trip_numbers)

    def first_line(self, trip_id: str) -> int | None:
        if fault := self._faults.get(trip_id):
            return fault.line
        return int(self._calls_of(trip_id)[:, LINE].min()) or None

    def timing(self, trip_id: str, shape: Shape | None) -> tuple[Timing, int]:
        """A trip's timing, which it shares with every trip that keeps the same one, and its first arrival."""
        if trip_id in self._faults:
            raise BrokenTripError(self._faults[trip_id])
        if trip_id not in self._trip_numbers:
            raise BrokenTripError(Problem(FILE, None, "the trip has no stop times"))
        calls = _merge_layovers(_checked(_without_repeats(self._calls_of(trip_id))))
        if len(calls) < 2:
            raise _broken(calls[0], "the trip has only one stop")
        stops, sequences = calls[:, STOP].tobytes(), calls[:, SEQUENCE].tobytes()
        if (shape, stops) not in self._patterns:
            self._patterns[shape, stops] = Pattern(tuple(self._stops[at] for at in calls[:, STOP].tolist()), shape)
        if sequences not in self._sequences:
            self._sequences[sequences] = tuple(calls[:, SEQUENCE].tolist())
        start_s, times = int(calls[0, ARRIVAL]), calls[:, ARRIVAL:NO_PICKUP].T
        times_s = np.where(times == BLANK, np.nan, times - float(start_s))
        no_pickup = tuple(calls[:, NO_PICKUP].nonzero()[0].tolist())
        key = self._patterns[shape, stops], self._sequences[sequences], times_s.tobytes(), no_pickup
        if key not in self._timings:
            arrivals_s, departures_s = np.frombuffer(key[2]).reshape(2, -1)
            self._timings[key] = Timing(key[0], key[1], arrivals_s, departures_s, no_pickup)
        return self._timings[key], start_s

    def _calls_of(self, trip_id: str) -> Calls:
        number = self._trip_numbers[trip_id]
        return self._calls[self._order[self._bounds[number] : self._bounds[number + 1]]]

    def _numbers(self, trip: int, row: Row) -> tuple[int, ...]:
        stop = self._stop_numbers.get(row.get("stop_id", ""))
        arrival, departure = row.get("arrival_time"), row.get("departure_time")
        if (stop is None or not arrival) and any(map(row.get, FLEX_COLUMNS)):
            raise ValueError(ON_DEMAND)
        if stop is None:
            raise ValueError(f"stop_id {row.get('stop_id', '')!r} is not in stops.txt, or has no position there")
        arrival_s = departure_s = read(row, "arrival_time", parse_time) if arrival else BLANK
        if departure and departure != arrival:
            departure_s = read(row, "departure_time", parse_time)
            arrival_s = arrival_s if arrival else departure_s
        sequence, no_pickup = read(row, "stop_sequence", whole), row.get("pickup_type") == "1"
        return trip, sequence, stop, arrival_s, departure_s, no_pickup, int(row.get(LINE_KEY, 0))


def _broken(call: Calls, cause: str) -> BrokenTripError:
    return BrokenTripError(Problem(FILE, int(call[LINE]) or None, cause))


def _without_repeats(calls: Calls) -> Calls:
    repeats = np.flatnonzero(calls[1:, SEQUENCE] == calls[:-1, SEQUENCE]) + 1
    for at in repeats:
        if (calls[at, :NO_PICKUP] != calls[at - 1, :NO_PICKUP]).any():
            raise _broken(calls[at], f"stop_sequence {calls[at, SEQUENCE]} is used twice")
    return np.delete(calls, repeats, axis=0) if len(repeats) else calls


def _checked(calls: Calls) -> Calls:
    for call, end in ((calls[0], "first"), (calls[-1], "last")):
        if call[ARRIVAL] == BLANK:
            raise _broken(call, f"the {end} stop has no time")
    timed = calls[calls[:, ARRIVAL] != BLANK]
    times_s = timed[:, ARRIVAL:NO_PICKUP].ravel()
    if (backwards := times_s[1:] < times_s[:-1]).any():
        at = int(backwards.argmax()) + 1
        before, after = format_time(int(times_s[at - 1])), format_time(int(times_s[at]))
        raise _broken(timed[at // 2], f"time runs backwards, from {before} to {after}")
    return calls


def _merge_layovers(calls: Calls) -> Calls:
    """Make one call of a stop written twice running: the first arrival, and the last departure."""
    repeats = np.flatnonzero(calls[1:, STOP] == calls[:-1, STOP]) + 1
    for at in repeats[::-1]:
        calls[at - 1, ARRIVAL] = min(calls[at - 1, ARRIVAL], calls[at, ARRIVAL])
        calls[at - 1, NO_PICKUP] &= calls[at, NO_PICKUP]
        if calls[at, DEPARTURE] != BLANK:
            calls[at - 1, DEPARTURE] = calls[at, DEPARTURE]
    return np.delete(calls, repeats, axis=0) if len(repeats) else calls
