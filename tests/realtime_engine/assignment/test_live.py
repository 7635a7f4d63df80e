"""Assignment through the inbox, SQL and Redis. Vehicles 7 and 8 fall in different shards."""

import pytest

from realtime_engine import keys
from realtime_engine.fleet.models import Vehicle
from realtime_engine.runs import mirror, transitions
from realtime_engine.runs.models import Run
from realtime_engine.telemetry import inbox


@pytest.fixture
def agency(agency):
    assert inbox.shard_of("7") != inbox.shard_of("8")
    Vehicle.objects.update(auto=True)
    mirror.rebuild(agency.redis)
    return agency


def open_runs():
    return {run.vehicle_id: (run.trip_id, run.origin) for run in Run.objects.open()}


def events(run):
    return [step.event for step in run.transitions.all()]


def test_a_vehicle_gets_its_run_by_the_ordinary_events_and_is_published(agency):
    agency.drive()
    run = Run.objects.get()
    assert events(run) == [*transitions.CONFIRM, "run_tracking_started", "run_started"]
    assert agency.redis.get("vehicle:7:current_run") == str(run.id).encode()
    (entity,) = agency.build("vehicle_positions").entity
    assert (entity.vehicle.vehicle.id, entity.vehicle.trip.trip_id) == ("7", "out")


def test_the_runs_page_says_why_its_trip_was_chosen(agency, admin_client):
    agency.drive()
    page = admin_client.get(f"/admin/runs/run/{Run.objects.get().id}/change/").text
    assert "The vehicle left Stop A and followed route R towards Stop D for 200 m, on time for this trip." in page


def test_a_vehicle_with_no_trip_is_neither_published_nor_stored(agency):
    for after_s in range(0, 301, 20):
        agency.send_fix(1500, after_s)
    agency.process()
    assert not Run.objects.exists()
    assert not agency.build("vehicle_positions").entity


def test_a_trip_id_in_a_fix_assigns_it_and_takes_it_from_a_guess(agency):
    agency.drive("7", to_s=200)
    agency.drive("8", from_s=200, trip_id="out")
    agency.drive("7", from_s=220)
    assert open_runs() == {"8": ("out", "reported")}
    assert events(Run.objects.get(vehicle="7"))[-1] == "run_reassigned"


def test_a_person_overrules_a_guess_and_is_not_overruled(agency):
    agency.drive(to_s=100)
    agency.start_run("7", "later")
    agency.drive(from_s=120, to_s=200)
    agency.drive(from_s=220, trip_id="out")
    assert open_runs() == {"7": ("later", "person")}


def test_a_run_that_a_person_ended_is_not_opened_again(agency):
    agency.drive(to_s=100)
    agency.send_event(Run.objects.get().id, "run_interrupted")
    agency.drive(from_s=120)
    assert Run.objects.get().state == "Interrupted"


def test_two_vehicles_in_different_shards_do_not_fight_over_one_trip(agency):
    for after_s in range(0, 301, 20):
        for vehicle_id in "78":
            agency.drive(vehicle_id, after_s, after_s)
    assert [(run.trip_id, run.state) for run in Run.objects.all()] == [("out", "In Progress")]


def test_a_run_outlives_the_loss_of_what_redis_remembered(agency):
    agency.drive(to_s=100)
    agency.redis.delete(keys.track("7"))
    agency.drive(from_s=120)
    assert Run.objects.get().state == "In Progress"
