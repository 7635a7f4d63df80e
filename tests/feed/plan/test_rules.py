"""What each kind of change does to the feeds, through tracking, prediction and encoding."""

from datetime import date

import pytest
from google.transit.gtfs_realtime_pb2 import VehiclePosition

from feed.plan.cancelled_trip import CancelledTrip
from feed.plan.closed_stop import ClosedStop
from feed.plan.plan import Plan
from feed.plan.short_turn import ShortenedTrip
from feed.timetable.trips import TripKey
from realtime_engine.tracking.lifecycle import Event
from tests.dispatching import summary
from tests.drive import Drive
from tests.town import MONDAY, Town, at

DAY = date(2027, 1, 4)
MORNING = at("07:00")
OUT, BACK = TripKey("out", MONDAY, "08:00:00"), TripKey("back", MONDAY, "08:20:00")


def town():
    return (
        Town()
        .trip("out", "A 08:00, B 08:05, C 08:10, D 08:15", block_id="1")
        .trip("back", "D 08:20, C 08:25, B 08:30, A 08:35", block_id="1")
        .trip("again", "A 08:40, B 08:45, C 08:50, D 08:55", block_id="1")
        .trip("express", "A 08:05, B 08:12", route_id="X")
        .trip("owl", "A 25:00, D 25:30", route_id="N")
    )


def bus(*rules, late_s=0, to_m=400, where=None):
    """A bus on `out` at the timetable's speed."""
    leaves = at("08:00") + late_s
    return Drive(where or town(), *rules).go((leaves, 0), (leaves + to_m * 0.3, to_m), trip="out")


def told(drive, now=None):
    """The summaries of Monday's trips in TripUpdates."""
    return {each.trip.trip_id: summary(each) for each in drive.updates(now) if each.trip.start_date == MONDAY}


def with_no_bus(*rules, now=MORNING, where=None):
    return told(Drive(where or town(), *rules), now)


@pytest.mark.parametrize(
    ("scope", "trip_ids"),
    [
        ({"trip_id": "back", "start_time": "08:20:00"}, ["back"]),
        ({"trip_id": "back", "start_time": "08:15:00"}, ["back"]),  # as an earlier schedule had it
        ({"block_id": "1"}, ["out", "back", "again"]),
        ({"route_id": "X"}, ["express"]),
        ({}, ["out", "back", "again", "express", "owl"]),
    ],
)
def test_cancelled_trips_are_in_the_feed_with_no_vehicle(scope, trip_ids):
    assert with_no_bus(CancelledTrip(DAY, MORNING, **scope)) == dict.fromkeys(trip_ids, "canceled")


def test_cancelling_a_route_spares_the_trips_that_have_run():
    assert set(with_no_bus(CancelledTrip(DAY, at("08:18"), route_id="R"), now="08:18")) == {"back", "again"}


def test_a_cancellation_is_announced_from_a_week_ahead_until_half_an_hour_after_its_trip():
    snow_day = CancelledTrip(DAY, 0)
    assert [len(with_no_bus(snow_day, now=at("12:00", day))) for day in ("20261227", "20261228")] == [0, 5]
    assert with_no_bus(snow_day, now=at("01:59", "20270105")) == {"owl": "canceled"}
    assert with_no_bus(snow_day, now=at("02:01", "20270105")) == {}


def test_no_delay_is_carried_past_a_cancelled_trip():
    assert told(bus()) == {"out": "BCD", "back": "DCBA", "again": "ABCD"}
    assert told(bus(CancelledTrip(DAY, MORNING, "back"))) == {"out": "BCD", "back": "canceled"}


def test_a_stop_closed_to_one_route_is_skipped_by_that_route_alone():
    assert with_no_bus(ClosedStop("B", "R")) == dict.fromkeys(["out", "back", "again"], "b")


@pytest.mark.parametrize(("late_s", "stops", "next_stop"), [(0, "BCD", "B"), (300, "bCD", "C"), (600, "BCD", "B")])
def test_a_closure_goes_by_when_the_bus_will_really_come_in_both_feeds_and_in_history(late_s, stops, next_stop):
    closure = ClosedStop("B", "R", at("08:08"), at("08:12"))
    drive = bus(closure, late_s=late_s)
    assert (told(drive)["out"], drive.positions()[0].stop_id) == (stops, next_stop)
    assert bus(closure, late_s=late_s, to_m=3000).stops_reached == stops.replace("b", "")


def test_a_bus_that_is_late_enough_serves_a_stop_that_was_closed_at_its_time():
    drive = bus(ClosedStop("B", "R", at("08:00"), at("08:08")), late_s=600)
    assert (told(drive)["out"], drive.positions()[0].stop_id) == ("BCD", "B")


def test_a_bus_at_a_closed_stop_is_on_its_way_to_the_next_or_names_none():
    (position,) = bus(ClosedStop("B"), to_m=1000).positions()
    assert (position.stop_id, position.current_status) == ("C", VehiclePosition.IN_TRANSIT_TO)
    (position,) = bus(ClosedStop("D"), to_m=2500).positions()
    assert (position.trip.trip_id, position.HasField("stop_id")) == ("out", False)


def test_a_closed_stop_that_the_bus_has_passed_is_not_brought_back():
    assert told(bus(ClosedStop("B"), to_m=1500))["out"] == "CD"


def test_a_trip_with_every_stop_closed_is_canceled():
    found = with_no_bus(ClosedStop("A"), ClosedStop("B"))
    assert (found["express"], found["out"]) == ("canceled", "ab")


def test_closing_a_station_closes_its_platforms():
    station = town().add("stops", stop_id="S", stop_name="Station", stop_lat=9.93, stop_lon=-84.06, location_type=1)
    station.tables["stops.txt"][2]["parent_station"] = "S"
    assert with_no_bus(ClosedStop("S"), where=station) == dict.fromkeys(["out", "back", "again"], "c")


def test_a_trip_that_keeps_no_timetable_has_its_closed_stop_or_itself_left_out():
    loose = town().add("frequencies", trip_id="out", start_time="06:00:00", end_time="10:00:00", headway_secs=600)
    drive = bus(ClosedStop("C"), late_s=5, where=loose)
    assert told(drive)["out"] == "BD"
    for start_time, expected in (("08:00:05", {}), ("08:10:00", {"out": "BCD"})):
        drive.plan = Plan(drive.plan.timetable, [CancelledTrip(DAY, MORNING, "out", start_time)])
        assert told(drive) == expected


def test_a_short_turn_skips_what_follows_with_or_without_a_vehicle():
    turn = ShortenedTrip(BACK, "C", 2)
    assert (with_no_bus(turn), with_no_bus(turn, now="09:06")) == ({"back": "ba"}, {})
    assert told(bus(turn)) == {"out": "BCD", "back": "DCba"}


def test_a_run_ends_at_the_earliest_of_its_turns_and_has_no_times_left_to_give():
    drive = bus(ShortenedTrip(OUT, "C", 3), ShortenedTrip(OUT, "B", 2), to_m=2500)
    assert (drive.run_store.events[Event.SHORT_TURNED], drive.stops_reached, told(drive)) == (1, "B", {"out": "cd"})
