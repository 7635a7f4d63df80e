"""Carrying a block on when a run ends by something other than a fix."""

from typing import Any

from django.dispatch import receiver

from feed.schedule import active
from realtime_engine.pipeline.whole_block import carry_on
from realtime_engine.runs.signals import vehicle_freed
from realtime_engine.runs.store import SqlRunStore
from realtime_engine.tracking.lifecycle import OpenRun


@receiver(vehicle_freed)
def _open_next_trip(run: OpenRun, now: float, **kwargs: Any) -> None:
    if run.whole_block and (timetable := active.timetable()):
        carry_on(run, None, now, timetable, SqlRunStore([run.vehicle_id]))
