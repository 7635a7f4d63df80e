"""Makes VehiclePositions and TripUpdates from a plan and a fleet, for the live system and for replay alike."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Literal, Protocol

from google.transit.gtfs_realtime_pb2 import FeedMessage
from msgspec.structs import replace

from feed.plan.instance import TripInstance
from feed.plan.plan import LINGER_S, Plan
from realtime_engine.tracking.lifecycle import EndedRun
from schedule_engine.encoding.trip_updates import trip_updates
from schedule_engine.encoding.vehicle_positions import vehicle_positions
from schedule_engine.prediction.predict import BETWEEN_RUNS_S, predict
from schedule_engine.prediction.sightings import Sighting, VehicleOnRun, sight
from schedule_engine.prediction.travel_times import TravelTimes
from schedule_engine.prediction.trip_prediction import TripPrediction

FeedName = Literal["vehicle_positions", "trip_updates"]


class Fleet(Protocol):
    """What the vehicles have done up to now. A feed asks only for what it needs."""

    def vehicles(self) -> Iterable[VehicleOnRun]: ...

    def ended_runs(self, since: float) -> list[EndedRun]: ...

    def learnt(self) -> TravelTimes: ...


def build_feed(name: FeedName, plan: Plan, fleet: Fleet, now: int) -> FeedMessage:
    """Make one feed as it stands at a moment. TripUpdates also lists the changed trips that have no vehicle."""
    sightings, version = sight(fleet.vehicles(), plan, now), plan.timetable.feed_version
    if name == "vehicle_positions":
        return vehicle_positions(_as_predicted(sightings, plan, fleet, now), version, now)
    ended = fleet.ended_runs(now - BETWEEN_RUNS_S)
    predictions = {each.instance.key: each for each in predict(sightings, plan, fleet.learnt(), now, ended)}
    on_runs = chain((each.instance for each in sightings), (plan.instance(each.key) for each in ended))
    for instance in chain(plan.announced(now), on_runs):
        if instance and (instance.cancelled or instance.skipped) and instance.key not in predictions:
            predictions[instance.key] = _change_alone(instance, now)
    return trip_updates(predictions.values(), version, now)


def _change_alone(instance: TripInstance, now: int) -> TripPrediction:
    """A changed trip that has no times. A closed stop is dropped once nobody can still be waiting there."""
    current = (at for at in instance.skipped if at > instance.last_index or instance.departures[at] + LINGER_S >= now)
    return TripPrediction(instance, skipped=frozenset(current))


def _as_predicted(sightings: list[Sighting], plan: Plan, fleet: Fleet, now: int) -> Iterator[Sighting]:
    """Judge a closure of a vehicle's next stop by its predicted time, as TripUpdates does, so that the feeds agree."""
    nearing = [each for each in sightings if each.instance and _nears_closure(each.instance, each.progress.stop_index)]
    predictions = predict(nearing, plan, fleet.learnt(), now) if nearing else []
    judged = {each.vehicle.run.id: each.instance for each in reversed(predictions) if each.vehicle}  # its own trip wins
    return (replace(each, instance=judged.get(each.vehicle.run.id, each.instance)) for each in sightings)


def _nears_closure(instance: TripInstance, stop_index: int) -> bool:
    return any(closed.at == stop_index for closed in instance.closed_calls)
