"""Carries runs over to the names that a new schedule gives their trips."""

import time
from typing import Any

from django.db import connection
from django.dispatch import receiver

from feed.plan.handover import Handover
from feed.plan.plan import Plan
from feed.schedule.activation import schedule_replaced
from feed.timetable.clock import format_date
from realtime_engine.runs import transitions
from realtime_engine.runs.models import IS_OPEN, Run
from realtime_engine.tracking.lifecycle import Event

_RENAME_TRIP = f"UPDATE {Run._meta.db_table} SET trip_id = %s, start_time = %s, route_id = %s WHERE id = %s"


@receiver(schedule_replaced)
def _carry_runs_over(handover: Handover, **kwargs: Any) -> None:
    """Rename the trips of today's runs. An open run whose trip is gone stays open, unless its id means another trip."""
    now, printed = time.time(), Plan(handover.new)
    still_open = Run.objects.open().select_for_update(no_key=True).for_core()
    first_day = format_date(handover.old.days_between(now, now)[0])
    ended = Run.objects.filter(start_date__gte=first_day).exclude(IS_OPEN).for_core()
    successors = {run: handover.trip(run.key) for run in (*still_open, *ended)}
    rows = [
        (key.trip_id, key.start_time, instance.trip.route_id, run.id)
        for run, (key, lost_digest) in successors.items()
        if not lost_digest and (instance := printed.instance(key))
        if (key, instance.trip.route_id) != (run.key, run.route_id)
    ]
    taken = {successors[run][0] for run in still_open if successors[run][0] != run.key}
    for run in still_open:
        key, lost_digest = successors[run]
        if key == run.key and (key in taken or (lost_digest and printed.instance(key))):
            transitions.move(run, Event.REASSIGNED, now)
    with connection.cursor() as cursor:  # by way of names that no other run has, since two may swap their ids
        cursor.executemany(_RENAME_TRIP, [(f"#{run_id}", "", route_id, run_id) for *_, route_id, run_id in rows])
        cursor.executemany(_RENAME_TRIP, rows)
