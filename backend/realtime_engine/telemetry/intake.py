"""The door that every reading comes through, over MQTT or HTTP."""

from collections.abc import Sequence

from realtime_engine.fleet.outcomes import Outcome, Tally
from realtime_engine.redis_client import Client
from realtime_engine.telemetry import gate, inbox
from realtime_engine.telemetry.flood_guard import FloodGuard
from realtime_engine.telemetry.gate import Standing
from realtime_engine.tracking.fix import Reading


def admit(redis: Client, readings: Sequence[Reading], tally: Tally, guard: FloodGuard, now: float) -> None:
    """Put the readings of vehicles in service in the inbox, and store the tally. The caller then wakes the inbox."""
    inbox.require_room(redis)
    standings = gate.standings(redis, {reading.vehicle_id for reading in readings} | tally.vehicle_ids)
    admitted = []
    for reading in readings:
        standing = standings[reading.vehicle_id]
        if standing is Standing.UNKNOWN:
            tally.drop(reading.vehicle_id, Outcome.UNKNOWN_VEHICLE)
        elif standing is Standing.OUT_OF_SERVICE:
            tally.drop(reading.vehicle_id, Outcome.NO_RUN)
        elif not guard.admits(reading, now):
            tally.drop(reading.vehicle_id, Outcome.TOO_FREQUENT)
        else:
            admitted.append(reading)
    for vehicle_id, standing in standings.items():
        if standing is Standing.UNKNOWN:
            tally.forget(vehicle_id)
    pipeline = redis.pipeline()
    inbox.append(pipeline, admitted, now)
    tally.write(pipeline, now)
    pipeline.execute()
