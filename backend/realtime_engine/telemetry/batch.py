"""A batch of readings on its way through the core, and what it leaves to be stored."""

import logging
import time
from collections.abc import Sequence

from django.db import Error as SQLError
from django.db import transaction
from msgspec.structs import replace
from redis import RedisError
from redis.lock import Lock

from feed.timetable.timetable import Timetable
from realtime_engine.runs import history
from realtime_engine.runs.ledger import StoredLedger
from realtime_engine.state import Client
from realtime_engine.telemetry import gate, tracks
from realtime_engine.telemetry.outcomes import Outcome, Tally
from realtime_engine.tracking.fix import Fix, Occupancy, Reading
from realtime_engine.tracking.follow import follow
from realtime_engine.tracking.lifecycle import TRACKED
from realtime_engine.tracking.track import Track
from realtime_engine.tracking.visits import Visit

logger = logging.getLogger(__name__)

WORK_S = 2  # a batch stops here, well inside its lease, and leaves the rest for the next


class Batch:
    def __init__(self, redis: Client, lease: Lock, timetable: Timetable | None, readings: Sequence[Reading]) -> None:
        vehicle_ids = {reading.vehicle_id for reading in readings}
        counted_ids = {reading.vehicle_id for reading in readings if isinstance(reading, Occupancy)}
        self._lease, self._readings = lease, readings
        self.tracks: dict[str, Track] = {}
        self.occupancies = tracks.load_occupancies(redis, counted_ids)
        self.tally = Tally()
        self._fixes: list[tuple[int, Fix]] = []
        self._visits: list[Visit] = []
        self._timetable = timetable
        self._ledger = StoredLedger(vehicle_ids)
        self._remembered = tracks.load(redis, vehicle_ids)
        self._automatic = gate.automatic(redis, vehicle_ids)

    def take(self) -> int:
        """Follow the readings, and store their history. Gives how many of them there was time for."""
        deadline, taken = time.monotonic() + WORK_S, 0
        for reading in self._readings:
            if isinstance(reading, Occupancy):
                self._take_occupancy(reading)
            else:
                with self._ledger.step():
                    self._take_safely(reading)
                    if self._ledger.has_ended_a_run:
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
        vehicle_id, timetable = fix.vehicle_id, self._timetable
        if timetable is None:
            self.tally.drop(vehicle_id, Outcome.NO_RUN, "No schedule is active.")
            return
        track, run = self._remembered.get(vehicle_id) or Track(), self._ledger.run_of(vehicle_id)
        if run and run.state in TRACKED and not track.progress_of(run):
            track = replace(track, progress=history.recover_progress(run, timetable, before=fix.timestamp))
        followed = follow(fix, track, timetable, self._ledger, auto=vehicle_id in self._automatic)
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
