from itertools import pairwise

import pytest

from realtime_engine.tracking.lifecycle import Event, State
from tests.drive import Drive, high_street
from tests.town import at


def block(*later):
    """T runs east from 08:00 to 08:06, and the later trips of its block take turns to go west and east."""
    town = high_street(block_id="1").shape("west", (3000, 0), (0, 0))
    for number, (leaves, arrives) in enumerate(later, 2):
        first, last, shape_id = ("A", "D", "east") if number % 2 else ("D", "A", "west")
        town.trip(f"T{number}", f"{first} {leaves}, {last} {arrives}", shape_id=shape_id, block_id="1")
    return town


@pytest.mark.parametrize("learns", [False, True])
def test_an_early_bus_leaves_its_first_stop_on_schedule(learns):
    stops = Drive(high_street(), learns=learns).go(("07:49", 0), ("07:50", 0)).stops()

    assert [stop.departure.time for stop in stops.values()] == [at(f"08:0{minute}") for minute in (0, 2, 4, 6)]


def test_with_nothing_learnt_the_delay_is_carried_to_every_stop():
    stops = Drive(high_street()).go(("08:03", 0), ("08:04", 500)).stops()

    assert [stop.arrival.time for stop in stops.values()] == pytest.approx(
        [at("08:05"), at("08:07"), at("08:09")], abs=2
    )


def test_a_late_arrival_eats_into_a_wait_and_the_run_is_kept():
    drive = Drive(high_street("A 11:58, B 12:00-12:15, C 12:17")).go(("12:03", 0), ("12:04", 500))
    stops = drive.stops()
    assert (stops["B"].arrival.time, stops["B"].departure.time) == pytest.approx((at("12:05"), at("12:15")), abs=2)

    stops = drive.go(("12:05", 1000), ("12:14", 1000)).stops()
    assert drive.state is State.IN_PROGRESS
    assert (stops["B"].departure.time, stops["C"].arrival.time) == (at("12:15"), at("12:17"))


def test_a_stop_passed_early_stays_until_its_time_has_passed():
    drive = Drive(high_street("A 10:16, B 10:20, C 10:24")).go(("10:16", 0), ("10:18", 1000), ("10:20", 1500))
    passed = drive.stops()["B"]
    assert (passed.arrival.time, passed.arrival.uncertainty) == (pytest.approx(at("10:18"), abs=3), 0)

    assert list(drive.stops("10:20:01")) == ["C"]


def test_stops_that_share_a_time_still_rise_strictly():
    stops = Drive(high_street("A 10:00, B 10:01, C 10:01, D 10:01")).report("09:59", 0).stops().values()

    assert len(stops) == 4
    assert all(0 < stop.arrival.time <= stop.departure.time for stop in stops)
    assert all(stop.departure.time < following.arrival.time for stop, following in pairwise(stops))


def test_a_layover_written_as_two_calls_is_one_stop():
    drive = Drive(high_street("A 08:00, B 08:02, B 08:10, C 08:12")).go(("08:00", 0), ("08:01", 500))
    first, last = drive.updates()[0].stop_time_update
    assert (first.stop_id, last.stop_id, last.stop_sequence) == ("B", "C", 4)
    assert (first.arrival.time, first.departure.time) == pytest.approx((at("08:02"), at("08:10")), abs=2)

    assert drive.go(("08:02", 1000), ("08:10", 1000), ("08:12", 2000)).stops_reached == "BC"


@pytest.mark.parametrize("east_m", [500, 975, 1000])
def test_no_stop_ahead_of_a_standing_bus_is_in_the_past(east_m):
    drive = Drive(high_street(), learns=True).go(("08:00", 0), ("08:02", east_m), ("08:07", east_m))

    stops = drive.stops("08:08")

    assert list(stops) == ["B", "C", "D"]
    assert min(stop.arrival.time for stop in stops.values()) >= at("08:08")


def test_a_reported_speed_counts_for_the_next_seconds():
    def due(speed_mps):
        drive = Drive(high_street()).go(("08:00", 0), ("08:01", 500), speed_mps=speed_mps)
        return drive.stops()["B"].arrival.time - at("08:02")

    assert [due(0), due(8), due(16)] == pytest.approx([10, 0, -10], abs=1)


def test_uncertainty_grows_with_the_time_to_go():
    stops = Drive(high_street()).go(("08:00", 0), ("08:01", 500)).stops()

    assert 0 < stops["B"].arrival.uncertainty < stops["C"].arrival.uncertainty < stops["D"].arrival.uncertainty


def test_a_layover_absorbs_its_length_of_a_delay():
    drive = Drive(block(("08:09", "08:15"))).go(("08:05", 0), ("08:10", 2500))

    assert drive.stops(trip="T2")["D"].departure.time == pytest.approx(at("08:11"), abs=5)
    assert [update.vehicle.id for update in drive.updates()] == ["bus", "bus"]


def test_a_block_is_predicted_an_hour_ahead():
    town = block(("08:20", "08:26"), ("08:55", "09:01"), ("09:10", "09:16"))
    drive = Drive(town).go(("08:00", 0), ("08:01", 500))

    assert [update.trip.trip_id for update in drive.updates()] == ["T", "T2", "T3"]
    assert drive.stops(trip="T3")["A"].departure.time == at("08:55")


def test_the_next_trip_is_predicted_through_a_silent_layover_until_it_is_overdue():
    drive = Drive(block(("08:20", "08:26"))).go(("08:00", 0), ("08:06", 3000))
    assert drive.run_store.events[Event.COMPLETED] == 1

    assert drive.stops("08:15", trip="T2")["D"].departure.time == at("08:20")
    assert drive.updates("08:25") == []


def test_a_next_trip_that_another_bus_has_taken_is_that_buses():
    drive = Drive(block(("08:09", "08:15"))).go(("08:05", 0), ("08:08", 1500))

    updates = drive.report("08:08", 3000, bus="relief", trip="T2").updates()

    assert [(update.trip.trip_id, update.vehicle.id) for update in updates] == [("T", "bus"), ("T2", "relief")]
