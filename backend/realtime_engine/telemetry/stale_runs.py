"""Finds the runs that have fallen silent, expired or been abandoned."""

from collections.abc import Iterator

from feed.plan.plan import Plan
from realtime_engine import presence
from realtime_engine.assignment.state import VehicleState
from realtime_engine.fleet import tracks
from realtime_engine.presence import Part
from realtime_engine.redis_client import Client
from realtime_engine.runs.models import Run
from realtime_engine.telemetry import inbox
from realtime_engine.tracking.lifecycle import Event, OpenRun
from realtime_engine.tracking.silence import overdue

SCAN_GAP_S = 100  # a longer gap between scans means that the scheduler, the broker or the workers were down
BACKLOG_S = 10


def overdue_runs(redis: Client, plan: Plan, now: float) -> Iterator[tuple[OpenRun, Event]]:
    """Each run with the event that is due. Silence counts only while Databús listens, so an outage expires nothing."""
    presence.mark(redis, Part.STALE_SCAN, now, SCAN_GAP_S)
    if (listening_since := presence.since(redis, Part.CONSUMER, Part.WEB, Part.STALE_SCAN)) is None:
        return
    behind = {shard for shard, since in inbox.waiting_since(redis).items() if now - since > BACKLOG_S}
    runs = [run for run in Run.objects.open().for_core() if inbox.shard_of(run.vehicle_id) not in behind]
    remembered = tracks.load(redis, [run.vehicle_id for run in runs])
    for run in runs:
        if event := overdue(run, remembered.get(run.vehicle_id) or VehicleState(), plan, now, listening_since):
            yield run, event
