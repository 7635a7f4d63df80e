import base64
import json
import time
from datetime import UTC, datetime
from urllib.parse import urlencode

import pytest
from django.test import Client
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from realtime_engine.fleet import credentials, outcomes
from realtime_engine.fleet.models import Vehicle
from realtime_engine.push.views import MAX_BATCH, MAX_BODY_MB
from realtime_engine.telemetry import flood_guard, inbox
from tests import rubbish
from tests.town import place

OWN, OSMAND, TRACCAR = "/api/telemetry/", "/api/telemetry/osmand/", "/api/telemetry/traccar/"
HERE = {"latitude": 9.93, "longitude": -84.08}
NOW = int(time.time())
CLOCK = f"{datetime.fromtimestamp(NOW, UTC):%FT%T}"
FORM = "application/x-www-form-urlencoded"


class Sender:
    """Bus 7 is on a run, and bus 8 is not."""

    def __init__(self, agency):
        self.redis, self.client = agency.redis, Client(enforce_csrf_checks=True)
        self.secret, self.gateway = agency.secrets["7"], agency.gateway("depot")
        agency.start_run("7")

    def post(self, path, body, secret=None, content_type="application/json"):
        body = body if isinstance(body, bytes | str) else json.dumps(body)
        headers = {"Authorization": f"Bearer {secret or self.secret}"}
        return self.client.generic("POST", path, body, content_type, headers=headers)

    def stored(self):
        return inbox.peek(self.redis, inbox.shard_of("7"), 10_000)

    def motion(self):
        [fix] = self.stored()
        assert (fix.vehicle_id, fix.latitude, fix.longitude, fix.timestamp) == ("7", *HERE.values(), NOW)
        return fix.speed_mps and round(fix.speed_mps, 2), fix.bearing


@pytest.fixture
def bus(agency):
    return Sender(agency)


def reasons(reply):
    assert reply.status_code == 200
    return {each["index"]: each["reason"] for each in reply.json()["rejected"]}


def test_a_batch_in_any_order_reaches_the_public_feed(agency, bus):
    fixes = [place(5 * s)._asdict() | {"timestamp": agency.started_at + s} for s in (300, 260, 280)]
    reply = bus.post(OWN, [*fixes, {"occupancy_percentage": 40}])
    assert reply.json() == {"status": "success", "accepted": 4, "rejected": []}
    agency.process()
    [entity] = agency.build("vehicle_positions").entity
    assert (entity.vehicle.timestamp, entity.vehicle.occupancy_percentage) == (agency.started_at + 300, 40)
    assert outcomes.drops_of(agency.redis, "7") == []


def test_the_secret_may_come_in_any_usual_way_and_the_last_slash_is_optional(bus, client):
    basic = base64.b64encode(f"7:{bus.secret}".encode()).decode()
    for header in (f"Token {bus.secret}", f"bearer {bus.secret}", f"Basic {basic}"):
        assert client.post(OWN, HERE, "application/json", headers={"Authorization": header}).status_code == 200
    assert client.post(f"{OWN[:-1]}?secret={bus.secret}", HERE, "application/json").status_code == 200
    assert len(bus.stored()) == 4


def test_a_missing_wrong_or_revoked_secret_is_refused_and_never_logged(bus, client, caplog):
    credentials.revoke(Vehicle.objects.filter(id="7"))
    for path in (OWN, OSMAND, TRACCAR):
        for header in ("", "Bearer ", "Bearer ñ", "Basic !", "Basic Og==", f"Bearer {bus.secret}"):
            assert client.post(path, headers={"Authorization": header}).status_code == 401
        assert client.post(f"{path}?secret={bus.secret}").status_code == 401
    assert OSMAND in caplog.text
    assert bus.secret not in caplog.text


def test_a_vehicle_cannot_report_for_another(agency, bus):
    assert bus.post(OWN, [HERE, HERE | {"vehicle_id": 7}], agency.secrets["8"]).status_code == 403
    assert bus.post(f"{OSMAND}?id=7&lat=9&lon=9", "", agency.secrets["8"]).status_code == 403
    assert bus.post(TRACCAR, {"device": {"uniqueId": "7"}}, agency.secrets["8"]).status_code == 403
    assert bus.stored() == []


def test_a_gateway_is_told_what_became_of_each_position(bus):
    batch = [HERE | {"vehicle_id": each} for each in (7, "8", "9", None)] + [{"vehicle_id": "7", "latitude": 91}, 5]
    expected = {1: "no_run", 2: "unknown_vehicle", 3: "missing_field", 4: "out_of_range", 5: "not_json"}
    assert reasons(bus.post(OWN, batch, bus.gateway)) == expected
    assert inbox.length(bus.redis) == 1
    assert outcomes.drops_of(bus.redis, "9") == []


@pytest.mark.parametrize(
    ("body", "status", "reason"),
    [
        ({"latitude": 9.93}, 400, "missing_field"),
        ("lat=9.93", 400, "not_json"),
        ([{}] * (MAX_BATCH + 1), 413, "too_large"),
        (b" " * (MAX_BODY_MB * 2**20 + 1), 413, "too_large"),
    ],
    ids=["faulty", "not JSON", "too many", "too long"],
)
def test_a_bad_request_is_an_error_that_the_vehicles_page_shows(bus, body, status, reason):
    reply = bus.post(OWN, body)
    assert (reply.status_code, reply.json()["status"]) == (status, "error")
    assert [drop.outcome for drop in outcomes.drops_of(bus.redis, "7")] == [reason]


def test_a_flood_is_turned_away(agency, bus):
    secret = credentials.issue_vehicle("flooder", auto=True)
    assert set(reasons(bus.post(OWN, [HERE] * 2 * flood_guard.BURST, secret)).values()) == {"too_frequent"}
    assert inbox.length(bus.redis) == flood_guard.BURST + 1


def test_while_redis_is_down_the_sender_is_told_to_send_again(bus, redis_server):
    redis_server.kill()
    reply = bus.post(OWN, HERE)
    assert (reply.status_code, reply["Retry-After"]) == (503, "5")


@pytest.mark.parametrize(
    ("query", "motion"),
    [
        (f"id=7&lat=9.93&lon=-84.08&timestamp={NOW}&speed=10&bearing=90&batt=50", (5.14, 90)),
        (f"lat=9.93&lon=-84.08&timestamp={NOW}000&speed=10&speed_unit=mps", (10, None)),
        (f"deviceid=7&location=9.93,-84.08&timestamp={CLOCK}+00:00&heading=45&speed=-1", (None, 45)),
        (f"lat=9.93&lon=-84.08&timestamp={CLOCK.replace('T', '%20')}", (None, None)),
    ],
    ids=["knots", "m/s", "other names", "no zone"],
)
def test_osmand_parameters_are_read_from_a_query_or_a_form(bus, client, query, motion):
    assert reasons(client.get(f"{OSMAND}?secret={bus.secret}&{query}", headers={"Accept": "text/html"})) == {}
    assert bus.motion() == motion
    assert reasons(bus.post(OSMAND[:-1], query, content_type=FORM)) == {}
    assert bus.stored()[0] == bus.stored()[1]


@pytest.mark.parametrize(("value", "motion"), [(10, (10, 10)), (-1, (None, None))])
def test_osmand_json_is_in_metres_per_second_and_negative_means_unknown(bus, value, motion):
    location = {"timestamp": f"{CLOCK}.000Z", "coords": HERE | {"speed": value, "heading": value}}
    assert reasons(bus.post(OSMAND, {"device_id": "7", "location": location}, bus.gateway)) == {}
    assert bus.motion() == motion


def test_a_phones_bad_fix_gets_a_200_so_that_it_moves_on(bus):
    assert reasons(bus.post(f"{OSMAND}?lat=9&lon=9&timestamp=1000", "")) == {0: "wrong_clock"}
    assert reasons(bus.post(f"{OSMAND}?lat=9&lon=9&valid=false", "")) == {0: "zero_position"}


@pytest.mark.parametrize("device", [{"uniqueId": "7", "name": "8"}, {"uniqueId": "356307042441013", "name": "7"}])
def test_traccar_forwards_in_knots_under_the_identifier_or_else_the_name(bus, device):
    position = HERE | {"deviceId": 8, "fixTime": f"{CLOCK}.000+0000", "speed": 10, "course": 270, "valid": True}
    assert reasons(bus.post(TRACCAR, {"position": position, "device": device | {"id": 8}}, bus.gateway)) == {}
    assert bus.motion() == (5.14, 270)


def test_no_depth_of_nesting_causes_a_server_error(bus):
    for depth in (*range(780, 1000), 100_000):
        assert bus.post(OWN, f'{{"latitude": {"[" * depth}{"]" * depth}}}').status_code == 400


OWN_FIELDS = (*HERE, "vehicle_id", "timestamp", "speed", "trip_id", "start_date", "start_time", "occupancy_count")
PARAMETERS = st.dictionaries(st.sampled_from(["id", "lat", "lon", "location", "timestamp", "speed"]), rubbish.SCALARS)
LOCATION = rubbish.shaped("timestamp", "odometer", coords=rubbish.shaped(*HERE, "speed", "heading"))
POSITION = rubbish.shaped(*HERE, "fixTime", "speed", "course", "valid", "attributes")
BODIES = {
    OWN: st.lists(rubbish.shaped(*OWN_FIELDS), max_size=3).map(json.dumps),
    OSMAND: rubbish.shaped("device_id", location=LOCATION).map(json.dumps)
    | PARAMETERS.map(lambda given: urlencode(given, errors="surrogatepass")),
    TRACCAR: rubbish.shaped(position=POSITION, device=rubbish.shaped("uniqueId", "name")).map(json.dumps),
}


@pytest.mark.parametrize("path", BODIES)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(data=st.data())
def test_no_rubbish_causes_a_server_error(bus, path, data):
    body = data.draw(BODIES[path] | st.binary())
    for secret in (bus.secret, bus.gateway):
        assert bus.post(path, body, secret).status_code in (200, 400, 403)


def test_the_api_reference_describes_each_address_and_its_secret(db, client):
    paths = client.get("/api/schema/?format=json").json()["paths"]
    for path in BODIES:
        assert {"trackerSecret": []} in paths[path]["post"]["security"]
        assert "application/json" in paths[path]["post"]["requestBody"]["content"]
