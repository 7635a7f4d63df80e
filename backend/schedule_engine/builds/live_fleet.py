"""The vehicles in service, as SQL and Redis have them now."""

from datetime import UTC, datetime

from feed.timetable.timetable import Timetable
from feed.timetable.trips import TripKey
from realtime_engine import redis_client
from realtime_engine.fleet import models as fleet
from realtime_engine.fleet import tracks
from realtime_engine.runs.models import Run
from realtime_engine.tracking.lifecycle import State
from realtime_engine.tracking.track import Track
from schedule_engine.learning.follower import Follower
from schedule_engine.prediction.predict import LAYOVER_S, predict
from schedule_engine.prediction.sightings import sight
from schedule_engine.prediction.values import Finished, Sighting, TripPrediction, VehicleOnRun

_follower = Follower()


def vehicles() -> list[VehicleOnRun]:
    """Every vehicle that has an open run."""
    runs = {run.vehicle_id: run for run in Run.objects.open().for_core()}
    described = fleet.Vehicle.objects.exclude(capacity=None, label="").values_list("id", "capacity", "label")
    details = {vehicle_id: (capacity, label) for vehicle_id, capacity, label in described}
    remembered, occupancies = (
        tracks.load(redis_client.shared(), runs),
        tracks.load_occupancies(redis_client.shared(), runs),
    )
    return [
        VehicleOnRun(run, remembered.get(name) or Track(), occupancies.get(name), *details.get(name, (None, "")))
        for name, run in runs.items()
    ]


def sightings(timetable: Timetable, now: float) -> list[Sighting]:
    """Those that the public may see."""
    return sight(vehicles(), timetable, now)


def predictions(timetable: Timetable, now: float) -> list[TripPrediction]:
    completed = Run.objects.filter(state=State.COMPLETED, ended_at__gt=datetime.fromtimestamp(now - LAYOVER_S, UTC))
    rows = completed.order_by("ended_at").values_list("vehicle_id", *TripKey._fields, "ended_at")
    finished = [Finished(vehicle_id, TripKey(*key), ended_at.timestamp()) for vehicle_id, *key, ended_at in rows]
    knowledge = _follower.knowledge(timetable.zone, now)
    return predict(sightings(timetable, now), timetable, knowledge, now, finished)
