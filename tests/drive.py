"""Buses driven through a town on a made-up clock, with no server."""

import math
from itertools import pairwise

from google.transit.gtfs_realtime_pb2 import FeedMessage

from realtime_engine.tracking.fix import Fix
from schedule_engine.prediction.travel_times import TravelTimes
from schedule_engine.replay.playback import Playback
from tests.town import Town, at, place

CALLS = "A 08:00, B 08:02, C 08:04, D 08:06"


def high_street(calls=CALLS, **columns):
    """Trip T, eastwards past stops a kilometre apart."""
    return Town().shape("east", (0, 0), (3000, 0)).trip("T", calls, shape_id="east", **columns)


def moment(clock):
    return at(clock) if isinstance(clock, str) else clock


class Noting(TravelTimes):
    def __init__(self):
        super().__init__()
        self.visits = []

    def learn(self, visit, zone):
        self.visits.append(visit)
        super().learn(visit, zone)


class Unlearning(Noting):
    def learn(self, visit, zone):
        self.visits.append(visit)


class Drive(Playback):
    """Unless it `learns`, it expects the timetable's running times. A clock is "08:05:30" or Unix seconds."""

    def __init__(self, town, *rules, learns=False, auto=False):
        super().__init__(town.plan(*rules), Noting() if learns else Unlearning(), auto=auto)
        self.now = 0

    def report(self, clock, east_m, north_m=0, *, bus="bus", trip="T", **fields):
        self.now = max(self.now, moment(clock))
        self.take(Fix(bus, moment(clock), *place(east_m, north_m), trip_id=trip, **fields))
        return self

    def go(self, *waypoints, every_s=10, **fields):
        """Report steadily along (clock, east, north) waypoints, where north may be left out."""
        self.report(*waypoints[0], **fields)
        for (since, *behind), (until, *ahead) in pairwise(waypoints):
            start, step = complex(*behind), complex(*ahead) - complex(*behind)
            span_s = moment(until) - moment(since)
            count = math.ceil(span_s / every_s)
            for done in range(1, count + 1):
                point = start + step * done / count
                self.report(moment(since) + span_s * done / count, point.real, point.imag, **fields)
        return self

    @property
    def progress(self):
        return self.tracks["bus"].progress

    @property
    def state(self):
        run = self.run_store.run_of("bus")
        return run and run.state

    @property
    def arrivals(self):
        """Each distinct arrival after the first stop, as its stop and time."""
        visits = self.travel_times.visits
        return list(dict.fromkeys((each.stop_id, each.arrived_at) for each in visits if each.previous_stop_id))

    @property
    def stops_reached(self):
        return "".join(stop_id for stop_id, _ in self.arrivals)

    def feeds(self, clock=None):
        """VehiclePositions and TripUpdates, as a consumer parses them."""
        _, *feeds = self.snapshot(math.ceil(moment(clock or self.now)))
        return [FeedMessage.FromString(feed.SerializeToString()) for feed in feeds]

    def positions(self, clock=None):
        return [entity.vehicle for entity in self.feeds(clock)[0].entity]

    def updates(self, clock=None):
        return [entity.trip_update for entity in self.feeds(clock)[1].entity]

    def stops(self, clock=None, trip="T"):
        """One trip's stop time updates, by stop."""
        (update,) = (each for each in self.updates(clock) if each.trip.trip_id == trip)
        return {stop.stop_id: stop for stop in update.stop_time_update}
