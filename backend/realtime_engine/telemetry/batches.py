"""Drains a shard of the inbox. A batch goes to SQL, then to Redis, so one that is cut short can be repeated."""

import logging
import time
from collections.abc import Sequence

from django.conf import settings
from django.db import Error as SQLError
from django.db import transaction
from msgspec.structs import replace
from redis import RedisError, WatchError
from redis.exceptions import LockNotOwnedError
from redis.lock import Lock

from feed.changes.in_force import current_plan
from feed.plan.plan import Plan
from realtime_engine import keys, redis_client
from realtime_engine.assignment.state import VehicleState
from realtime_engine.fleet import tracks
from realtime_engine.fleet.outcomes import Outcome, Tally
from realtime_engine.pipeline.follow import follow
from realtime_engine.redis_client import Client
from realtime_engine.runs import history, mirror
from realtime_engine.runs.store import SqlRunStore
from realtime_engine.telemetry import gate, inbox
from realtime_engine.tracking.fix import Fix, Occupancy, Reading
from realtime_engine.tracking.lifecycle import TRACKED
from realtime_engine.tracking.visits import Visit

logger = logging.getLogger(__name__)

LEASE_S = 20
WORK_S = 2  # a batch stops here, well inside its lease, and leaves the rest for the next


class Batch:
    """Readings on their way through the core, and what they leave to be stored."""

    def __init__(self, redis: Client, lease: Lock, plan: Plan | None, readings: Sequence[Reading]) -> None:
        vehicle_ids = {reading.vehicle_id for reading in readings}
        counted_ids = {reading.vehicle_id for reading in readings if isinstance(reading, Occupancy)}
        self._lease, self._readings = lease, readings
        self.tracks: dict[str, VehicleState] = {}
        self.occupancies = tracks.load_occupancies(redis, counted_ids)
        self.tally = Tally()
        self._fixes: list[tuple[int, Fix]] = []
        self._visits: list[Visit] = []
        self._plan = plan
        self._run_store = SqlRunStore(vehicle_ids)
        self._remembered = tracks.load(redis, vehicle_ids)
        self._automatic = gate.automatic(redis, vehicle_ids)

    def take(self) -> int:
        """Follow the readings, and store their history. Gives how many of them there was time for."""
        deadline, taken = time.monotonic() + WORK_S, 0
        for reading in self._readings:
            if isinstance(reading, Occupancy):
                self._take_occupancy(reading)
            else:
                with self._run_store.step():
                    self._take_safely(reading)
                    if self._run_store.has_ended_a_run:
                        self._record()
            taken += 1
            if time.monotonic() > deadline:
                break
        self._record()
        return taken

    def _record(self) -> None:
        """Store the history so far, unless the lease is lost: its next holder may have stored later departures."""
        if self._fixes or self._visits:
            with transaction.atomic(savepoint=False):
                history.record(self._fixes, self._visits, time.time())
                self._lease.reacquire()
        self._fixes, self._visits = [], []

    def _take_occupancy(self, occupancy: Occupancy) -> None:
        if occupancy.timestamp < self.occupancies.get(occupancy.vehicle_id, occupancy).timestamp:
            self.tally.drop(occupancy.vehicle_id, Outcome.NOT_NEWER, "It comes after a later occupancy.")
        else:
            self.occupancies[occupancy.vehicle_id] = occupancy
            self.tally.accept()

    def _take_safely(self, fix: Fix) -> None:
        try:
            self._take_fix(fix)
        except (SQLError, RedisError):
            raise
        except Exception as error:  # or one vehicle's fix would stop its whole shard for good
            logger.exception("A fix of vehicle %s could not be followed", fix.vehicle_id)
            self.tally.drop(fix.vehicle_id, Outcome.SERVER_ERROR, type(error).__name__)

    def _take_fix(self, fix: Fix) -> None:
        vehicle_id, plan = fix.vehicle_id, self._plan
        if plan is None:
            self.tally.drop(vehicle_id, Outcome.NO_RUN, "No schedule is active.")
            return
        track, run = self._remembered.get(vehicle_id) or VehicleState(), self._run_store.run_of(vehicle_id)
        if run and run.state in TRACKED and not track.progress_of(run):
            track = replace(track, progress=history.recover_progress(run, plan, before=fix.timestamp))
        followed = follow(fix, track, plan, self._run_store, auto=vehicle_id in self._automatic)
        self.tracks[vehicle_id] = self._remembered[vehicle_id] = followed.track
        self._visits += followed.visits
        if followed.run:
            self._fixes.append((followed.run.id, fix))
        if not followed.fresh:
            self.tally.drop(vehicle_id, Outcome.NOT_NEWER, "It repeats, or comes after, a later fix.")
        elif followed.run is None:
            self.tally.drop(vehicle_id, Outcome.NO_RUN)
        else:
            self.tally.accept()


def drain(shard: int) -> None:
    redis, plan = redis_client.shared(), current_plan()
    lease = redis.lock(keys.inbox_lease(shard), timeout=LEASE_S, blocking=False)
    if not lease.acquire():
        return  # its holder looks again once it has let go
    try:
        if not redis.exists(keys.GATE_READY):
            mirror.rebuild(redis)
        if readings := inbox.peek(redis, shard, settings.TELEMETRY_BATCH_SIZE):
            batch = Batch(redis, lease, plan, readings)
            _finish(redis, lease, shard, batch, batch.take())
    except (LockNotOwnedError, WatchError):
        logger.warning("The lease on shard %s was lost, so its batch is left for the next task.", shard)
    finally:
        redis_client.release(lease)
    redis.delete(keys.inbox_pending(shard))
    if redis.exists(keys.inbox(shard)):
        inbox.wake(redis, [shard])


def _finish(redis: Client, lease: Lock, shard: int, batch: Batch, taken: int) -> None:
    """Save the tracks and trim the inbox, unless the lease is lost: other readings may then be in their place."""
    with redis.pipeline() as pipeline:
        pipeline.watch(lease.name)
        if not lease.owned():
            raise WatchError
        pipeline.multi()
        tracks.save(pipeline, batch.tracks, batch.occupancies)
        batch.tally.write(pipeline, time.time())
        inbox.trim(pipeline, shard, taken)
        pipeline.execute()
