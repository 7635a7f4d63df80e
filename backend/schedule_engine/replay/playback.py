"""The core, driven by a recorded clock."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from google.transit.gtfs_realtime_pb2 import FeedMessage

from feed.timetable.timetable import Timetable
from realtime_engine.pipeline.follow import follow
from realtime_engine.tracking.fix import Fix
from realtime_engine.tracking.silence import overdue
from realtime_engine.tracking.track import Track
from schedule_engine.encoding.trip_updates import trip_updates
from schedule_engine.encoding.vehicle_positions import vehicle_positions
from schedule_engine.prediction.predict import LAYOVER_S, predict
from schedule_engine.prediction.sightings import sight
from schedule_engine.prediction.travel_times import TravelTimes
from schedule_engine.prediction.values import Finished, Sighting, VehicleOnRun
from schedule_engine.replay.run_store import MemoryRunStore

SCAN_EVERY_S = 30


class Snapshot(NamedTuple):
    moment: int
    vehicle_positions: FeedMessage
    trip_updates: FeedMessage


class Playback:
    def __init__(self, timetable: Timetable, travel_times: TravelTimes, *, auto: bool = False) -> None:
        self.timetable, self.travel_times, self.auto = timetable, travel_times, auto
        self.run_store = MemoryRunStore()
        self.tracks = self.run_store.tracks
        self.idle: Counter[str] = Counter()  # fixes that moved no run, by reason
        self.finished: dict[int, Finished] = {}  # by run
        self._scanned_at = 0
        travel_times.forget_runs()

    def take(self, fix: Fix) -> None:
        """Fixes are taken in order of time."""
        self._scan_until(math.ceil(fix.timestamp) - 1)
        run, track = self.run_store.run_of(fix.vehicle_id), self.tracks.get(fix.vehicle_id) or Track()
        followed = follow(fix, track, self.timetable, self.run_store, auto=True, find_trips=self.auto)
        self.tracks[fix.vehicle_id] = followed.track
        if run and self.run_store.is_over(run.key):
            self.finished[run.id] = Finished(run.vehicle_id, run.key, fix.timestamp)
        for visit in followed.visits:
            self.travel_times.learn(visit, self.timetable.zone)
        if not followed.fresh:
            self.idle["the vehicle has another fix at the same time"] += 1
        elif followed.run is None:
            self.idle[self._why_idle(fix)] += 1

    def sightings(self, now: int) -> list[Sighting]:
        self._scan_until(now)
        vehicles = [VehicleOnRun(run, self.tracks[run.vehicle_id]) for run in self.run_store.runs.values()]
        return sight(vehicles, self.timetable, now)

    def snapshot(self, now: int) -> Snapshot:
        sightings, version = self.sightings(now), self.timetable.feed_version
        self.finished = {run_id: each for run_id, each in self.finished.items() if now - each.at < LAYOVER_S}
        predictions = predict(sightings, self.timetable, self.travel_times, now, self.finished.values())
        return Snapshot(now, vehicle_positions(sightings, version, now), trip_updates(predictions, version, now))

    def play(self, fixes: Iterable[Fix], every_s: int) -> Iterator[Snapshot]:
        """A snapshot at each multiple of `every_s`. A stretch with no vehicle and no fix has only its first."""
        due = None
        for fix in fixes:
            first_to_hold_it = math.ceil(fix.timestamp / every_s) * every_s
            while due is not None and due < first_to_hold_it:
                yield (snapshot := self.snapshot(due))
                due = due + every_s if snapshot.vehicle_positions.entity or self.finished else None
            due = first_to_hold_it
            self.take(fix)
        if due is not None:
            yield self.snapshot(due)

    def _scan_until(self, now: int) -> None:
        while self.run_store.runs and self._scanned_at + SCAN_EVERY_S <= now:
            self._scanned_at += SCAN_EVERY_S
            for run in list(self.run_store.runs.values()):
                if event := overdue(run, self.tracks[run.vehicle_id], self.timetable, self._scanned_at, 0):
                    self.run_store.move(run, event, self._scanned_at)
        self._scanned_at = max(self._scanned_at, now - now % SCAN_EVERY_S)

    def _why_idle(self, fix: Fix) -> str:
        if not fix.trip_id:
            return "the vehicle was on no trip"
        if (trip := self.timetable.trips.get(fix.trip_id)) is None:
            return "trip_id is not a trip of this schedule that can be tracked"
        if self.timetable.nearest_instance(trip, fix.timestamp) is None:
            return "the schedule does not run that trip on that day"
        return "the trip was over, or another vehicle had it"
