"""A change made through the API is seen by assignment, sign-on, tracking, history and the other alerts."""

import pytest
from django.contrib.auth.models import User
from django.db import transaction

from feed.alerts.models import Alert
from feed.changes import commands
from feed.changes.alert_text import Author
from feed.changes.in_force import current_plan
from realtime_engine.fleet.models import Vehicle
from realtime_engine.runs import mirror
from realtime_engine.runs.models import Run
from tests.dispatching import alerts, built, key_of, post, updates


def cancel(agency, trip_id):
    """Cancel a trip, and give what undoes that."""
    path = f"/api/cancellations/{post(agency, 'cancellations', **key_of(trip_id)).json()['id']}/"
    return lambda: agency.dispatcher.delete(path)


def headers():
    """What follows the trip's name in each alert, of which the feed and the API must have the same."""
    texts = [alert.header_text.translation[0].text for alert in alerts()]
    assert sorted(texts) == sorted(Alert.objects.published().values_list("header", flat=True))
    return [text.partition("to Stop D ")[2].partition(" on ")[0] for text in texts]


@pytest.mark.parametrize("reported", [{}, {"trip_id": "out"}])
def test_no_bus_is_put_on_a_cancelled_trip_until_that_is_undone(agency, reported):
    Vehicle.objects.update(auto=True)
    mirror.rebuild(agency.redis)
    undo = cancel(agency, "out")
    agency.drive(to_s=160, **reported)
    assert not Run.objects.exists()
    undo()
    agency.drive(from_s=180, **reported)
    assert Run.objects.get().trip_id == "out"


def test_a_whole_block_passes_over_its_cancelled_trip(agency):
    agency.add_trip("again", "ABCD", 1800, block_id="1")
    agency.import_schedule()
    run = agency.start_run(whole_block=True)
    agency.drive()
    cancel(agency, "back")
    assert agency.send_event(run.id, "run_completed").json()["next_trip"]["trip_id"] == "again"
    assert Run.objects.open().get().trip_id == "again"


def test_a_cancelled_trip_is_not_offered_and_is_refused_with_the_reason_until_that_is_undone(agency, client):
    def offered():
        page = client.get("/driver/trips/", {"vehicle": "7", "route": "R"}).context
        in_app = agency.dispatcher.get("/api/find-trips/?route_id=R").json()
        return {each.query for each in page["earlier"] + page["coming"]}, {each["trip_id"] for each in in_app}

    client.force_login(User.objects.create_user("driver"))
    on_page, _ = before = offered()
    undo = cancel(agency, "back")
    (link,), trip_ids = on_page - offered()[0], offered()[1]
    assert ("trip_id=back" in link, trip_ids) == (True, {"out", "later"})

    reason = "Trip back is cancelled, so no vehicle can be put on it."
    reply = agency.create_run(trip_id="back", schedule_relationship="SCHEDULED")
    assert (reply.status_code, reply.json()["errors"]) == (422, {"trip_id": reason})
    assert all(reason in send(f"/driver/confirm/?{link}", follow=True).text for send in (client.get, client.post))
    assert "está cancelado" in client.post(f"/driver/confirm/?{link}", follow=True, HTTP_ACCEPT_LANGUAGE="es").text
    assert not Run.objects.open().exists()
    undo()
    assert (offered(), agency.create_run(trip_id="back").status_code) == (before, 200)


def test_a_run_cannot_be_confirmed_once_its_trip_is_cancelled(agency, client):
    client.force_login(User.objects.create_user("driver"))
    run_id = agency.create_run(operator_id="driver").json()["run_id"]
    undo = cancel(agency, "out")
    assert agency.send_event(run_id, "run_confirmed_by_operator").status_code == 422
    assert "is cancelled" in client.post(f"/driver/runs/{run_id}/", {"action": "confirm"}, follow=True).text
    undo()
    assert agency.send_event(run_id, "run_confirmed_by_operator").status_code == 200


def test_a_board_left_open_assigns_no_vehicle_to_a_trip_since_cancelled(agency, desk):
    cancel(agency, "back")
    page = desk.post("/dispatch/trip/", {"form": "assign", "vehicle": "7"}, query_params=key_of("back"), follow=True)
    assert ("is cancelled, so no vehicle" in page.text, Run.objects.exists()) == (True, False)


def test_a_closed_stop_is_in_neither_feed_and_gets_no_arrival(agency):
    run = agency.start_run()
    made = post(agency, "stop-closures", stop_id="B", start="2020-01-01T00:00").json()
    agency.drive(to_s=240)
    agency.drive(from_s=260)
    post(agency, "stop-closures", stop_id="C")
    assert (built("vehicle_positions").entity[0].vehicle.stop_id, updates()["out"]) == ("D", "cD")
    agency.dispatcher.delete(f"/api/stop-closures/{made['id']}/")
    assert [each.stop_id for each in run.arrivals.all()] == ["A"]


def test_a_trip_has_one_alert_through_a_turn_an_interruption_a_relief_bus_and_a_cancellation(agency):
    run = agency.start_run()
    agency.drive()
    alert_id = post(agency, "short-turns", **key_of("out"), stop_id="C").json()["alert_id"]
    agency.send_event(run.id, "run_interrupted")
    assert post(agency, "short-turns", **key_of("out"), stop_id="B").status_code == 422
    assert (headers(), updates()["out"]) == (["goes no farther than Stop B"], "cd")
    agency.start_run("8")
    assert (headers(), updates()["out"]) == (["goes no farther than Stop C"], "d")
    undo = cancel(agency, "out")
    agency.dispatcher.patch(f"/api/alerts/{alert_id}/", {"description": "Edited meanwhile"}, "json")
    assert headers() == ["is cancelled"]
    undo()
    assert headers() == ["goes no farther than Stop C"]


def test_swapping_the_bus_just_before_a_turn_keeps_the_order(agency):
    agency.start_run()
    post(agency, "short-turns", **key_of("out"), stop_id="B")
    agency.drive(to_s=160)
    agency.start_run("8", reassign=True)
    assert (headers(), updates()["out"]) == (["goes no farther than Stop B"], "cd")


def test_an_alert_that_a_dispatcher_archived_is_not_brought_back(agency):
    alert_id = post(agency, "short-turns", **key_of("out"), stop_id="C").json()["alert_id"]
    agency.dispatcher.patch(f"/api/alerts/{alert_id}/", {"state": "archived"}, "json")
    cancel(agency, "out")()
    assert headers() == []


def test_the_plan_is_kept_until_a_change_and_forgets_one_that_is_rolled_back(agency):
    assert current_plan() is current_plan()
    with transaction.atomic():
        commands.close_stop(Author("dispatcher"), "C")
        assert updates()
        transaction.set_rollback(True)
    post(agency, "stop-closures", stop_id="D")
    assert updates()["later"] == "d"
