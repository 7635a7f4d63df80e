"""Draining a shard of the inbox. A batch goes to SQL first, then to Redis, so one that is cut short can be repeated."""

import logging
import time

from django.conf import settings
from redis import WatchError
from redis.exceptions import LockNotOwnedError
from redis.lock import Lock

from feed.schedule import active
from realtime_engine import keys, state
from realtime_engine.runs import mirror
from realtime_engine.state import Client
from realtime_engine.telemetry import inbox, tracks
from realtime_engine.telemetry.batch import Batch

logger = logging.getLogger(__name__)

LEASE_S = 20


def drain(shard: int) -> None:
    redis, timetable = state.shared(), active.timetable()
    lease = redis.lock(keys.inbox_lease(shard), timeout=LEASE_S, blocking=False)
    if not lease.acquire():
        return  # its holder looks again once it has let go
    try:
        if not redis.exists(keys.GATE_READY):
            mirror.rebuild(redis)
        if readings := inbox.peek(redis, shard, settings.TELEMETRY_BATCH_SIZE):
            batch = Batch(redis, lease, timetable, readings)
            _finish(redis, lease, shard, batch, batch.take())
    except (LockNotOwnedError, WatchError):
        logger.warning("The lease on shard %s was lost, so its batch is left for the next task.", shard)
    finally:
        state.release(lease)
    redis.delete(keys.inbox_pending(shard))
    if redis.exists(keys.inbox(shard)):
        inbox.wake(redis, [shard])


def _finish(redis: Client, lease: Lock, shard: int, batch: Batch, taken: int) -> None:
    """Without the lease, another task may have these readings, or an emptied Redis new ones in their place."""
    with redis.pipeline() as pipeline:
        pipeline.watch(lease.name)
        if not lease.owned():
            raise WatchError
        pipeline.multi()
        tracks.save(pipeline, batch.tracks, batch.occupancies)
        batch.tally.write(pipeline, time.time())
        inbox.trim(pipeline, shard, taken)
        pipeline.execute()
