"""The checks that every reading passes on its way to the inbox, whether it came over MQTT or HTTP."""

from collections.abc import Sequence

from realtime_engine.fleet.outcomes import Outcome, Tally
from realtime_engine.redis_client import Client
from realtime_engine.telemetry import gate, inbox
from realtime_engine.telemetry.flood_guard import FloodGuard
from realtime_engine.tracking.fix import Reading


def admit(redis: Client, readings: Sequence[Reading], tally: Tally, guard: FloodGuard, now: float) -> list[Outcome]:
    """Store the tally and the accepted readings, and return each reading's verdict. The caller wakes the inbox."""
    inbox.require_room(redis)
    by_vehicle = gate.verdicts(redis, {reading.vehicle_id for reading in readings} | tally.vehicle_ids)
    verdicts, accepted = [], []
    for reading in readings:
        verdict = by_vehicle[reading.vehicle_id]
        if verdict is Outcome.ACCEPTED and not guard.admits(reading, now):
            verdict = Outcome.TOO_FREQUENT
        if verdict is Outcome.ACCEPTED:
            accepted.append(reading)
        else:
            tally.drop(reading.vehicle_id, verdict)
        verdicts.append(verdict)
    tally.forget(vehicle_id for vehicle_id, verdict in by_vehicle.items() if verdict is Outcome.UNKNOWN_VEHICLE)
    pipeline = redis.pipeline()
    inbox.append(pipeline, accepted, now)
    tally.write(pipeline, now)
    pipeline.execute()
    return verdicts
