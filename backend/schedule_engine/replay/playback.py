"""Runs the live system's core on recorded fixes, by their own clock."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, get_args

from google.transit.gtfs_realtime_pb2 import FeedMessage

from feed.plan.plan import Plan
from realtime_engine.pipeline.follow import follow
from realtime_engine.pipeline.reported_trip import label
from realtime_engine.tracking.fix import Fix
from realtime_engine.tracking.lifecycle import EndedRun
from realtime_engine.tracking.silence import SCAN_EVERY_S, overdue
from schedule_engine.encoding.feeds import FeedName, build_feed
from schedule_engine.prediction.sightings import VehicleOnRun
from schedule_engine.prediction.travel_times import TravelTimes
from schedule_engine.replay.run_store import MemoryRunStore

FEEDS = get_args(FeedName)


class Snapshot(NamedTuple):
    moment: int
    vehicle_positions: FeedMessage
    trip_updates: FeedMessage


class Playback:
    def __init__(self, plan: Plan, travel_times: TravelTimes, *, auto: bool = False) -> None:
        self.plan, self.travel_times, self.auto = plan, travel_times, auto
        self.run_store = MemoryRunStore()
        self.tracks = self.run_store.tracks
        self.idle: Counter[str] = Counter()  # fixes that moved no run, by reason
        self._scanned_at = 0
        travel_times.forget_runs()

    def take(self, fix: Fix) -> None:
        """Follow a fix, and learn from it. Fixes must come in order of time."""
        self._scan_until(math.ceil(fix.timestamp) - 1)
        track = self.tracks[fix.vehicle_id]
        followed = follow(fix, track, self.plan, self.run_store, auto=True, find_trips=self.auto)
        self.tracks[fix.vehicle_id] = followed.track
        for visit in followed.visits:
            self.travel_times.learn(visit, self.plan.timetable.zone)
        if not followed.fresh:
            self.idle["the vehicle has another fix at the same time"] += 1
        elif followed.run is None:
            self.idle[self._why_idle(fix)] += 1

    def vehicles(self) -> list[VehicleOnRun]:
        return [VehicleOnRun(run, self.tracks[run.vehicle_id]) for run in self.run_store.runs.values()]

    def ended_runs(self, since: float) -> list[EndedRun]:
        self.run_store.ended = [each for each in self.run_store.ended if each.at > since]
        return self.run_store.ended

    def learnt(self) -> TravelTimes:
        return self.travel_times

    def snapshot(self, now: int) -> Snapshot:
        self._scan_until(now)
        return Snapshot(now, *(build_feed(name, self.plan, self, now) for name in FEEDS))

    def play(self, fixes: Iterable[Fix], every_s: int) -> Iterator[Snapshot]:
        """A snapshot at each multiple of `every_s`. A stretch with no vehicle and no fix has only its first."""
        due = None
        for fix in fixes:
            first_to_hold_it = math.ceil(fix.timestamp / every_s) * every_s
            while due is not None and due < first_to_hold_it:
                yield (snapshot := self.snapshot(due))
                due = due + every_s if snapshot.vehicle_positions.entity or self.run_store.ended else None
            due = first_to_hold_it
            self.take(fix)
        if due is not None:
            yield self.snapshot(due)

    def _scan_until(self, now: int) -> None:
        while self.run_store.runs and self._scanned_at + SCAN_EVERY_S <= now:
            self._scanned_at += SCAN_EVERY_S
            for run in list(self.run_store.runs.values()):
                if event := overdue(run, self.tracks[run.vehicle_id], self.plan, self._scanned_at, 0):
                    self.run_store.move(run, event, self._scanned_at)
        self._scanned_at = max(self._scanned_at, now - now % SCAN_EVERY_S)

    def _why_idle(self, fix: Fix) -> str:
        if not fix.trip_id:
            return "the vehicle was on no trip"
        if fix.trip_id not in self.plan.timetable.trips:
            return "trip_id is not a trip of this schedule that can be tracked"
        if self.plan.instance(label(fix), fix.timestamp) is None:
            return "the schedule does not run that trip on that day"
        return "the trip was over, or another vehicle had it"


def write_snapshots(snapshots: Iterable[Snapshot], folder: Path) -> int:
    """Write snapshots in place of any earlier replay's, and say how many there were."""
    for name in FEEDS:
        (folder / name).mkdir(parents=True, exist_ok=True)
        for earlier in (folder / name).glob("*.pb"):
            if earlier.stem.isdigit():
                earlier.unlink()
    count = 0
    for moment, *feeds in snapshots:
        for name, feed in zip(FEEDS, feeds, strict=True):
            (folder / name / f"{moment}.pb").write_bytes(feed.SerializeToString(deterministic=True))
        count += 1
    return count
