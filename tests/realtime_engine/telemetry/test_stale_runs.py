import time

from feed.changes.in_force import current_plan
from realtime_engine import presence, tasks
from realtime_engine.presence import Part
from realtime_engine.runs.models import Run
from realtime_engine.telemetry.stale_runs import overdue_runs
from realtime_engine.tracking.fix import Fix
from realtime_engine.tracking.lifecycle import Event
from realtime_engine.tracking.silence import EXPIRED_S, overdue
from realtime_engine.tracking.track import Track
from tests.town import place


def due(agency, after_s):
    return [event for _, event in overdue_runs(agency.redis, current_plan(), time.time() + after_s)]


def listen(agency, since):
    for part in Part:
        presence.mark(agency.redis, part, since, 600)


def test_silence_loses_the_signal_and_then_expires_the_run(agency):
    run = agency.start_run()
    agency.drive()
    listen(agency, agency.started_at)
    assert due(agency, 0) == []
    assert due(agency, 70) == ["run_tracking_lost"]
    tasks.run_lifecycle_event(run.id, "run_tracking_lost")
    assert due(agency, 70) == []
    assert due(agency, 610) == ["run_tracking_expired"]


def test_an_outage_of_our_own_is_not_the_vehicles_silence(agency):
    agency.start_run()
    agency.drive()
    assert due(agency, 3600) == []
    listen(agency, time.time() + 3590)
    assert due(agency, 3600) == []


def test_a_vehicle_whose_fixes_are_waiting_is_not_silent(agency):
    agency.start_run()
    agency.drive(to_s=200)
    listen(agency, agency.started_at)
    agency.send_fix(1500, 300)
    assert due(agency, 70) == []


def test_a_run_that_nobody_confirms_expires_even_though_its_vehicle_reports(agency):
    run = Run.objects.get(id=agency.create_run().json()["run_id"]).for_core()
    now = run.opened_at + EXPIRED_S + 1
    track = Track(Fix("7", now, *place(0)))
    assert overdue(run, track, current_plan(), now, listening_since=0) is Event.TRACKING_EXPIRED
