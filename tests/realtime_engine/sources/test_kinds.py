import time
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from google.transit.gtfs_realtime_pb2 import FeedMessage
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from feed.plan.plan import Plan
from feed.timetable.builder import load_timetable
from realtime_engine.fleet.outcomes import Outcome
from realtime_engine.sources.models import SOLE_DEVICE
from schedule_engine.prediction.travel_times import TravelTimes
from schedule_engine.replay.playback import Playback
from tests import rubbish
from tests.town import at

NOW = int(time.time())
HERE = {"latitude": 9.93, "longitude": -84.08}
CAPTURES = Path(__file__).parents[4] / "shared/data/captures"

needs_captures = pytest.mark.skipif(not CAPTURES.exists(), reason="needs the real feeds in ../shared/data/captures")
one_vendor = settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])


def local(zone, pattern):
    return datetime.fromtimestamp(NOW, ZoneInfo(zone)).strftime(pattern)


def feed_of(*entities):
    return FeedMessage(header={"gtfs_realtime_version": "2.0", "timestamp": NOW}, entity=entities).SerializeToString()


def test_json_is_read_through_its_paths(vendor, ask):
    record = {"bus": {"no": 7}, "at": [-84.08, "9,93"], "gps.dir": 90, "km": 1.5, "riders": 12, "trip": 44}
    paths = {"id_path": "bus.no", "latitude_path": "at[1]", "longitude_path": "$.at.0", "bearing_path": "gps.dir"}
    paths |= {"odometer_path": "km", "odometer_unit": "km", "riders_path": "riders", "trip_path": "trip"}
    fix, occupancy = ask(vendor.source({"data": {"buses": [record]}}, list_path="data.buses", **paths))["7"].readings
    assert (fix.latitude, fix.longitude, fix.bearing, fix.odometer_m, fix.trip_id) == (9.93, -84.08, 90, 1500, "44")
    assert occupancy.count == 12


@pytest.mark.parametrize(
    ("answer", "ids"), [(HERE, [SOLE_DEVICE]), ([HERE], [SOLE_DEVICE]), ({"a": HERE, "b": HERE}, ["a", "b"]), ([], [])]
)
def test_json_needs_no_id_for_one_vehicle_or_for_records_filed_by_id(vendor, ask, answer, ids):
    assert list(ask(vendor.source(answer, id_path=""))) == ids


@pytest.mark.parametrize(("unit", "mps"), [("mps", 36), ("kmh", 10), ("mph", 16.093), ("knots", 18.52)])
def test_speeds_become_metres_per_second(vendor, ask, unit, mps):
    answer = ask(vendor.source(HERE | {"id": 7, "v": "36"}, speed_path="v", speed_unit=unit))
    assert answer["7"].readings[0].speed_mps == pytest.approx(mps, abs=0.001)


@pytest.mark.parametrize(
    ("written", "mapping"),
    [
        (NOW, {}),
        (str(NOW * 1000), {}),
        (local("Asia/Kolkata", "%FT%T%z"), {"timezone": "America/Lima"}),
        (local("America/Lima", "%F %T"), {"timezone": "America/Lima"}),
        (local("Asia/Tokyo", "%d/%m/%Y %T"), {"timezone": "Asia/Tokyo", "timestamp_format": "%d/%m/%Y %H:%M:%S"}),
        (int(local("UTC", "%Y%m%d%H%M%S")), {"timezone": "UTC", "timestamp_format": "%Y%m%d%H%M%S"}),
    ],
    ids=["seconds", "milliseconds", "own zone", "source's zone", "pattern", "digits"],
)
def test_times_are_read_in_their_format_and_zone(vendor, ask, written, mapping):
    assert ask(vendor.source(HERE | {"id": 7, "t": written}, timestamp_path="t", **mapping))["7"].timestamp == NOW


@pytest.mark.parametrize("utc", ["00:30", "01:30"])
def test_the_hour_that_comes_twice_is_the_one_that_is_now(vendor, ask, time_machine, utc):
    now = at(utc, "20261025", "UTC")
    time_machine.move_to(now + 5, tick=False)
    source = vendor.source(HERE | {"id": 7, "t": "2026-10-25 02:30"}, timestamp_path="t", timezone="Europe/Berlin")
    assert ask(source)["7"].timestamp == now


@pytest.mark.parametrize(
    ("written", "why"), [("2027-01-04 08:00", "needs a time zone"), ("noon", "time format"), (None, "missing")]
)
def test_a_bad_time_costs_only_its_own_record(vendor, ask, written, why):
    answer = ask(vendor.source([HERE | {"id": 1, "t": written}, HERE | {"id": 2, "t": NOW}], timestamp_path="t"))
    assert why in answer["1"].flaw[1]
    assert answer["2"].timestamp == NOW


def test_the_newest_of_a_devices_records_counts(vendor, ask):
    records = [HERE | {"id": 7, "t": NOW - age_s} for age_s in (20, 0, 10)]
    assert ask(vendor.source(records, timestamp_path="t"))["7"].timestamp == NOW


def test_a_wrong_path_is_answered_with_the_paths_that_exist(vendor, ask):
    error = ask(vendor.source([{"id": 7, "gps": {"lat": 9.93, "lon": -84.08}}]))
    assert str(error) == "Nothing usable is at “latitude”. The paths there are: id, gps.lat, gps.lon."


def test_gtfs_realtime_gives_trips_and_only_the_fields_that_are_set(vendor, ask):
    trip = {"trip_id": "out", "start_date": "20270104", "start_time": "25:10:00"}
    full = {"vehicle": {"id": "7"}, "trip": trip, "position": HERE | {"speed": 4}, "timestamp": NOW - 9}
    feed = feed_of(
        {"id": "a", "vehicle": full | {"occupancy_percentage": 40}},
        {"id": "b", "vehicle": {"position": HERE, "trip": trip | {"schedule_relationship": "CANCELED"}}},
        {"id": "c", "vehicle": {"vehicle": {"id": "nowhere"}}},
    )
    answer = ask(vendor.source(feed, kind="gtfs_realtime"))
    assert list(answer) == ["7", "b"]
    (fix, occupancy), (bare,) = answer["7"].readings, answer["b"].readings
    assert (fix.trip_id, fix.start_date, fix.start_time) == tuple(trip.values())
    assert (fix.timestamp, fix.speed_mps, fix.bearing, occupancy.percentage) == (NOW - 9, 4, None, 40)
    assert (bare.timestamp, bare.speed_mps, bare.trip_id) == (NOW, None, "")


@pytest.mark.parametrize(
    ("answer", "why"),
    [(b"", "not a GTFS Realtime"), (b'{"a": 1}', "not a GTFS Realtime"), (feed_of({"id": "a"}), "has no vehicles")],
    ids=["empty", "JSON", "another feed"],
)
def test_what_is_not_a_vehicle_positions_feed_is_refused(vendor, ask, answer, why):
    assert why in str(ask(vendor.source(answer, kind="gtfs_realtime")))


@needs_captures
@pytest.mark.parametrize("name", ["raba-vehicle", "louisville", "nyc-vehicle"])
def test_real_feeds_give_every_vehicle_with_its_trip(vendor, ask, time_machine, name):
    body = (CAPTURES / f"{name}-positions.pb").read_bytes()
    feed = FeedMessage.FromString(body)
    time_machine.move_to(feed.header.timestamp, tick=False)
    answer = ask(vendor.source(body, kind="gtfs_realtime"))
    expected = {each.vehicle.vehicle.id: (each.vehicle.trip.trip_id, each.vehicle.timestamp) for each in feed.entity}
    assert {key: (parsed.readings[0].trip_id, parsed.timestamp) for key, parsed in answer.items()} == expected


@needs_captures
def test_a_real_feed_of_positions_gives_predictions_for_its_trips(vendor, ask, time_machine):
    body = (CAPTURES / "raba-vehicle-positions.pb").read_bytes()
    feed = FeedMessage.FromString(body)
    time_machine.move_to(feed.header.timestamp, tick=False)
    playback = Playback(Plan(load_timetable(CAPTURES.parent / "schedules/raba.zip")), TravelTimes())
    for device_id, parsed in ask(vendor.source(body, kind="gtfs_realtime")).items():
        playback.take(replace(parsed.readings[0], vehicle_id=device_id))
    updates = [each.trip_update for each in playback.snapshot(feed.header.timestamp).trip_updates.entity]
    predicted = {(update.vehicle.id, update.trip.trip_id) for update in updates if update.stop_time_update}
    [on_a_trip] = (each.vehicle for each in feed.entity if each.vehicle.trip.trip_id)
    assert (on_a_trip.vehicle.id, on_a_trip.trip.trip_id) in predicted


@pytest.mark.parametrize("ending", ["", "/", "/api", "/api/positions"])
def test_traccar_positions_are_joined_with_its_devices(vendor, ask, ending):
    fresh = HERE | {"fixTime": f"{datetime.fromtimestamp(NOW, UTC):%FT%T}.000+00:00", "speed": 10, "course": 45}
    positions = [fresh, fresh | {"fixTime": "2019-03-01T10:00:00.000+0000"}, fresh | {"valid": False}, fresh]
    vendor.serve([each | {"deviceId": n, "id": 90 + n} for n, each in enumerate(positions)], "/gps/api/positions")
    vendor.serve([{"id": n, "uniqueId": f"imei{n}", "name": f"Bus {n}"} for n in range(3)], "/gps/api/devices")
    answer = ask(vendor.source(None, kind="traccar", url=f"{vendor.url}/gps{ending}"))
    flaws = {key: parsed.flaw and parsed.flaw[0] for key, parsed in answer.items()}
    assert flaws == {"imei0": None, "imei1": Outcome.WRONG_CLOCK, "imei2": Outcome.ZERO_POSITION}
    [fix] = answer["imei0"].readings
    assert (fix.timestamp, round(fix.speed_mps, 2), fix.bearing) == (NOW, 5.14, 45)


@one_vendor
@given(st.lists(rubbish.shaped("id", "latitude", "longitude", "t", "x"), max_size=3) | rubbish.VALUES, st.booleans())
def test_no_json_crashes_the_reader(vendor, ask, answer, zoned):
    paths = dict.fromkeys(("speed_path", "bearing_path", "odometer_path", "riders_path", "trip_path"), "x")
    source = vendor.source(answer, timestamp_path="t", timezone="Asia/Tokyo" if zoned else "", **paths)
    assert "Databús failed" not in str(ask(source))


@one_vendor
@given(
    rubbish.shaped("uniqueId", "name", id=st.just(1)),
    rubbish.shaped("latitude", "longitude", "fixTime", "speed", "course", "attributes", deviceId=st.just(1)),
)
def test_no_traccar_answer_crashes_the_reader(vendor, ask, device, position):
    vendor.serve([device], "/api/devices")
    vendor.serve([position], "/api/positions")
    assert "Databús failed" not in str(ask(vendor.source(None, kind="traccar")))


@one_vendor
@given(st.data())
def test_no_damaged_feed_crashes_the_reader(vendor, ask, data):
    vehicle = {"vehicle": {"id": "bus", "label": "Bus"}, "trip": {"trip_id": "out", "start_date": "20270104"}}
    body = bytearray(feed_of({"id": "a", "vehicle": vehicle | {"position": HERE, "timestamp": NOW}}))
    body[data.draw(st.integers(0, len(body) - 1))] = data.draw(st.integers(0, 255))
    assert "Databús failed" not in str(ask(vendor.source(bytes(body), kind="gtfs_realtime")))
