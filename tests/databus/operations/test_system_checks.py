from pathlib import Path

import pytest

from databus.celery import app
from databus.operations.beat_entries import beat_entries
from databus.operations.system_checks import check_routing

CONTRACT = {
    "scan-stale-runs-every-30s": ("realtime_engine.tasks.scan_stale_runs", "realtime_engine", "every 30 s"),
    "fetch-positions": ("realtime_engine.tasks.fetch_positions", "realtime_engine", "every 10 s"),
    "build-vehicle-positions-every-15s": (
        "schedule_engine.tasks.build_vehicle_positions",
        "schedule_engine",
        "every 15 s",
    ),
    "build-trip-updates-every-15s": ("schedule_engine.tasks.build_trip_updates", "schedule_engine", "every 15 s"),
    "build-schedule-daily": ("schedule_engine.tasks.build_schedule", "schedule_engine", "every day"),
}


def test_the_schedule_keeps_its_public_names_and_every_entry_expires():
    entries = {entry.name: (entry.task, entry.queue, entry.frequency) for entry in beat_entries()}
    assert entries.items() >= CONTRACT.items()
    assert all(entry.options["expires"] > 0 for entry in beat_entries())
    assert check_routing() == []


def test_the_docs_list_exactly_the_scheduled_tasks():
    page = (Path(__file__).parents[3] / "docs" / "workers.md").read_text()
    listed = [
        line for line in page.partition("## Scheduled tasks")[2].partition("\n## ")[0].splitlines() if "| `" in line
    ]
    assert listed == [f"| `{e.name}` | {e.purpose} | `{e.queue}` | {e.frequency} |" for e in beat_entries()]


@pytest.mark.parametrize("queue", ["elsewhere", None])
def test_a_task_on_a_queue_that_nobody_consumes_fails_the_check(monkeypatch, queue):
    monkeypatch.setattr(app.tasks["realtime_engine.tasks.run_lifecycle_event"], "queue", queue)
    assert [error.id for error in check_routing()] == ["databus.E001"]


@pytest.mark.parametrize(
    ("entry", "code"),
    [
        ({"task": "realtime_engine.tasks.catch_up", "options": {"queue": "elsewhere"}}, "databus.E001"),
        ({"task": "no.such.task"}, "databus.E002"),
    ],
)
def test_a_beat_entry_that_leads_nowhere_fails_the_check(monkeypatch, entry, code):
    monkeypatch.setitem(app.conf.beat_schedule, "stray", entry)
    assert [error.id for error in check_routing()] == [code]
