from datetime import timedelta

from django.utils import timezone
from google.transit import gtfs_realtime_pb2 as gtfs

from feed.alerts.models import Alert
from schedule_engine import tasks
from tests.dispatching import alerts, drop_stop
from tests.town import at

SIMPLE = {"header": "Works", "entities": [{"stop_id": "B"}]}


def post(agency, **body):
    return agency.dispatcher.post("/api/alerts/", SIMPLE | body, "json")


def test_every_part_of_an_alert_reaches_the_feed(agency):
    reply = post(
        agency,
        description="Use <b>C</b>",
        url="https://example.org/works",
        language="en",
        translations=[{"language": "es", "header": "Obras"}],
        cause="CONSTRUCTION",
        effect="STOP_MOVED",
        severity="INFO",
        periods=[{"start": "2090-01-04T08:00", "end": "2090-01-04T15:00Z"}, {"start": "2090-01-05T08:00"}],
        entities=[{"route_id": "R", "stop_id": "B", "direction_id": 0}, {"trip_id": "out", "start_date": "20900104"}],
    )
    assert reply.status_code == 201
    assert reply.json()["periods"][0] == {"start": "2090-01-04T08:00:00-06:00", "end": "2090-01-04T09:00:00-06:00"}
    periods = [
        {"start": int(at("08:00", "20900104")), "end": int(at("09:00", "20900104"))},
        {"start": int(at("08:00", "20900105"))},
    ]
    assert agency.build("alerts").entity[0].alert == gtfs.Alert(
        **dict.fromkeys(["active_period", "communication_period", "impact_period"], periods),
        informed_entity=[
            {"route_id": "R", "stop_id": "B", "direction_id": 0},
            {"trip": {"trip_id": "out", "route_id": "R", "start_date": "20900104"}},
        ],
        cause="CONSTRUCTION",
        effect="STOP_MOVED",
        severity_level="INFO",
        header_text={"translation": [{"text": "Works", "language": "en"}, {"text": "Obras", "language": "es"}]},
        description_text={"translation": [{"text": "Use <b>C</b>", "language": "en"}]},
        url={"translation": [{"text": "https://example.org/works", "language": "en"}]},
    )


def test_a_draft_waits_until_it_is_published_and_a_patch_keeps_the_rest(agency):
    path = f"/api/alerts/{post(agency, state='draft', periods=[{'end': '2090-01-01T00:00'}]).json()['id']}/"
    agency.dispatcher.patch(path, {"header": "Road works"}, "json")
    assert alerts() == []
    assert agency.dispatcher.patch(path, {"state": "published"}, "json").json()["edited_by"] == "dispatcher"
    (alert,) = alerts()
    assert (alert.header_text.translation[0].text, len(alert.active_period)) == ("Road works", 1)
    agency.dispatcher.put(path, SIMPLE, "json")
    assert not alerts()[0].active_period
    agency.dispatcher.delete(path)
    assert alerts() == []


def test_housekeeping_archives_an_alert_once_its_last_period_has_ended(agency):
    past, future = ({"end": timezone.now() + timedelta(hours=hours)} for hours in (-1, 1))
    for periods in ([past], [past, future], []):
        post(agency, periods=periods)
    assert len(alerts()) == 2
    tasks.refresh_alerts()
    assert [alert.state for alert in Alert.objects.order_by("id")] == ["archived", "published", "published"]


def test_when_a_new_schedule_drops_a_stop_the_feed_stays_valid_and_the_dispatcher_is_told(agency, desk):
    post(agency, effect="NO_SERVICE", entities=[{"route_id": "R", "stop_id": "B"}, {"stop_id": "C"}])
    path = f"/api/alerts/{post(agency).json()['id']}/"
    drop_stop(agency, "B")
    assert [list(alert.informed_entity) for alert in alerts()] == [[gtfs.EntitySelector(stop_id="C")]]
    problem = "The active schedule has no stop B."
    assert problem in desk.get("/dispatch/").text
    assert problem in desk.get("/admin/").text
    assert agency.dispatcher.patch(path, {"state": "archived"}, "json").json()["problems"] == [problem]


def test_a_faulty_alert_is_refused_with_its_field(agency):
    for body, status, field in [
        ({"header": " "}, 400, "header"),
        ({"url": "javascript:alert(1)"}, 400, "url"),
        ({"effect": "CHAOS"}, 400, "effect"),
        ({"entities": []}, 400, "entities"),
        ({"entities": [{}]}, 400, "entities"),
        ({"entities": [{"stop_id": "B", "direction_id": 1}]}, 400, "entities"),
        ({"entities": [{"stop_id": "Z"}]}, 422, "entities"),
        ({"entities": [{"trip_id": "out", "start_date": "20190101"}]}, 422, "entities"),
        ({"periods": [{}]}, 400, "periods"),
        ({"periods": [{"start": "0001-01-01T00:00Z"}]}, 400, "periods"),
        ({"periods": [{"start": "2090-01-02T00:00", "end": "2090-01-01T00:00"}]}, 400, "periods"),
        ({"translations": [{"language": "es", "header": "Obras"}]}, 400, "language"),
        ({"language": "es", "translations": [{"language": "ES", "header": "Obras"}]}, 400, "language"),
    ]:
        reply = post(agency, **body)
        assert (reply.status_code, list(reply.json()["errors"])) == (status, [field]), body
    assert agency.user("driver").post("/api/alerts/", SIMPLE, "json").status_code == 403
    assert not Alert.objects.exists()
