from datetime import date

import numpy as np
import pytest

from feed.changes.rules import Changes, apply_changes
from feed.changes.rules.cancelled_trip import Cancelled, CancelledTrips
from feed.changes.rules.closed_stop import ClosedStop
from feed.changes.rules.cut_short import Cut
from realtime_engine.tracking.lifecycle import OpenRun, Origin, State
from realtime_engine.tracking.track import Track
from schedule_engine.encoding.trip_updates import trip_updates
from schedule_engine.prediction.values import TripPrediction, VehicleOnRun
from tests.dispatching import summary
from tests.town import MONDAY, Town, at

DAY = date(2027, 1, 4)
MORNING = at("07:00")


def town():
    return (
        Town()
        .trip("out", "A 08:00, B 08:10, C 08:20, D 08:30", block_id="1")
        .trip("back", "D 08:40, C 08:50, B 09:00, A 09:10", block_id="1")
        .trip("again", "A 09:20, B 09:30, C 09:40, D 09:50", block_id="1")
        .trip("express", "A 08:05, B 08:12", route_id="X")
        .trip("owl", "A 25:00, D 25:30", route_id="N")
    )


TIMETABLE = town().timetable()


def instance(trip_id, timetable=TIMETABLE, start_s=None):
    trip = timetable.trips[trip_id]
    return timetable.instance_on(trip, DAY, start_s or trip.start_s)


def predicted(trip, late_s=0, from_index=0, on=None):
    run = OpenRun(1, "7", (on or trip).key, "R", State.IN_PROGRESS, Origin.PERSON, 0)
    times = [[index, moment + late_s, moment + late_s + 1, 30] for index, moment in enumerate(trip.arrivals)]
    return TripPrediction(trip, VehicleOnRun(run, Track()), None, np.array(times[from_index:], np.int64))


def told(predictions=(), *, cancelled=(), closed=(), cuts=(), now=MORNING, timetable=TIMETABLE):
    """The summaries of Monday's trips in the feed."""
    changes = Changes(CancelledTrips(cancelled), list(closed), list(cuts))
    feed = trip_updates(apply_changes(list(predictions), changes, timetable, now), "", now)
    found = (entity.trip_update for entity in feed.entity)
    return {update.trip.trip_id: summary(update) for update in found if update.trip.start_date == MONDAY}


def test_with_no_change_in_force_the_predictions_are_not_even_copied():
    predictions = [predicted(instance("out"))]
    assert apply_changes(predictions, Changes(CancelledTrips([]), [], []), TIMETABLE, MORNING) is predictions


@pytest.mark.parametrize(
    ("scope", "trip_ids"),
    [
        ({"trip_id": "back", "start_time": "08:40:00"}, ["back"]),
        ({"trip_id": "back", "start_time": "08:35:00"}, ["back"]),  # as an earlier schedule had it
        ({"block_id": "1"}, ["out", "back", "again"]),
        ({"route_id": "X"}, ["express"]),
        ({}, ["out", "back", "again", "express", "owl"]),
    ],
)
def test_cancelled_trips_are_in_the_feed_with_no_vehicle(scope, trip_ids):
    assert told(cancelled=[Cancelled(DAY, MORNING, **scope)]) == dict.fromkeys(trip_ids, "canceled")


def test_cancelling_a_route_spares_the_trips_that_have_run():
    now = at("08:35")
    assert set(told(cancelled=[Cancelled(DAY, now, route_id="R")], now=now)) == {"back", "again"}


def test_a_cancellation_outlasts_its_trip_by_half_an_hour_even_after_midnight():
    snow_day = [Cancelled(DAY, MORNING)]
    assert told(cancelled=snow_day, now=at("01:59", "20270105")) == {"owl": "canceled"}
    assert told(cancelled=snow_day, now=at("02:01", "20270105")) == {}


def test_no_delay_is_carried_past_a_cancelled_trip():
    block = [predicted(instance(name), 120, on=instance("out")) for name in ("out", "back", "again")]
    assert told(block, cancelled=[Cancelled(DAY, MORNING, "back", "08:40:00")]) == {"out": "ABCD", "back": "canceled"}


def test_a_stop_closed_to_one_route_is_skipped_by_that_route_alone():
    found = told([predicted(instance("out"))], closed=[ClosedStop("B", "R")])
    assert found == {"out": "AbCD", "back": "b", "again": "b"}


def test_a_closure_goes_by_when_the_bus_will_really_come():
    closure = ClosedStop("B", "R", at("08:15"), at("08:25"))
    assert told(closed=[closure]) == {}
    assert told([predicted(instance("out"), 600)], closed=[closure]) == {"out": "AbCD"}
    assert told([predicted(instance("out"), 900)], closed=[closure]) == {"out": "ABCD"}


def test_a_closed_stop_that_the_bus_has_passed_is_not_brought_back():
    found = told([predicted(instance("out"), from_index=2)], closed=[ClosedStop("B")], now=at("08:15"))
    assert found["out"] == "CD"


def test_a_trip_with_every_stop_closed_is_canceled():
    found = told([predicted(instance("express"), from_index=1)], closed=[ClosedStop("A"), ClosedStop("B")])
    assert (found["express"], found["out"]) == ("canceled", "ab")


def test_closing_a_station_closes_its_platforms():
    station = town().add("stops", stop_id="S", stop_name="Station", stop_lat=9.93, stop_lon=-84.06, location_type=1)
    station.tables["stops.txt"][2]["parent_station"] = "S"
    assert told(closed=[ClosedStop("S")], timetable=station.timetable()) == dict.fromkeys(["out", "back", "again"], "c")


def test_a_trip_that_keeps_no_timetable_has_its_closed_stop_or_itself_left_out():
    headway = {"start_time": "06:00:00", "end_time": "10:00:00", "headway_secs": 600, "exact_times": 0}
    timetable = town().add("frequencies", trip_id="out", **headway).timetable()
    bus = [predicted(instance("out", timetable, 7 * 3600 + 5))]
    assert told(bus, closed=[ClosedStop("C")], timetable=timetable)["out"] == "ABD"
    assert told(bus, cancelled=[Cancelled(DAY, MORNING, "out", "07:00:05")], timetable=timetable) == {}
    assert told(bus, cancelled=[Cancelled(DAY, MORNING, "out", "07:10:00")], timetable=timetable) == {"out": "ABCD"}


def test_a_short_turn_skips_what_follows_with_or_without_a_vehicle():
    cut = Cut(instance("back"), 1)
    assert told(cuts=[cut]) == {"back": "ba"}
    block = [predicted(instance(name), on=instance("out")) for name in ("out", "back", "again")]
    assert told(block, cuts=[cut]) == {"out": "ABCD", "back": "DCba"}


def test_a_run_that_ended_early_has_no_times_left_to_give():
    cut = Cut(instance("out"), 1, ended_at=at("08:12"))
    assert told([predicted(instance("out"))], cuts=[cut], now=at("08:13")) == {"out": "cd"}
    assert told(cuts=[cut], now=at("09:01")) == {}
