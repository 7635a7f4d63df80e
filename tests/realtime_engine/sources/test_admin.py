import time

import pytest
from django.contrib.auth.models import User

from feed.permissions import Role
from realtime_engine import redis_client
from realtime_engine.fleet.models import Vehicle
from realtime_engine.sources import poller
from realtime_engine.sources.models import Source
from realtime_engine.staff.accounts import create_user

LIST = "/admin/sources/source/"
KEY, SECRET = "k3y-in-the-address", "hunter2-token"
FORM = {"name": "Fleet", "kind": "json", "interval_s": 10, "active": "on", "login": "none", "speed_unit": "knots"}
FORM |= {"odometer_unit": "m", "id_path": "id", "latitude_path": "lat", "longitude_path": "lon", "speed_path": "v"}


@pytest.fixture
def source(db, vendor):
    source = vendor.source([], url=f"{vendor.url}/?key={KEY}", login="bearer", secret=SECRET)
    source.save()
    return source


def act(client, action, source):
    return client.post(LIST, {"action": action, "_selected_action": source.id}, follow=True).text


def test_save_and_test_shows_the_readings_as_text_and_one_action_adopts_them(admin_client, vendor):
    url = vendor.serve([{"id": "<b>7", "lat": 9.93, "lon": -84.08, "v": 10}, {"id": 8, "lat": 0, "lon": 0}])
    shown = admin_client.post(f"{LIST}add/", FORM | {"url": url, "_test": ""}).text
    for text in ("&lt;b&gt;7", "9.93000", "19 km/h", "before it has a fix", "Adopt 2 unknown devices"):
        assert text in shown
    assert "2 with a vehicle, 0 unknown" in act(admin_client, "adopt", Source.objects.get())
    assert dict(Vehicle.objects.values_list("id", "auto")) == {"<b>7": True, "8": True}


def test_adoption_keeps_an_existing_vehicle_and_explains_what_it_leaves_out(admin_client, source):
    Vehicle.objects.create(id="7", auto=False)
    for device_id in ("7", "a/b", "a:b", "databus"):
        source.devices.create(device_id=device_id)
    shown = act(admin_client, "adopt", source)
    assert dict(Vehicle.objects.values_list("id", "auto")) == {"7": False, "a-b": True}
    assert "already follows" in shown
    assert "kept for the server" in shown


def test_a_traccar_device_is_adopted_under_its_name_since_its_identifier_is_its_password(admin_client, source):
    Source.objects.update(kind="traccar")
    source.devices.create(device_id="356307042441013", name="Bus 12")
    act(admin_client, "adopt", source)
    assert Vehicle.objects.get().id == "Bus 12"


def test_the_pages_show_the_last_error_and_never_a_credential(admin_client, client, source, vendor, redis_server):
    vendor.serve(b"", status=403)
    poller.poll(redis_client.shared(), time.time())
    create_user("dispatch", Role.DISPATCHER)
    client.force_login(User.objects.get(username="dispatch"))
    pages = [each.get(path).text for each in (admin_client, client) for path in (LIST, f"{LIST}{source.id}/change/")]
    for page in (*pages, act(admin_client, "test", source)):
        assert "403 Forbidden" in page
        assert KEY not in page
        assert SECRET not in page


def test_an_edit_keeps_the_hidden_fields_and_ends_the_back_off(admin_client, source):
    Source.objects.update(next_poll_at=time.time() + 3600)
    admin_client.post(f"{LIST}{source.id}/change/", FORM | {"login": "bearer", "interval_s": 30})
    edited = Source.objects.get()
    assert (edited.url, edited.secret, edited.interval_s) == (source.url, SECRET, 30)
    assert edited.next_poll_at <= time.time()


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"url": "http://127.0.0.1:1/elsewhere", "login": "bearer"}, "secret"),
        ({"url": "example.org/gps"}, "url"),
        ({"url": "http://[bad"}, "url"),
        ({"interval_s": 1}, "interval_s"),
        ({"latitude_path": ""}, "latitude_path"),
        ({"timestamp_format": "dd/mm/yyyy"}, "timestamp_format"),
        ({"timestamp_format": "%H:%M:%S"}, "timestamp_format"),
        ({"timezone": "Costa Rica"}, "timezone"),
        ({"secret": "forgot-the-login"}, "login"),
        ({"login": "header", "login_name": "X-Key: 1"}, "login_name"),
    ],
)
def test_a_setting_that_cannot_work_is_refused_at_its_field(admin_client, source, change, field):
    reply = admin_client.post(f"{LIST}{source.id}/change/", FORM | change)
    assert list(reply.context["adminform"].form.errors) == [field]


@pytest.mark.parametrize(
    "query",
    [
        "sources/source/?secret__gt=a",
        "sources/source/?url=a",
        "schedule/source/?url__gt=a",
        "schedule/import/?url__gt=a",
    ],
)
def test_a_list_cannot_be_filtered_by_a_hidden_field(admin_client, query):
    assert admin_client.get(f"/admin/{query}").status_code == 400
