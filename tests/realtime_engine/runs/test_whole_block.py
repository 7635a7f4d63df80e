import pytest

from realtime_engine.runs import commands
from realtime_engine.runs.models import Run
from realtime_engine.tasks import run_lifecycle_event


@pytest.fixture
def run(agency):
    """Vehicle 7 has the whole of block 1, and is half way along its first trip."""
    agency.add_trip("again", "ABCD", 1800, block_id="1")
    agency.import_schedule()
    agency.user("driver")
    run = agency.start_run(whole_block=True, operator_id="driver")
    agency.drive(to_s=200)
    return run


def open_trips():
    return {run.vehicle_id: run.trip_id for run in Run.objects.open()}


def test_reaching_the_last_stop_opens_the_next_trip_for_the_same_operator(agency, run):
    for after_s in range(210, 301, 10):
        agency.send_fix(1000 + (after_s - 200) * 20, after_s)
    agency.process()
    following = Run.objects.open().get()
    assert (following.trip_id, following.state, following.operator.username) == ("back", "Tracking", "driver")
    assert following.whole_block


@pytest.mark.parametrize(
    ("event", "expected"),
    [("run_completed", {"7": "back"}), ("run_short_turned", {"7": "back"}), ("run_interrupted", {})],
)
def test_a_run_ended_by_hand_leads_on_unless_it_was_interrupted(agency, run, event, expected):
    agency.send_event(run.id, event)
    assert open_trips() == expected


def test_ending_the_run_outright_ends_the_block(run):
    commands.end(run.id, "dispatcher")
    assert open_trips() == {}


def test_moving_the_vehicle_ends_the_block(agency, run):
    agency.create_run("7", "later", reassign=True)
    assert open_trips() == {"7": "later"}


def test_a_silent_tracker_is_awaited_on_one_more_trip_and_no_longer(run):
    run_lifecycle_event(run.id, "run_tracking_lost")
    run_lifecycle_event(run.id, "run_tracking_expired")
    assert open_trips() == {"7": "back"}
    run_lifecycle_event(Run.objects.open().get().id, "run_tracking_expired")
    assert open_trips() == {}


def test_a_trip_that_a_person_gave_to_another_vehicle_is_passed_over(agency, run):
    agency.start_run("8", "back")
    agency.send_event(run.id, "run_completed")
    assert open_trips() == {"7": "again", "8": "back"}


def test_a_single_run_is_only_offered_the_next_trip_which_create_run_takes(agency):
    run = agency.start_run()
    agency.drive()
    offered = agency.send_event(run.id, "run_completed").json()["next_trip"]
    assert (offered["trip_id"], open_trips()) == ("back", {})
    assert agency.create_run(**offered).json()["next_trip"] is None
    assert open_trips() == {"7": "back"}


def test_only_a_dispatcher_assigns_a_block_and_only_where_there_is_one(agency):
    refusals = (
        agency.create_run(by=agency.user("driver"), whole_block=True),
        agency.create_run("7", "later", whole_block=True),
    )
    assert [(each.status_code, *each.json()["errors"]) for each in refusals] == [
        (403, "whole_block"),
        (422, "whole_block"),
    ]
