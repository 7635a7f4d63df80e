"""What is remembered of each vehicle between batches: one Redis value for its track, one for its occupancy."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import TypeVar

import msgspec

from realtime_engine import keys
from realtime_engine.redis_client import Client
from realtime_engine.tracking.fix import Occupancy
from realtime_engine.tracking.track import Track

KEPT_S = 86_400

_encode = msgspec.msgpack.Encoder().encode
Value = TypeVar("Value")


def load(redis: Client, vehicle_ids: Collection[str]) -> dict[str, Track]:
    return _load(redis, vehicle_ids, keys.track, Track)


def load_occupancies(redis: Client, vehicle_ids: Collection[str]) -> dict[str, Occupancy]:
    return _load(redis, vehicle_ids, keys.occupancy, Occupancy)


def save(pipeline: Client, tracks: Mapping[str, Track], occupancies: Mapping[str, Occupancy]) -> None:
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
