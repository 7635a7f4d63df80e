import time
from urllib.parse import urlencode

import pytest
from django.contrib.auth.models import User

from feed.changes.in_force import current_plan
from feed.changes.models import Cancellation, ShortTurn, StopClosure
from feed.timetable.clock import DAY_S, parse_date
from realtime_engine.runs.models import Run
from schedule_engine.board import rows
from tests.dispatching import alerts, drop_stop, instance_of, key_of, updates


def statuses(desk, **query):
    shown = desk.get("/dispatch/", query).context["rows"]
    return {row["trip"].id: row["status"].value for row in shown if row["key"]._asdict() == key_of(row["trip"].id)}


def act(desk, trip_id, form, **fields):
    run = Run.objects.open().filter(trip_id=trip_id).first()
    body = {"form": form, "run": run.id if run else ""} | fields
    return desk.post(f"/dispatch/trip/?{urlencode(key_of(trip_id))}", body, follow=True)


def test_the_board_is_for_dispatchers(agency, client):
    assert client.get("/dispatch/").url == "/login/?next=/dispatch/"
    agency.user("driver")
    client.force_login(User.objects.get(username="driver"))
    assert client.post("/dispatch/cancel/", {"what": "everything"}).status_code == 403


def test_with_no_schedule_the_board_says_what_it_needs(admin_client):
    assert "The board needs a schedule" in admin_client.get("/dispatch/").text


def test_a_trip_goes_from_having_no_vehicle_to_finished(agency, desk):
    assert statuses(desk) == {"out": "no-vehicle", "back": "upcoming", "later": "upcoming"}
    act(desk, "out", "assign", vehicle="7", whole_block="on")
    assert Run.objects.values_list("state", "whole_block").get() == ("Confirmed", True)
    assert statuses(desk, show="silent") == {"out": "silent"}
    agency.drive()
    assert statuses(desk, q="7") == {"out": "running"}
    act(desk, "out", "end")
    assert "out" not in statuses(desk)
    assert rows.of_trip(current_plan(), instance_of("out"), time.time()).status == "finished"


def test_a_bus_is_late_and_then_silent(agency, desk):
    agency.add_trip("earlier", "ABCD", DAY_S - 400)  # of yesterday's service, so never before 00:00:00
    agency.import_schedule()
    agency.start_run(trip_id="earlier")
    agency.drive()
    late, silent = (rows.of_trip(current_plan(), instance_of("earlier"), agency.started_at + s) for s in (300, 400))
    assert (late.status, late.delay_s, silent.status) == ("late", pytest.approx(400, abs=20), "silent")


def test_vehicles_that_report_with_no_run_are_listed(agency, desk):
    agency.send_fix(0, 300, "8")
    assert [vehicle_id for vehicle_id, _ in desk.get("/dispatch/").context["spare"]] == ["8"]
    act(desk, "later", "assign", vehicle="8")
    assert desk.get("/dispatch/").context["spare"] == []


def test_a_vehicle_is_taken_off_its_run_only_when_the_dispatcher_says_so(agency, desk):
    agency.start_run()
    assert "already has a run" in act(desk, "later", "assign", vehicle="7").text
    act(desk, "later", "assign", vehicle="7", reassign="on")
    assert Run.objects.open().get().trip_id == "later"


def test_a_page_that_is_out_of_date_ends_nobody_elses_run(agency, desk):
    run = agency.start_run()
    assert "Nothing was done" in act(desk, "out", "end", run=run.id - 1).text
    assert Run.objects.open().exists()


@pytest.mark.parametrize(
    ("fields", "state", "told"),
    [
        ({"action": "cancel"}, "In Progress", {"out": "canceled"}),
        ({"action": "cancel-block"}, "In Progress", {"out": "canceled", "back": "canceled"}),
        ({"action": "turn-at", "stop": 2}, "In Progress", {"out": "Cd"}),
        ({"action": "turn-now"}, "Short Turned", {"out": "cd"}),
        ({"action": "interrupt"}, "Interrupted", {"out": "cd"}),
    ],
)
def test_a_change_made_on_a_trips_page_reaches_riders_and_can_be_undone(agency, desk, fields, state, told):
    agency.start_run()
    agency.drive()
    (listed,) = act(desk, "out", "change", **fields, publish_alert="on").context["changes"]
    assert (Run.objects.get().state, updates(), len(alerts())) == (state, told, 1)
    assert "Undo" in desk.get("/dispatch/trip/", key_of("out")).text
    desk.post(f"/dispatch/changes/{listed['change'].kind}/{listed['change'].pk}/undo/")
    assert (updates().get("out", "CD"), alerts()) == ("CD", [])


def test_a_whole_day_is_cancelled_in_one_action_and_its_alert_can_follow(desk):
    desk.post("/dispatch/cancel/", {"what": "everything", "day": parse_date(key_of("out")["start_date"])})
    assert (set(statuses(desk).values()), alerts()) == ({"cancelled"}, [])
    for _ in range(2):
        desk.post(f"/dispatch/changes/cancellation/{Cancellation.objects.get().pk}/alert/")
    (alert,) = alerts()
    assert alert.header_text.translation[0].text.startswith("No service on")


def test_a_stop_is_found_and_closed_and_the_board_says_when_it_is_gone(agency, desk):
    assert desk.get("/dispatch/close-stop/", {"q": "stop c"}).context["stops"] == [("C", "Stop C (C)")]
    desk.post("/dispatch/close-stop/?stop_id=C", {"end": "2090-01-04T08:00"})
    assert f"{StopClosure.objects.get().end:%H:%M%z}" == "14:00+0000"
    assert updates()["later"] == "c"
    drop_stop(agency, "C")
    assert "The active schedule has no stop C." in desk.get("/dispatch/").text


def test_the_admin_keeps_the_record_of_changes_and_undoes_them(agency, desk):
    act(desk, "later", "change", action="turn-at", stop=1)
    pk = ShortTurn.objects.get().pk
    assert "dispatcher" in desk.get(f"/admin/changes/shortturn/{pk}/change/").text
    desk.post("/admin/changes/shortturn/", {"action": "undo", "_selected_action": pk})
    assert updates() == {}


def test_schedule_text_stays_text_and_the_board_speaks_spanish(agency, desk):
    agency.add_trip("<i>", "AB", 600, trip_headsign="<script>")
    agency.import_schedule()
    page = desk.get("/dispatch/", headers={"Accept-Language": "es"}).text
    assert "Sin vehículo" in page
    assert ("&lt;script&gt;" in page, "<script>" in page, "<i>" in page) == (True, False, False)


def test_an_address_that_makes_no_sense_is_no_error(desk):
    for query in ("day=0001-01-01", "day=x&show=x&route=x&page=x", "q=%00"):
        assert desk.get(f"/dispatch/?{query}").status_code == 200
    for query in ("", "trip_id=out&start_date=99991231", "trip_id=%00&start_date=20270104"):
        assert desk.get(f"/dispatch/trip/?{query}").url == "/dispatch/"
