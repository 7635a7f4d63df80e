"""Keeping short turns in step with runs, which drivers' apps and the tracker open and end without knowing of them."""

import time
from datetime import UTC, datetime

from feed.changes import in_force, making, turning
from feed.changes.making import Author
from feed.schedule import active
from feed.timetable.clock import DAY_S
from feed.timetable.timetable import Timetable
from feed.timetable.trips import TripKey
from realtime_engine.runs.models import Run
from realtime_engine.tracking.lifecycle import UNCONFIRMED, State


def catch_up() -> None:
    if timetable := active.timetable():
        now = time.time()
        _record_those_ended_early(timetable, now)
        _follow_later_runs(timetable, now)


def _record_those_ended_early(timetable: Timetable, now: float) -> None:
    recent = Run.objects.filter(ended_at__gt=datetime.fromtimestamp(now - DAY_S, UTC))
    for run in recent.filter(state__in=[State.INTERRUPTED, State.SHORT_TURNED], shortturn=None):
        ending = run.transitions.latest("id")
        turning.record_ended(run, timetable, Author(ending.actor, publish_alert=False))


def _follow_later_runs(timetable: Timetable, now: float) -> None:
    """A plan is handed to the run that has its trip. A vehicle that takes over an ended run's trip will finish it."""
    turns = list(in_force.short_turns(timetable, now))
    named = Run.objects.filter(
        trip_id__in={turn.trip_id for turn in turns}, start_date__in={turn.key.start_date for turn in turns}
    )
    standing = named.exclude(state__in=[*UNCONFIRMED, State.CANCELLED]).order_by("id")
    latest = {_present_key(run.key, timetable): run for run in standing}
    for turn in turns:
        if (run := latest.get(_present_key(turn.key, timetable))) is None:
            continue
        if turn.run_id and run.id > turn.run_id:
            making.undo(turn, run.transitions.earliest("id").actor)
        elif not (turn.run_id or run.ended_at) and (cut := turn.for_core(timetable)):
            sequence = cut.instance.trip.timing.sequences[cut.last_index]
            if run.short_turn_sequence != sequence:
                Run.objects.filter(id=run.id).update(short_turn_sequence=sequence)


def _present_key(key: TripKey, timetable: Timetable) -> TripKey:
    instance = timetable.instance(key)
    return instance.key if instance else key
