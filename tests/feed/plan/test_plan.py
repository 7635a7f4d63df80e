from datetime import date
from zoneinfo import ZoneInfo

import pytest

from feed.timetable.clock import day_start, parse_time
from feed.timetable.trips import TripKey
from tests.town import MONDAY, Town, at


def headway_town(exact_times):
    period = {"start_time": "08:00:00", "end_time": "09:00:00", "headway_secs": 1200, "exact_times": exact_times}
    return Town().trip("t", "A 00:00, B 00:10").add("frequencies", trip_id="t", **period).plan()


def test_times_count_from_noon_minus_twelve_hours_on_the_day_that_clocks_change():
    assert day_start(date(2021, 3, 28), ZoneInfo("Europe/Berlin")) + parse_time("06:30:00") == 1616905800


def test_a_trip_past_midnight_belongs_to_the_day_before():
    town = Town().trip("t", "A 28:10, B 28:20", service_id="sunday")
    plan = town.add("calendar_dates", service_id="sunday", date="20270103", exception_type=1).plan()
    key = TripKey("t", "20270103", "28:10:00")
    assert plan.resolve("t", None, now=at("04:11")).key == key
    assert [each.key for each in plan.instances_between(at("04:15"), at("04:16"))] == [key]
    assert plan.instance(key._replace(start_date=MONDAY)) is None


def test_a_trip_that_waits_at_its_first_stop_starts_on_arriving():
    instance = Town().trip("t", "A 08:00-08:05, B 08:10").plan().instances_of_day(date(2027, 1, 4))[0]
    assert (instance.key.start_time, instance.departs_at) == ("08:00:00", at("08:05"))


@pytest.mark.parametrize(("exact_times", "start_time"), [(1, "08:20:00"), (0, "08:23:00")])
def test_a_headway_trip_starts_on_its_grid_only_if_its_times_are_exact(exact_times, start_time):
    plan = headway_town(exact_times)
    assert plan.resolve("t", None, now=at("08:23")).key.start_time == start_time


def test_a_shuttle_that_runs_until_midnight_starts_now_and_not_tomorrow():
    period = {"start_time": "00:00:00", "end_time": "24:00:00", "headway_secs": 3600}
    plan = Town().trip("t", "A 00:00, B 00:10").add("frequencies", trip_id="t", **period).plan()
    assert plan.resolve("t", None, now=at("23:55")).key == ("t", MONDAY, "23:55:00")


def test_no_exact_headway_trip_starts_at_the_end_of_its_period():
    plan = headway_town(exact_times=1)
    assert plan.instance(TripKey("t", MONDAY, "08:40:00")).ends_at == at("08:50")
    assert plan.instance(TripKey("t", MONDAY, "09:00:00")) is None


def test_the_next_trip_of_a_block_is_the_next_that_runs_that_day():
    town = Town().trip("first", "A 08:00, B 08:10", block_id="b").trip("last", "B 09:00, A 09:10", block_id="b")
    town.trip("fair", "B 08:20, A 08:30", block_id="b", service_id="fair")
    plan = town.add("calendar_dates", service_id="fair", date="20270105", exception_type=1).plan()
    following = plan.following(plan.instance(TripKey("first", MONDAY, "08:00:00")))
    assert (following.trip.id, plan.following(following)) == ("last", None)


def test_a_headway_counts_departures_even_if_the_trip_waits_at_its_first_stop():
    period = {"start_time": "08:00:00", "end_time": "09:00:00", "headway_secs": 1200, "exact_times": 1}
    plan = Town().trip("t", "A 00:00-00:02, B 00:10").add("frequencies", trip_id="t", **period).plan()
    instance = plan.instance(TripKey("t", MONDAY, "08:20:00"))
    assert (instance.departs_at, instance.ends_at) == (at("08:20"), at("08:28"))
