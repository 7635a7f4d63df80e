"""Stores runs' fixes and arrivals. Writing a batch twice stores it once."""

from collections.abc import Sequence

from django.db import connection, transaction
from msgspec.structs import asdict

from feed.plan.plan import Plan
from realtime_engine.runs.models import Arrival, Position
from realtime_engine.tracking.advance import advance
from realtime_engine.tracking.fix import Fix
from realtime_engine.tracking.lifecycle import OpenRun
from realtime_engine.tracking.progress import Progress
from realtime_engine.tracking.visits import Visit

RECOVERY_STEP_S = 10  # recovering progress does not need every fix of a fast tracker

_FIX_COLUMNS = ("timestamp", "latitude", "longitude", "bearing", "speed_mps", "odometer_m")
# Plain SQL, since building a model instance for each fix would cost more than matching it.
_INSERT_POSITION = f"""
    INSERT INTO {Position._meta.db_table} (run_id, {", ".join(_FIX_COLUMNS)})
    VALUES (%s, %s, %s, %s, %s, %s, %s) ON CONFLICT DO NOTHING
"""


def record(fixes: Sequence[tuple[int, Fix]], visits: Sequence[Visit], now: float) -> None:
    """Store fixes, each given with its run's id, and visits."""
    rows = [
        (run_id, fix.timestamp, fix.latitude, fix.longitude, fix.bearing, fix.speed_mps, fix.odometer_m)
        for run_id, fix in fixes
    ]
    latest = {(visit.run_id, visit.stop_sequence): visit for visit in visits}
    arrivals = [Arrival(**asdict(visit), recorded_at=now) for visit in latest.values()]
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        cursor.executemany(_INSERT_POSITION, rows)
        Arrival.objects.bulk_create(
            arrivals,
            update_conflicts=True,
            unique_fields=["run", "stop_sequence"],
            update_fields=["departed_at", "recorded_at"],
        )


def recover_progress(run: OpenRun, plan: Plan, before: float) -> Progress | None:
    """Follow a run's stored fixes again, for when Redis has lost its progress."""
    instance, progress = plan.instance(run.key), None
    stored = Position.objects.filter(run_id=run.id, timestamp__lt=before).order_by("timestamp")
    for row in stored.values_list(*_FIX_COLUMNS):
        fix = Fix(run.vehicle_id, *row)
        if progress is None or fix.timestamp >= progress.fix.timestamp + RECOVERY_STEP_S:
            progress, _ = advance(progress, fix, run, instance)
    return progress
