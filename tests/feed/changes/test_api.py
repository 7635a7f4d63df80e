import pytest
from google.transit.gtfs_realtime_pb2 import Alert

from feed.changes.models import Cancellation, ShortTurn
from realtime_engine import keys
from tests.dispatching import alerts, built, key_of, post, updates


def test_a_cancellation_is_published_with_its_alert_and_can_be_undone(agency):
    made = post(agency, "cancellations", **key_of("later"), cause="WEATHER").json()
    assert updates() == {"later": "canceled"}
    (alert,) = alerts()
    assert (alert.effect, alert.cause) == (Alert.NO_SERVICE, Alert.WEATHER)
    assert [(each.trip.trip_id, each.route_id) for each in alert.informed_entity] == [("later", "")]
    english, spanish = alert.header_text.translation
    assert "route R to Stop D is cancelled" in english.text
    assert (spanish.language, "ruta R hacia Stop D se cancela" in spanish.text) == ("es", True)
    assert post(agency, "cancellations", **key_of("later")).json()["id"] == made["id"]

    assert agency.dispatcher.delete(f"/api/cancellations/{made['id']}/").status_code == 204
    assert (updates(), alerts()) == ({}, [])
    assert Cancellation.objects.values_list("made_by", "undone_by").get() == ("dispatcher", "dispatcher")
    assert post(agency, "cancellations", **key_of("later")).json()["id"] != made["id"]


def test_a_snow_day_cancels_everything_and_undoing_it_loses_no_run(agency):
    agency.start_run()
    agency.drive()
    made = post(agency, "cancellations", start_date=key_of("out")["start_date"], everything=True).json()
    assert updates() == dict.fromkeys(["out", "back", "later"], "canceled")
    assert [each.agency_id for each in alerts()[0].informed_entity] == ["T"]
    assert not built("vehicle_positions").entity[0].vehicle.HasField("trip")
    agency.dispatcher.delete(f"/api/cancellations/{made['id']}/")
    assert updates() == {"out": "CD", "back": "DCBA"}


def test_changes_share_a_build_until_it_begins(agency):
    post(agency, "cancellations", start_date=key_of("out")["start_date"], block_id="1", publish_alert=False)
    assert (agency.redis.exists(keys.build_pending("trip_updates")), alerts()) == (1, [])
    assert len(agency.build("trip_updates").entity) == 2
    assert not agency.redis.exists(keys.build_pending("trip_updates"))


def test_one_stop_of_a_route_is_closed_with_one_selector(agency):
    assert post(agency, "stop-closures", stop_id="C", route_id="R").status_code == 201
    assert updates() == {"out": "c", "back": "c", "later": "c"}
    assert [(each.route_id, each.stop_id) for each in alerts()[0].informed_entity] == [("R", "C")]


def test_a_moment_at_the_edge_of_the_allowed_years_can_be_read_back(agency):
    edges = {"start": "2000-01-01T00:00:00+14:00", "end": "2199-12-31T23:59:59-12:00"}
    assert post(agency, "stop-closures", stop_id="C", **edges).status_code == 201
    assert [agency.dispatcher.get(f"/api/{path}/").status_code for path in ("stop-closures", "alerts")] == [200, 200]


def test_a_change_to_a_trip_with_no_timetable_always_has_an_alert(agency):
    agency.add_trip("loop", "ABC", 0, route_id="L")
    agency.town.add("frequencies", trip_id="loop", start_time="00:00:00", end_time="26:00:00", headway_secs=3600)
    agency.import_schedule()
    key = agency.start_run(trip_id="loop").key._asdict()
    agency.drive(to_s=160)
    agency.drive(from_s=180)
    post(agency, "stop-closures", stop_id="B", route_id="L", publish_alert=False)
    assert post(agency, "cancellations", **key | {"start_time": None}).status_code == 422
    post(agency, "cancellations", **key, publish_alert=False)
    assert not built("trip_updates").entity
    assert [(each.informed_entity[0].stop_id, each.informed_entity[0].trip.trip_id) for each in alerts()] == [
        ("B", ""),
        ("", "loop"),
    ]


def test_a_short_turn_planned_before_there_is_a_vehicle_ends_its_run_there(agency):
    assert post(agency, "short-turns", **key_of("out"), stop_id="B").status_code == 201
    assert updates() == {"out": "cd"}
    assert [each.stop_id for each in alerts()[0].informed_entity] == ["C", "D"]
    run = agency.start_run()
    agency.drive()
    run.refresh_from_db()
    assert (run.state, updates()) == ("Short Turned", {"out": "cd"})
    assert ShortTurn.objects.get().run_id == run.id


def test_the_alert_of_a_short_turn_on_a_loop_closes_no_stop_that_the_trip_serves(agency):
    agency.add_trip("loop", "ABCBA", 600)
    agency.import_schedule()
    post(agency, "short-turns", **key_of("loop"), stop_id="C")
    (alert,) = alerts()
    assert (alert.effect, [each.stop_id for each in alert.informed_entity]) == (Alert.REDUCED_SERVICE, [""])


def test_a_short_turn_must_lie_ahead_and_undoing_it_lets_the_run_go_on(agency):
    agency.start_run()
    agency.drive()
    assert [post(agency, "short-turns", **key_of("out"), stop_id=stop).status_code for stop in "BD"] == [422, 422]
    made = post(agency, "short-turns", **key_of("out"), stop_id="C").json()
    assert updates() == {"out": "Cd"}
    agency.dispatcher.delete(f"/api/short-turns/{made['id']}/")
    assert updates()["out"] == "CD"


@pytest.mark.parametrize("track_is_lost", [False, True])
def test_a_run_that_its_driver_interrupts_skips_the_rest_until_another_vehicle_takes_over(agency, track_is_lost):
    driver = agency.user("driver")
    run = agency.start_run(by=driver)
    agency.drive()
    agency.send_event(run.id, "run_interrupted", driver)
    if track_is_lost:
        agency.redis.delete(keys.track("7"))
    assert updates() == {"out": "cd"}
    assert ShortTurn.objects.values_list("stop_id", "made_by").get() == ("B", "driver")
    agency.start_run("8")
    assert updates() == {}


def test_a_run_that_is_merely_ended_tells_riders_nothing(agency):
    agency.send_event(agency.start_run().id, "cancel_run")
    assert updates() == {}


def test_requests_that_cannot_be_met_name_their_field_and_change_nothing(agency):
    day = {"start_date": key_of("out")["start_date"]}
    for path, body, status, field in [
        ("cancellations", day, 400, "trip_id"),
        ("cancellations", day | {"everything": False}, 400, "trip_id"),
        ("cancellations", day | {"trip_id": "out", "route_id": "R"}, 400, "trip_id"),
        ("cancellations", {"trip_id": "out", "start_date": "00010101"}, 400, "start_date"),
        ("cancellations", day | {"trip_id": "out\0"}, 400, "trip_id"),
        ("cancellations", day | {"block_id": "9"}, 422, "block_id"),
        ("cancellations", day | {"trip_id": "out", "start_time": "99:00:00"}, 422, "start_time"),
        ("cancellations", {"trip_id": "out", "start_date": "20190101"}, 422, "start_date"),
        ("cancellations", {"route_id": "R", "start_date": "20200101"}, 422, "start_date"),
        ("stop-closures", {"stop_id": "Z"}, 422, "stop_id"),
        ("stop-closures", {"stop_id": "B", "end": "9999-12-31T23:59:59-12:00"}, 400, "end"),
        ("stop-closures", {"stop_id": "B", "end": "2020-01-01T00:00"}, 422, "end"),
        ("stop-closures", {"stop_id": "B", "start": "2030-01-02T00:00", "end": "2030-01-01T00:00"}, 400, "end"),
    ]:
        reply = post(agency, path, **body)
        assert (reply.status_code, list(reply.json()["errors"])) == (status, [field]), body
    assert agency.user("driver").post("/api/cancellations/", key_of("out"), "json").status_code == 403
    assert (updates(), alerts(), Cancellation.objects.count()) == ({}, [], 0)


def test_a_run_interrupted_just_before_its_planned_turn_skips_that_stop_too(agency):
    run = agency.start_run()
    agency.drive()
    post(agency, "short-turns", **key_of("out"), stop_id="C")
    agency.send_event(run.id, "run_interrupted")
    assert updates()["out"] == "cd"


def test_a_planned_turn_reaches_its_run_though_a_new_schedule_has_moved_the_start(agency):
    post(agency, "short-turns", **key_of("out"), stop_id="B")
    agency.town.tables["stop_times.txt"][0]["arrival_time"] = "00:00:00"
    agency.import_schedule()
    run = agency.start_run(start_date=ShortTurn.objects.get().key.start_date)
    agency.drive()
    run.refresh_from_db()
    assert run.state == "Short Turned"


def test_a_trip_with_no_fixed_starts_cannot_be_turned_before_it_has_a_run(agency):
    agency.add_trip("loop", "ABC", 0, route_id="L")
    agency.town.add("frequencies", trip_id="loop", start_time="00:00:00", end_time="26:00:00", headway_secs=3600)
    agency.import_schedule()
    reply = post(agency, "short-turns", **key_of("loop"), stop_id="B")
    assert (reply.status_code, list(reply.json()["errors"])) == (422, ["start_time"])
