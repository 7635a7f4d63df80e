from datetime import timedelta

from django.utils import timezone

from databus.operations import tasks
from databus.operations.models import FailedTask
from feed.timetable.clock import DAY_S
from realtime_engine.runs.models import Arrival, Position, Run
from tests.harness import wait_until
from tests.servers import queued


def test_old_positions_go_a_turn_at_a_time_and_new_ones_stay(agency, monkeypatch):
    monkeypatch.setattr(tasks, "ROWS_PER_STEP", 4)
    monkeypatch.setattr(tasks, "CLEANING_TURN_S", 0)
    agency.start_run()
    agency.drive()
    for position in Position.objects.order_by("id")[:10]:
        position.timestamp -= 31 * DAY_S
        position.save()
    queued("schedule_engine")
    for left in (12, 8, 6):
        tasks.clean_positions()
        assert Position.objects.count() == left
        assert wait_until(lambda: queued("schedule_engine")) == [("clean_positions", [])]
    tasks.clean_positions()
    assert (Position.objects.count(), queued("schedule_engine")) == (6, [])


def test_only_runs_that_ended_long_ago_go_and_their_history_with_them(agency, settings):
    old = agency.start_run("7")
    agency.drive()
    agency.send_event(old.id, "run_completed")
    still_open = agency.start_run("8", "later")
    tasks.clean_runs()
    assert Run.objects.count() == 2
    settings.RETENTION_DAYS = {"runs": 0}
    tasks.clean_runs()
    assert (Run.objects.get(), Arrival.objects.count()) == (still_open, 0)


def test_old_failures_go(db):
    for days in (1, 31):
        FailedTask.objects.create(name=str(days), failed_at=timezone.now() - timedelta(days))
    tasks.clean_failed_tasks()
    assert FailedTask.objects.get().name == "1"
