"""The fleet as SQL and Redis have it now."""

from dataclasses import dataclass
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from feed.timetable.trips import TripKey
from realtime_engine import redis_client
from realtime_engine.fleet import tracks
from realtime_engine.fleet.models import Vehicle
from realtime_engine.runs.models import Run
from realtime_engine.tracking.lifecycle import OVER, EndedRun, State
from realtime_engine.tracking.track import Track
from schedule_engine.learning.follower import Follower
from schedule_engine.prediction.sightings import VehicleOnRun
from schedule_engine.prediction.travel_times import TravelTimes

_follower = Follower()


@dataclass
class LiveFleet:
    zone: ZoneInfo
    now: float

    def vehicles(self) -> list[VehicleOnRun]:
        redis, runs = redis_client.shared(), {run.vehicle_id: run for run in Run.objects.open().for_core()}
        described = Vehicle.objects.exclude(capacity=None, label="").values_list("id", "capacity", "label")
        details = {vehicle_id: (capacity, label) for vehicle_id, capacity, label in described}
        remembered, occupancies = tracks.load(redis, runs), tracks.load_occupancies(redis, runs)
        return [
            VehicleOnRun(run, remembered.get(name) or Track(), occupancies.get(name), *details.get(name, (None, "")))
            for name, run in runs.items()
        ]

    def ended_runs(self, since: float) -> list[EndedRun]:
        ended = Run.objects.filter(state__in=OVER, ended_at__gt=datetime.fromtimestamp(since, UTC))
        rows = ended.order_by("ended_at").values_list("vehicle_id", *TripKey._fields, "state", "ended_at")
        return [EndedRun(name, TripKey(*key), State(state), at.timestamp()) for name, *key, state, at in rows]

    def learnt(self) -> TravelTimes:
        return _follower.travel_times(self.zone, self.now)
