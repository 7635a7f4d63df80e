"""Readings that wait in Redis for `process_position_update`.

A vehicle always falls in the same shard, and one task at a time drains a shard. That keeps its fixes in order under
any number of workers. A shard has at most one wake-up pending, which bounds the task queue.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterable

import msgspec
from celery import signature
from kombu import Connection
from redis import RedisError

from feed.task_queue import enqueue
from realtime_engine import keys
from realtime_engine.redis_client import Client
from realtime_engine.tracking.fix import Reading

SHARDS = 4
MOST_WAITING = 2_000_000
PENDING_S = 10  # after which a wake-up counts as lost
TASK = "realtime_engine.tasks.process_position_update"

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(tuple[float, Reading]).decode


class InboxFullError(RedisError):
    """The inbox has no room. It is a RedisError so that the sender keeps its readings, as when Redis is down."""


def shard_of(vehicle_id: str) -> int:
    return zlib.crc32(vehicle_id.encode()) % SHARDS


def append(pipeline: Client, readings: Iterable[Reading], now: float) -> None:
    by_shard = defaultdict(list)
    for reading in readings:
        by_shard[shard_of(reading.vehicle_id)].append(_encode((now, reading)))
    for shard, entries in by_shard.items():
        pipeline.rpush(keys.inbox(shard), *entries)


def peek(redis: Client, shard: int, count: int) -> list[Reading]:
    return [_decode(entry)[1] for entry in redis.lrange(keys.inbox(shard), 0, count - 1)]


def trim(pipeline: Client, shard: int, count: int) -> None:
    pipeline.ltrim(keys.inbox(shard), count, -1)


def length(redis: Client) -> int:
    pipeline = redis.pipeline(transaction=False)
    for shard in range(SHARDS):
        pipeline.llen(keys.inbox(shard))
    return sum(pipeline.execute())


def require_room(redis: Client) -> None:
    if length(redis) >= MOST_WAITING:
        raise InboxFullError(f"{MOST_WAITING:,} readings are waiting for the realtime worker.")


def waiting_since(redis: Client) -> dict[int, float]:
    """Return the shards that have readings waiting, each with the time that its oldest came in."""
    pipeline = redis.pipeline(transaction=False)
    for shard in range(SHARDS):
        pipeline.lindex(keys.inbox(shard), 0)
    return {shard: _decode(entry)[0] for shard, entry in enumerate(pipeline.execute()) if entry}


def wake(redis: Client, shards: Iterable[int] | None = None, connection: Connection | None = None) -> None:
    """Queue a task for these shards, or for all that have readings waiting, unless one is queued already."""
    for shard in waiting_since(redis) if shards is None else shards:
        if redis.set(keys.inbox_pending(shard), 1, nx=True, ex=PENDING_S):
            enqueue(signature(TASK, (shard,)), queue="realtime_engine", connection=connection, expires=PENDING_S)
