from datetime import date

import numpy as np
import pytest

from feed.gtfs.errors import GtfsError, Report
from feed.timetable import packed_form
from feed.timetable.builder import build_timetable, load_timetable
from tests.town import Town

CALLS = "A 08:00, B 08:05, C 08:10"


def build(town):
    report = Report()
    return build_timetable(lambda name: town.tables[name], report), report.problems


def test_a_layover_written_twice_is_one_call_from_first_arrival_to_last_departure():
    timing = Town().trip("t", "A 08:00, B 08:05-08:06, B, B 08:14-08:15, C 08:20").timetable().trips["t"].timing
    assert [stop.id for stop in timing.pattern.stops] == ["A", "B", "C"]
    assert timing.sequences == (1, 2, 5)
    assert (timing.arrivals_s.tolist(), timing.departures_s.tolist()) == ([0, 300, 1200], [0, 900, 1200])


def test_blank_times_are_interpolated_by_distance():
    trip = Town().trip("t", "A 08:00, B, D 08:09").timetable().trips["t"]
    assert trip.timing.arrivals_s == pytest.approx([0, 180, 540], abs=1)


@pytest.mark.parametrize("blank", ["arrival_time", "departure_time"])
def test_a_stop_with_one_time_has_it_for_both(blank):
    town = Town().trip("t", CALLS)
    town.tables["stop_times.txt"][1][blank] = ""
    timing = town.timetable().trips["t"].timing
    assert timing.given_arrivals_s[1] == timing.given_departures_s[1] == 300


def test_unordered_and_repeated_rows_give_the_same_trip():
    town = Town().shape("s", (0, 0), (900, 0), (2000, 0)).trip("t", "A 23:55, B 24:05, C 25:10", shape_id="s")
    for name, rows in town.tables.items():
        town.tables[name] = rows[::-1] + rows
    timetable, problems = build(town)
    trip = timetable.trips["t"]
    assert (trip.start_s, trip.timing.arrivals_s.tolist(), problems) == (86_100, [0, 600, 4500], [])
    assert trip.pattern.shape.line.length_m == pytest.approx(2000, abs=1)


def test_trips_share_their_pattern_and_timing():
    town = Town().trip("a", CALLS).trip("b", "A 09:00, B 09:05, C 09:10").trip("slow", "A 09:00, B 09:09, C 09:20")
    trips = town.timetable().trips
    assert trips["a"].timing is trips["b"].timing is not trips["slow"].timing
    assert trips["a"].pattern is trips["slow"].pattern


@pytest.mark.parametrize(
    ("file", "change", "cause"),
    [
        ("stop_times.txt", {"stop_id": "Z"}, "stop_id 'Z' is not in stops.txt"),
        ("stop_times.txt", {"arrival_time": "", "departure_time": ""}, "the last stop has no time"),
        ("stop_times.txt", {"arrival_time": "07:00:00"}, "time runs backwards, from 08:05:00 to 07:00:00"),
        ("stop_times.txt", {"departure_time": "08:09:00"}, "time runs backwards, from 08:10:00 to 08:09:00"),
        ("stop_times.txt", {"arrival_time": "soon"}, "arrival_time 'soon' is not a time"),
        ("stop_times.txt", {"stop_sequence": "2"}, "stop_sequence 2 is used twice"),
        ("stop_times.txt", {"stop_sequence": "9999999999"}, "stop_sequence '9999999999' is not a whole number"),
        ("stop_times.txt", {"stop_id": "", "location_id": "zone"}, "it runs on demand"),
        ("trips.txt", {"route_id": "gone"}, "route_id 'gone' is not in routes.txt"),
        ("trips.txt", {"service_id": "gone"}, "service_id 'gone' has no usable row"),
        ("frequencies.txt", {"headway_secs": "0"}, "headway_secs 0"),
        ("frequencies.txt", {"end_time": "01:00:00"}, "end_time is before start_time"),
    ],
)
def test_a_broken_trip_is_reported_and_the_others_are_tracked(file, change, cause):
    town = Town().trip("good", CALLS).trip("bad", CALLS)
    town.add("frequencies", trip_id="bad", start_time="08:00:00", end_time="09:00:00", headway_secs=600)
    town.tables[file][-1] |= change
    timetable, [problem] = build(town)
    assert list(timetable.trips) == ["good"]
    assert (problem.file, problem.trip_id) == (file, "bad")
    assert problem.cause.startswith(cause)


@pytest.mark.parametrize("latitude", ["", "nan", "91", "9°55'"])
def test_a_stop_with_no_usable_position_costs_only_its_own_trips(latitude):
    town = Town().trip("good", CALLS).trip("bad", "A 08:00, D 08:10")
    town.tables["stops.txt"][-1]["stop_lat"] = latitude
    timetable, problems = build(town)
    assert list(timetable.trips) == ["good"]
    assert [problem.file for problem in problems] == ["stops.txt", "stop_times.txt"]


def test_a_trip_whose_shape_is_missing_is_tracked_from_stop_to_stop():
    timetable, [problem] = build(Town().trip("t", CALLS, shape_id="gone"))
    assert not timetable.trips["t"].pattern.course.follows_streets
    assert "shape_id 'gone'" in problem.cause


def test_a_service_may_have_calendar_dates_only():
    town = Town().trip("t", CALLS, service_id="fair")
    town.add("calendar_dates", service_id="fair", date="20270105", exception_type=1)
    assert town.timetable().services["fair"].span() == (date(2027, 1, 5), date(2027, 1, 5))


def test_the_span_of_a_service_leaves_out_removed_days():
    town = Town().add("calendar_dates", service_id="daily", date="20991231", exception_type=2)
    assert town.timetable().services["daily"].span() == (date(2020, 1, 1), date(2099, 12, 30))


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("agency.txt", {"agency_timezone": "Mars/Olympus"}, "agency.txt, line 2: agency_timezone 'Mars/Olympus'"),
        ("stops.txt", {"stop_lat": ""}, "no stop with a position.\nstops.txt, line 2"),
        ("calendar.txt", {"end_date": "01/02/2030"}, "calendar.txt, line 2: end_date '01/02/2030' is not a date"),
        ("stop_times.txt", {"arrival_time": "8h"}, "no trip that can be tracked.\nstop_times.txt, line 2"),
    ],
)
def test_a_schedule_that_cannot_work_at_all_is_refused(tmp_path, file, change, message):
    town = Town().trip("t", CALLS)
    town.tables[file] = [row | change for row in town.tables[file]]
    with pytest.raises(GtfsError, match=message):
        load_timetable(town.zip(tmp_path / "town.zip"))


def test_a_packed_timetable_comes_back_the_same():
    town = Town().shape("s", (0, 0), (3000, 0)).trip("plain", CALLS).trip("twin", CALLS)
    town.trip("t", "A 08:00-08:01, B, D 08:09", shape_id="s", block_id="b", direction_id=1, trip_headsign="East")
    town.add("frequencies", trip_id="t", start_time="08:00:00", end_time="09:00:00", headway_secs=600, exact_times=1)
    town.add("calendar_dates", service_id="daily", date="20270105", exception_type=2)
    before = town.timetable()
    after = packed_form.unpack(packed_form.pack(before)).timetable("v1")
    for part in ("zone", "stops", "routes", "services", "agencies"):
        assert getattr(after, part) == getattr(before, part)
    assert after.trips["plain"].timing is after.trips["twin"].timing
    old, new = before.trips["t"], after.trips["t"]
    assert all(getattr(old, name) == getattr(new, name) for name in old.__struct_fields__ if name != "timing")
    assert (new.pattern.stops, new.timing.sequences) == (old.pattern.stops, old.timing.sequences)
    assert np.array_equal(new.timing.departures_s, old.timing.departures_s)
    assert np.array_equal(new.pattern.shape.coordinates, old.pattern.shape.coordinates)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"route_color": "8000"}, "route_color '8000' is not six hexadecimal digits"),
        ({"route_short_name": ""}, "route 'R' needs a name"),
        ({"route_type": "bus"}, "numeric route_type"),
    ],
)
def test_a_route_that_trip_planners_may_refuse_is_reported_and_still_tracked(change, cause):
    town = Town().trip("t", CALLS)
    town.tables["routes.txt"][0] |= change
    timetable, [problem] = build(town)
    assert (list(timetable.trips), cause in problem.cause) == (["t"], True)
