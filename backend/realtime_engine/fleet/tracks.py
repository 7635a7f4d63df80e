"""What is remembered of each vehicle between batches: one Redis value for its track, one for its occupancy."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import TypeVar

import msgspec

from feed.timetable.clock import DAY_S
from realtime_engine import keys, redis_client
from realtime_engine.assignment.state import VehicleState
from realtime_engine.redis_client import Client
from realtime_engine.tracking.fix import Occupancy

KEPT_S = DAY_S

_encode = msgspec.msgpack.Encoder().encode
Value = TypeVar("Value")


def load(redis: Client, vehicle_ids: Collection[str]) -> dict[str, VehicleState]:
    return _load(redis, vehicle_ids, keys.track, VehicleState)


def latest(vehicle_id: str) -> VehicleState:
    """One vehicle's track, which is empty if Redis has none or is out of reach."""
    with redis_client.if_reachable() as redis:
        return load(redis, [vehicle_id]).get(vehicle_id) or VehicleState()
    return VehicleState()


def load_occupancies(redis: Client, vehicle_ids: Collection[str]) -> dict[str, Occupancy]:
    return _load(redis, vehicle_ids, keys.occupancy, Occupancy)


def save(pipeline: Client, tracks: Mapping[str, VehicleState], occupancies: Mapping[str, Occupancy]) -> None:
    for vehicle_id, track in tracks.items():
        pipeline.execute_command("SETEX", keys.track(vehicle_id), KEPT_S, _encode(track))
    for vehicle_id, occupancy in occupancies.items():
        pipeline.execute_command("SETEX", keys.occupancy(vehicle_id), KEPT_S, _encode(occupancy))


def _load(redis: Client, ids: Collection[str], key: Callable[[str], str], kind: type[Value]) -> dict[str, Value]:
    decode, found = msgspec.msgpack.Decoder(kind).decode, {}
    for vehicle_id, value in zip(ids, redis.mget(map(key, ids)) if ids else (), strict=True):
        if value:
            with suppress(msgspec.ValidationError):  # written by another release: as good as missing, and rebuilt
                found[vehicle_id] = decode(value)
    return found
