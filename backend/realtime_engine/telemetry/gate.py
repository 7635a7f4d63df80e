"""The in-service gate: whose readings are let in. It is read from Redis alone, and `runs.mirror` keeps it true."""

from collections.abc import Collection

from realtime_engine import keys
from realtime_engine.fleet.outcomes import Outcome
from realtime_engine.redis_client import Client

_WITHOUT_RUN = {b"1": Outcome.ACCEPTED, b"0": Outcome.NO_RUN, None: Outcome.UNKNOWN_VEHICLE}  # by its value in FLEET


def verdicts(redis: Client, vehicle_ids: Collection[str]) -> dict[str, Outcome]:
    """Judge each vehicle as ACCEPTED, NO_RUN or UNKNOWN_VEHICLE."""
    if not vehicle_ids:
        return {}
    ids = list(vehicle_ids)
    pipeline = redis.pipeline().exists(keys.GATE_READY).mget(map(keys.current_run, ids)).hmget(keys.FLEET, ids)
    ready, runs, autos = pipeline.execute()
    if not ready:  # until an emptied Redis is filled again: processing checks the runs in SQL anyway
        return dict.fromkeys(ids, Outcome.ACCEPTED)
    return {
        vehicle_id: Outcome.ACCEPTED if run else _WITHOUT_RUN[auto]
        for vehicle_id, run, auto in zip(ids, runs, autos, strict=True)
    }


def automatic(redis: Client, vehicle_ids: Collection[str]) -> set[str]:
    """Pick out the automatic vehicles, whose trips Databús finds."""
    ids = list(vehicle_ids)
    return {vehicle_id for vehicle_id, auto in zip(ids, redis.hmget(keys.FLEET, ids), strict=True) if auto == b"1"}


def distrust(redis: Client) -> None:
    """Open the gate until it is rebuilt: runs may have been opened while Redis was away."""
    redis.delete(keys.GATE_READY)
