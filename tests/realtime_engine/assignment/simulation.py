"""A fleet that works any timetable untidily, and a judge of the trips that it is given."""

import random
from collections import Counter, defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from feed.plan.plan import Plan
from feed.timetable.geometry import METRES_PER_DEGREE, Place, distance_m
from realtime_engine.tracking.fix import Fix
from realtime_engine.tracking.silence import is_visible
from schedule_engine.replay.playback import Playback
from tests.drive import Unlearning

MID_TRIP_M = 300  # a trip is judged from this far past its first stop to this far before its last
EMPTY_MPS = 9
NIGHT_S = 8 * 3600
PARKED, EMPTY, TERMINAL = "(parked)", "(empty)", "(terminal)"


class Habits(NamedTuple):
    every_s: int = 15
    noise_m: float = 8
    late_s: float = 60  # the mean delay in leaving
    pace_spread: float = 0.08  # between one trip and another
    bay_m: float = 0  # how far from its first stop a bus may lay over
    lost: float = 0  # the share of fixes that never arrive,
    wild: float = 0  # and of those that are some hundreds of metres out


class Bus:
    """A day's movements, built up leg by leg, each with what the bus was really doing."""

    def __init__(self, name, place, now):
        self.name, self.points = name, [(now, *place, PARKED)]

    @property
    def now(self):
        return self.points[-1][0]

    @property
    def place(self):
        return Place(*self.points[-1][1:3])

    def stand(self, until, doing=TERMINAL):
        self.points.append((max(until, self.now + 1), *self.place, doing))
        return self

    def go(self, *places, doing=EMPTY, speed_mps=EMPTY_MPS):
        for place in places:
            self.points.append((self.now + 1 + distance_m(self.place, *place) / speed_mps, *place, doing))
        return self

    def go_by_streets(self, place):
        far = distance_m(self.place, *place) > MID_TRIP_M
        return self.go(Place(place.latitude, self.place.longitude), place, doing=EMPTY if far else TERMINAL)

    def serve(self, trip, pace=lambda: 1, stops=slice(None)):
        """From stop to stop in the timetable's running times, each multiplied by `pace()`."""
        pattern, timing = trip.pattern, trip.timing
        offsets_m, line = pattern.offsets_m, pattern.course.line
        for before, after in pairwise(range(len(offsets_m))[stops]):
            length_m, left_at = offsets_m[after] - offsets_m[before], self.now
            taken_s = max((timing.departures_s[after] - timing.departures_s[before]) * pace(), length_m / 25, 2)
            dwell_s = max(taken_s / 5, timing.departures_s[after] - timing.arrivals_s[after])
            for share in np.linspace(0, 1, int(length_m / 25) + 2)[1:]:
                at_m = offsets_m[before] + share * length_m
                doing = trip.id if offsets_m[0] + MID_TRIP_M < at_m < offsets_m[-1] - MID_TRIP_M else TERMINAL
                self.points.append((left_at + share * max(taken_s - dwell_s, 1), *line.place_at(at_m), doing))
            self.stand(left_at + taken_s, doing)
        return self

    def fixes(self, habits=Habits(), seed=0):  # noqa: B008
        """Each with what the bus was doing."""
        dice = random.Random(f"{seed} {self.name}")
        times, latitudes, longitudes, doings = zip(*self.points, strict=True)
        moments = np.arange(int(times[0]) + dice.randrange(habits.every_s), times[-1], habits.every_s)
        path = zip(
            moments.tolist(),
            *(np.interp(moments, times, each).tolist() for each in (latitudes, longitudes)),
            strict=True,
        )
        return [
            (
                Fix(self.name, moment, *near(place, 300 if dice.random() < habits.wild else habits.noise_m, dice)),
                doings[leg],
            )
            for (moment, *place), leg in zip(path, np.searchsorted(times, moments), strict=True)
            if dice.random() >= habits.lost
        ]


def near(place, spread_m, dice):
    return Place(*(dice.gauss(degrees, spread_m / METRES_PER_DEGREE) for degrees in place))


def duties(timetable, start, end):
    """The period's trips, by vehicle: a block each or, with no blocks, the bus that has waited there longest."""
    blocks, chains = defaultdict(list), []
    for instance in sorted(Plan(timetable).instances_between(start, end), key=lambda each: each.starts_at):
        trip = instance.trip
        if instance.starts_at < start:
            continue
        if trip.block_id and not trip.headways:
            blocks[trip.block_id].append(instance)
            continue
        waiting = [
            chain
            for chain in chains
            if chain[-1].ends_at <= instance.departs_at
            and distance_m(chain[-1].trip.pattern.stops[-1].place, *trip.pattern.stops[0].place) < MID_TRIP_M
        ]
        if waiting:
            min(waiting, key=lambda chain: (chain[-1].trip.route_id != trip.route_id, chain[-1].ends_at)).append(
                instance
            )
        else:
            chains.append([instance])
    return [*blocks.values(), *chains]


def fleet(timetable, start, end, depot, habits=Habits(), seed=0):  # noqa: B008
    """The fixes of buses that leave a depot, work a duty and return."""
    dice, fixes = random.Random(seed), []
    for number, duty in enumerate(duties(timetable, start, end)):
        pull_out_s = 1.5 * distance_m(depot, *duty[0].trip.pattern.stops[0].place) / EMPTY_MPS + dice.uniform(60, 400)
        bus = Bus(str(number), depot, duty[0].departs_at - pull_out_s - 600)
        fixes.append((Fix(bus.name, bus.now - NIGHT_S, *depot), PARKED))  # its last before the tracker was switched off
        bus.stand(bus.now + 600, PARKED)
        for instance in duty:
            pattern, usual = instance.trip.pattern, dice.lognormvariate(0, habits.pace_spread)
            first_stop = pattern.course.line.place_at(pattern.offsets_m[0])
            bus.go_by_streets(near(first_stop, habits.bay_m / 2, dice))
            bus.stand(max(instance.departs_at - 20 + dice.expovariate(1 / (habits.late_s + 20)), bus.now + 20))
            bus.go(first_stop, doing=TERMINAL).serve(
                instance.trip, lambda usual=usual: usual * dice.lognormvariate(-0.03, 0.25)
            )
        bus.stand(bus.now + 60).go_by_streets(depot).stand(bus.now + 900, PARKED)
        fixes += bus.fixes(habits, seed)
    return fixes


class Day(Playback):
    """Labelled fixes played back in order, and what was published after each."""

    def __init__(self, timetable, fixes=()):
        super().__init__(Plan(timetable), Unlearning(), auto=True)
        self.published = []
        self.drive(fixes)

    def drive(self, fixes):
        for fix, doing in sorted(fixes, key=lambda each: each[0].timestamp):
            self.take(fix)
            run, track = self.run_store.run_of(fix.vehicle_id), self.tracks[fix.vehicle_id]
            self.published.append((fix, doing, run if run and is_visible(run, track, fix.timestamp) else None))
        return self

    def trips_of(self, vehicle_id):
        """The trip of each run that it was given, in order."""
        runs = {run.id: run for fix, _, run in self.published if run and fix.vehicle_id == vehicle_id}
        return [run.key.trip_id for run in runs.values()]

    def shares(self):
        """In per cent: mid-trip fixes on the `right` trip and on a `wrong` one; parked and empty ones on any."""
        asked, found = Counter(), Counter()
        for _, doing, run in self.published:
            if doing in (PARKED, EMPTY, TERMINAL):
                asked[doing] += 1
                found[doing] += bool(run)
            else:
                asked.update(("right", "wrong"))
                found["right" if run and run.key.trip_id == doing else "wrong"] += bool(run)
        return {name: round(100 * found[name] / count, 1) for name, count in asked.items() if name != TERMINAL}
