from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection
from rest_framework.test import APIClient

from feed.permissions import Role
from realtime_engine.fleet.credentials import issue_vehicle
from realtime_engine.runs.models import Run


def refusal(response):
    assert response.json()["status"] == "error"
    return response.status_code, *response.json()["errors"]


def test_a_run_goes_from_request_to_completion_and_keeps_its_history(agency):
    driver = agency.user("driver")
    created = agency.create_run(by=driver, route_id="R", direction_id=0, shape_id=None, start_date="").json()
    run_id = created["run_id"]
    assert (created["status"], created["run_lifecycle_state"]) == ("success", "Initialized")
    assert agency.redis.get("vehicle:7:current_run") == str(run_id).encode()

    agency.send_event(run_id, "run_confirmed_by_operator", driver)
    agency.drive()
    assert driver.get(f"/api/runs/{run_id}/state/").json()["run_lifecycle_state"] == "In Progress"
    assert agency.redis.smembers("runs:in_progress") == {str(run_id).encode()}

    agency.send_event(run_id, "run_completed", driver, details={"note": "last of the day"})
    history = driver.get(f"/api/runs/{run_id}/history/").json()["transitions"]
    assert [(step["event"], step["to_state"]) for step in history] == [
        ("validate_run", "Validated"),
        ("initialize_run", "Initialized"),
        ("run_confirmed_by_operator", "Confirmed"),
        ("run_tracking_started", "Tracking"),
        ("run_started", "In Progress"),
        ("run_completed", "Completed"),
    ]
    assert history[-1]["details"] == {"note": "last of the day"}
    assert not agency.redis.exists("vehicle:7:current_run", "runs:in_progress")


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"trip_id": None}, (400, "trip_id")),
        ({"start_date": "31/01/2027"}, (400, "start_date")),
        ({"start_date": "00010101"}, (400, "start_date")),
        ({"start_time": "noon"}, (400, "start_time")),
        ({"vehicle_id": "nope"}, (422, "vehicle_id")),
        ({"trip_id": "nope"}, (422, "trip_id")),
        ({"operator_id": "nope"}, (422, "operator_id")),
        ({"route_id": "other"}, (422, "route_id")),
        ({"direction_id": 1}, (422, "direction_id")),
        ({"schedule_relationship": "ADDED"}, (422, "schedule_relationship")),
        ({"start_date": "20190101"}, (422, "start_date")),
        ({"start_time": "99:00:00"}, (422, "start_time")),
    ],
)
def test_a_bad_request_names_its_field_and_opens_no_run(agency, fields, expected):
    assert refusal(agency.create_run(**fields)) == expected
    assert not Run.objects.open().exists()


def test_a_vehicle_a_trip_and_an_operator_each_have_one_open_run(agency):
    driver = agency.user("driver")
    agency.create_run("7", "out", driver)
    assert refusal(agency.create_run("7", "later")) == (422, "vehicle_id")
    assert refusal(agency.create_run("8", "out")) == (422, "trip_id")
    assert refusal(agency.create_run("8", "later", driver)) == (422, "operator_id")
    assert Run.objects.filter(transitions__event="run_rejected", state="Cancelled").count() == 3


@pytest.mark.parametrize("rival", [("7", "later"), ("8", "out")])
def test_two_racing_requests_give_one_run(agency, rival):
    clients, start = [agency.dispatcher, agency.user("other", Role.DISPATCHER)], Barrier(2)

    def request(client, asked):
        start.wait()
        status = agency.create_run(*asked, by=client).status_code
        connection.close()
        return status

    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(request, clients, [("7", "out"), rival])) == [200, 422]
    assert Run.objects.open().count() == 1


def test_only_a_dispatcher_may_reassign(agency):
    first = agency.start_run("7")
    assert refusal(agency.create_run("8", by=agency.user("driver"), reassign=True)) == (403, "reassign")
    assert agency.create_run("8", reassign=True).status_code == 200
    assert first.transitions.last().event == "run_reassigned"


def test_a_person_displaces_a_run_that_no_person_chose(agency):
    issue_vehicle("9", auto=True)
    agency.drive("9", trip_id="out")
    assert Run.objects.open().get().vehicle_id == "9"
    agency.start_run("7", by=agency.user("driver"))
    assert Run.objects.open().get().vehicle_id == "7"


def test_an_event_sent_again_changes_nothing(agency):
    run = agency.start_run()
    agency.drive()
    again = agency.send_event(run.id, "run_confirmed_by_operator")
    assert (again.status_code, again.json()["run_lifecycle_state"]) == (200, "In Progress")
    assert run.transitions.filter(event="run_confirmed_by_operator").count() == 1


def test_events_that_the_state_or_the_sender_forbids_are_refused(agency):
    run = agency.start_run()
    assert refusal(agency.send_event(run.id, "fly")) == (400, "event")
    assert refusal(agency.send_event(run.id, "cancel_run", details={"note": "\0"})) == (400, "details")
    assert refusal(agency.send_event(run.id, "run_completed")) == (422, "event")
    assert refusal(agency.send_event(run.id, "run_tracking_started")) == (422, "event")
    assert refusal(agency.send_event(10**30, "cancel_run")) == (404, "run_id")


def test_operators_act_on_their_own_runs_alone(agency):
    driver, other = agency.user("driver"), agency.user("other")
    run = agency.start_run(by=driver)
    agency.drive()
    assert refusal(agency.send_event(run.id, "run_completed", other)) == (403, "run_id")
    assert refusal(other.get(f"/api/runs/{run.id}/history/")) == (403, "run_id")
    assert refusal(agency.create_run("8", "later", other, operator_id="driver")) == (403, "operator_id")
    assert refusal(agency.send_event(run.id, "run_short_turned", driver)) == (403, "event")
    assert refusal(agency.send_event(run.id, "run_completed", APIClient())) == (401, "detail")
    assert [client.get("/api/runs/").json()["count"] for client in (driver, other, agency.dispatcher)] == [1, 0, 1]
    assert agency.send_event(run.id, "run_short_turned").json()["run_lifecycle_state"] == "Short Turned"


def test_a_driver_app_can_pick_a_trip(agency):
    run, driver = agency.start_run(), agency.user("driver")
    assert [service["route_ids"] for service in driver.get("/api/service-today/").json()] == [["R"]]
    variants = driver.get("/api/which-shapes/?route_id=R").json()
    assert {(each["first_stop"], each["last_stop"]) for each in variants} == {
        ("Stop A", "Stop D"),
        ("Stop D", "Stop A"),
    }
    trips = driver.get(f"/api/find-trips/?route_id=R&date={run.start_date}").json()
    assert [(trip["trip_id"], trip["vehicle_id"]) for trip in trips] == [("out", "7"), ("back", None), ("later", None)]
    assert refusal(driver.get("/api/find-trips/")) == (400, "route_id")


def test_the_admin_shows_a_run_and_can_end_it(agency, admin_client):
    run = agency.start_run()
    agency.drive()
    page = admin_client.get(f"/admin/runs/run/{run.id}/change/").text
    assert "Chosen by dispatcher" in page
    assert "run_started" in page
    admin_client.post("/admin/runs/run/", {"action": "end", "_selected_action": run.id})
    assert (run.transitions.last().event, run.transitions.last().actor) == ("run_completed", "admin")
