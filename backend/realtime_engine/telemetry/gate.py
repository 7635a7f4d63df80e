"""The in-service gate: whose readings are let in. It is read from Redis alone, and `runs.mirror` keeps it true."""

from collections.abc import Collection
from enum import Enum, auto

from realtime_engine import keys
from realtime_engine.redis_client import Client


class Standing(Enum):
    PASSES = auto()
    OUT_OF_SERVICE = auto()
    UNKNOWN = auto()


def standings(redis: Client, vehicle_ids: Collection[str]) -> dict[str, Standing]:
    """Until an emptied Redis is filled again everyone passes, since processing checks the runs in SQL anyway."""
    if not vehicle_ids:
        return {}
    ids = list(vehicle_ids)
    pipeline = redis.pipeline().exists(keys.GATE_READY).mget(map(keys.current_run, ids)).hmget(keys.FLEET, ids)
    ready, runs, autos = pipeline.execute()
    found = {}
    for vehicle_id, run, automatic in zip(ids, runs, autos, strict=True):
        if not ready or run or automatic == b"1":
            found[vehicle_id] = Standing.PASSES
        else:
            found[vehicle_id] = Standing.OUT_OF_SERVICE if automatic else Standing.UNKNOWN
    return found


def automatic(redis: Client, vehicle_ids: Collection[str]) -> set[str]:
    """Those of these vehicles whose trips Databús finds."""
    ids = list(vehicle_ids)
    return {vehicle_id for vehicle_id, auto in zip(ids, redis.hmget(keys.FLEET, ids), strict=True) if auto == b"1"}


def distrust(redis: Client) -> None:
    """Open the gate until it is rebuilt: runs may have been opened while Redis was away."""
    redis.delete(keys.GATE_READY)
