import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from realtime_engine.fleet.outcomes import BadMessageError, Outcome
from realtime_engine.telemetry.flood_guard import BURST, FloodGuard
from realtime_engine.telemetry.parser import MAX_AGE_S, MAX_AHEAD_S, parse_message
from realtime_engine.tracking.fix import Fix, Occupancy

NOW = 1_800_000_000.0  # 2027-01-15T08:00:00Z
HERE = {"latitude": 9.9, "longitude": -84.1}


def parse(payload, kind="position"):
    return parse_message("7", kind, payload if isinstance(payload, bytes) else json.dumps(payload).encode(), NOW)


def test_a_whole_fix_is_read_and_unknown_keys_are_ignored():
    optional = {"bearing": 360, "speed": 5.5, "odometer": 1200, "timestamp": NOW - 3, "colour": "red"}
    trip = {"trip_id": 81, "start_date": 20270115, "start_time": "8:00:00"}
    assert parse(HERE | optional | trip) == Fix("7", NOW - 3, 9.9, -84.1, 0, 5.5, 1200, "81", "20270115", "08:00:00")


def test_numbers_may_be_strings():
    assert parse({"latitude": " 9.9", "longitude": "-84.1", "speed": "3"}) == Fix("7", NOW, 9.9, -84.1, speed_mps=3)


def test_a_byte_order_mark_changes_nothing():
    assert parse(b"\xef\xbb\xbf" + json.dumps(HERE).encode()) == parse(HERE)


@pytest.mark.parametrize(
    "timestamp",
    [NOW - 5, (NOW - 5) * 1000, "1799999995", "2027-01-15T07:59:55Z", "2027-01-15 01:59:55.000-06:00"],
)
def test_timestamps_may_be_seconds_milliseconds_or_iso_8601(timestamp):
    assert parse(HERE | {"timestamp": timestamp}).timestamp == NOW - 5


@pytest.mark.parametrize("field", ["bearing", "speed", "odometer", "trip_id", "start_date", "start_time"])
@pytest.mark.parametrize("value", [None, float("nan"), -1.0, True, [], 1e300, "a\0"])
def test_a_bad_optional_field_costs_only_that_field(field, value):
    assert parse(HERE | {field: value}) == parse(HERE)


@pytest.mark.parametrize(
    ("payload", "outcome"),
    [
        (b"9.9,-84.1", Outcome.NOT_JSON),
        (b"\xff\xfe\xfd", Outcome.NOT_JSON),
        (b"[" * 10_000, Outcome.NOT_JSON),
        ([HERE], Outcome.NOT_JSON),
        ({"latitude": 9.9}, Outcome.MISSING_FIELD),
        (HERE | {"latitude": float("nan")}, Outcome.NOT_A_NUMBER),
        (HERE | {"latitude": 10**400}, Outcome.NOT_A_NUMBER),
        (HERE | {"longitude": "west"}, Outcome.NOT_A_NUMBER),
        (HERE | {"latitude": 91}, Outcome.OUT_OF_RANGE),
        ({"latitude": 0, "longitude": 0}, Outcome.ZERO_POSITION),
        (HERE | {"note": "x" * 16_384}, Outcome.TOO_LARGE),
        (HERE | {"timestamp": NOW + 3600}, Outcome.WRONG_CLOCK),
        (HERE | {"timestamp": NOW - MAX_AGE_S - 1}, Outcome.WRONG_CLOCK),
        (HERE | {"timestamp": "2027-01-15T07:59:55"}, Outcome.WRONG_CLOCK),
        (HERE | {"timestamp": "yesterday"}, Outcome.WRONG_CLOCK),
    ],
)
def test_a_bad_message_is_refused_with_its_reason(payload, outcome):
    with pytest.raises(BadMessageError) as refusal:
        parse(payload)
    assert refusal.value.outcome is outcome


def test_occupancy_needs_one_figure_and_ignores_a_status():
    assert parse({"occupancy_count": "12", "occupancy_status": "FULL"}, "occupancy") == Occupancy("7", NOW, None, 12)
    with pytest.raises(BadMessageError, match="occupancy_percentage or occupancy_count"):
        parse({"occupancy_status": "FULL"}, "occupancy")


JUNK = st.recursive(st.none() | st.booleans() | st.integers() | st.floats() | st.text(), st.lists, max_leaves=3)
FIELDS = ["latitude", "longitude", "bearing", "speed", "odometer", "timestamp", "trip_id", "start_date", "start_time"]


@given(st.dictionaries(st.sampled_from(FIELDS), JUNK, max_size=3).map(HERE.__or__) | st.binary())
def test_any_message_gives_a_sound_fix_or_a_reason(payload):
    with suppress(BadMessageError):
        fix = parse(payload)
        assert abs(fix.latitude) <= 90
        assert abs(fix.longitude) <= 180
        assert NOW - MAX_AGE_S <= fix.timestamp <= NOW + MAX_AHEAD_S


def test_a_flood_is_cut_off_and_other_vehicles_are_not():
    guard = FloodGuard()
    admitted = sum(guard.admits(Fix("7", NOW, 9.9, -84.1), NOW) for _ in range(5000))
    assert admitted == BURST + 1
    assert guard.admits(Fix("8", NOW, 9.9, -84.1), NOW)


def test_an_hour_of_stored_fixes_arriving_at_once_is_no_flood():
    guard = FloodGuard()
    assert all(guard.admits(Fix("7", NOW - age_s, 9.9, -84.1), NOW) for age_s in range(3600, 0, -1))
