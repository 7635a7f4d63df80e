"""The learnt travel times as a table of numbers, so that all trips can be predicted at once."""

from collections import defaultdict
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from feed.timetable.geometry import Floats
from feed.timetable.timetable import Timetable
from feed.timetable.trips import Timing, Trip
from schedule_engine.prediction.durations import Moment, moment_of
from schedule_engine.prediction.stretches import HOLD_PRIOR_WEIGHT, Stretch
from schedule_engine.prediction.travel_times import StretchKey, TravelTimes

REFRESH_S = 300
LOOKING_AHEAD_S = 600  # the time of day that counts is that of the typical stop still to come

_UNKNOWN = Stretch()


class Expected(NamedTuple):
    """The expected times of a list of stops, in arrays of one value per stop."""

    running_s: Floats  # from the stop before; at a first stop, how late the trip leaves
    running_hold: Floats
    dwell_s: Floats
    dwell_hold: Floats


class TravelTimeTable:
    """Holds a row for each stretch of each route, which is worked out again only when it may have changed."""

    def __init__(self) -> None:
        self._rows: dict[StretchKey, dict[str, int]] = defaultdict(dict)
        self._blends = np.empty((256, 4, 2))
        self._count = 0
        self._layouts: WeakKeyDictionary[Timing, dict[str, Floats]] = WeakKeyDictionary()
        self._moment = Moment(0, 0)

    def refresh(self, travel_times: TravelTimes, timetable: Timetable, now: float) -> None:
        self._stretches, self._network = travel_times.stretches, travel_times.network
        at = now - now % REFRESH_S
        moment = Moment(at, moment_of(at + LOOKING_AHEAD_S, timetable.zone).slot)
        stale = travel_times.unread & self._rows.keys() if moment == self._moment else self._rows
        self._moment = moment
        for key in stale:
            self._work_out(key)
        travel_times.unread.clear()

    def layout(self, trip: Trip) -> Floats:
        """For each stop of a trip: its row, its index, and the timetable's running time, arrival and departure."""
        timing = trip.timing
        layouts = self._layouts.get(timing) or self._layouts.setdefault(timing, {})
        if trip.route_id not in layouts:
            stop_ids = [stop.id for stop in timing.pattern.stops]
            rows = [self._row(key, trip.route_id) for key in zip(["", *stop_ids], stop_ids, strict=False)]
            running_s = np.r_[0, timing.arrivals_s[1:] - timing.departures_s[:-1]]
            layouts[trip.route_id] = np.c_[rows, range(len(rows)), running_s, timing.arrivals_s, timing.departures_s]
        return layouts[trip.route_id]

    def expect(self, rows: Floats, scheduled_running_s: Floats, is_first: Floats) -> Expected:
        network = self._network
        priors: tuple[Floats | float, ...] = (
            np.where(is_first, network.lateness_s, scheduled_running_s * network.running_share),
            network.running_hold.given(0, HOLD_PRIOR_WEIGHT),
            np.where(is_first, network.turnaround_s, network.dwell_s),
            network.dwell_hold.given(0, HOLD_PRIOR_WEIGHT),
        )
        blends = self._blends.take(rows.astype(np.intp), axis=0)
        running_s, running_hold, dwell_s, dwell_hold = (
            blends[:, at, 0] + blends[:, at, 1] * prior for at, prior in enumerate(priors)
        )
        return Expected(running_s, running_hold.clip(0, 1), dwell_s, dwell_hold.clip(0, 1))

    def _row(self, key: StretchKey, route_id: str) -> int:
        if route_id not in self._rows[key]:
            if self._count == len(self._blends):
                self._blends = np.concatenate([self._blends, self._blends])
            self._rows[key][route_id] = self._count
            self._count += 1
            self._work_out(key)
        return self._rows[key][route_id]

    def _work_out(self, key: StretchKey) -> None:
        stretch = self._stretches.get(key, _UNKNOWN)
        running, dwell = stretch.running, stretch.dwell
        running_s, dwell_s = running.durations.estimate(self._moment), dwell.durations.estimate(self._moment)
        for route_id, row in self._rows[key].items():
            self._blends[row].flat = (*running_s, *running.hold(route_id), *dwell_s, *dwell.hold(route_id))


_tables: WeakKeyDictionary[TravelTimes, TravelTimeTable] = WeakKeyDictionary()


def table_of(travel_times: TravelTimes, timetable: Timetable, now: float) -> TravelTimeTable:
    table = _tables.get(travel_times) or _tables.setdefault(travel_times, TravelTimeTable())
    table.refresh(travel_times, timetable, now)
    return table
