import pytest

from realtime_engine.tracking.lifecycle import Event, State
from tests.drive import Drive, high_street
from tests.town import MONDAY, Town, at


def test_a_sunday_trip_at_28_10_belongs_to_sunday():
    town = Town().add("calendar_dates", service_id="sunday", date="20270103", exception_type=1)
    drive = Drive(town.trip("T", "A 28:10, B 28:12, C 28:14", service_id="sunday")).report("04:11", 500)

    for trip in drive.positions()[0].trip, drive.updates()[0].trip:
        assert (trip.start_date, trip.start_time) == ("20270103", "28:10:00")
    assert drive.stops()["C"].arrival.time == at("04:14")


def test_times_count_from_noon_less_12_hours_on_the_day_that_clocks_change():
    drive = Drive(Town(zone="Europe/Berlin").trip("T", "A 06:30, B 06:35"))

    assert drive.report(1616905800 - 300, 0).stops()["A"].departure.time == 1616905800


def test_nothing_is_newer_than_the_header_when_a_clock_is_fast():
    drive = Drive(high_street()).go(("08:00", 0), ("08:01:02", 500))

    positions, updates = drive.feeds("08:01")

    assert positions.header.timestamp == positions.entity[0].vehicle.timestamp == at("08:01")
    assert updates.header.timestamp == updates.entity[0].trip_update.timestamp == at("08:01")


def test_a_repeated_fix_keeps_its_time_and_ages_out():
    drive = Drive(high_street()).go(("08:00", 0), ("08:01", 500))

    assert drive.report("08:01", 500).positions("08:02:29")[0].timestamp == at("08:01")
    assert drive.report("08:01", 500).positions("08:02:30") == []
    assert drive.updates("08:02:30") == []


def test_a_slow_tracker_stays_for_two_and_a_half_of_its_intervals():
    drive = Drive(high_street()).go(("08:00", 0), ("08:04", 1500), every_s=80)

    assert len(drive.positions("08:07:19")) == 1
    assert drive.positions("08:07:20") == []


def test_fixes_that_come_twice_or_late_move_nothing_back():
    drive, offsets_m = Drive(high_street()), []
    for second in 0, 30, 30, 90, 60, 150, 120, 150, 270, 180, 210, 240, 300:
        offsets_m.append(drive.report(at("08:00") + second, second * 1000 / 120).progress.offset_m)

    assert offsets_m == sorted(offsets_m)
    assert drive.arrivals == [("B", pytest.approx(at("08:01:58"), abs=1)), ("C", pytest.approx(at("08:03:58"), abs=1))]


def test_a_run_is_restored_after_a_tunnel():
    drive = Drive(high_street()).go(("08:00", 0), ("08:01", 500))
    drive.feeds("08:03")
    assert drive.state is State.NO_SIGNAL

    drive.report("08:05", 2500)

    assert (drive.state, drive.stops_reached) == (State.IN_PROGRESS, "BC")


def test_no_arrival_is_invented_across_a_long_silence():
    drive = Drive(high_street()).go(("08:00", 0), ("08:01", 500)).report("08:09", 2500)

    assert (drive.progress.stop_index, drive.arrivals) == (3, [])


def test_silence_expires_a_run_that_is_not_yet_due_only_after_its_departure():
    drive = Drive(high_street()).report("07:40", 0)

    drive.feeds("08:09:30")
    assert drive.state is State.TRACKING
    drive.feeds("08:10")
    assert drive.run_store.events[Event.TRACKING_EXPIRED] == 1


def test_start_time_is_the_first_arrival():
    drive = Drive(high_street("A 07:55-08:00, B 08:02")).report("07:58", 0)

    assert drive.updates()[0].trip.start_time == "07:55:00"
    assert drive.stops()["A"].departure.time == at("08:00")


def test_with_no_vehicle_out_the_feeds_are_valid_empty_and_fresh():
    for feed in Drive(high_street()).feeds("03:00"):
        assert feed.IsInitialized()
        assert (feed.header.gtfs_realtime_version, feed.header.timestamp, len(feed.entity)) == ("2.0", at("03:00"), 0)


def on_a_headway(exact_times):
    town = high_street("A 00:00, B 00:02, C 00:04, D 00:06")
    hours = {"start_time": "07:00:00", "end_time": "10:00:00"}
    return Drive(town.add("frequencies", trip_id="T", headway_secs=300, exact_times=exact_times, **hours))


def test_an_exact_headway_gives_each_bus_the_nearest_start():
    drive = on_a_headway(1).report("07:59", 0).report("08:04", 0, bus="other").report("08:04", 1500)

    trips = [(each.vehicle.id, each.trip.start_date, each.trip.start_time) for each in drive.updates()]

    assert trips == [("bus", MONDAY, "08:00:00"), ("other", MONDAY, "08:05:00")]
    assert {each.trip.schedule_relationship for each in drive.updates()} == {0}
    assert drive.updates()[1].stop_time_update[-1].arrival.time == at("08:11")


def test_two_buses_on_a_loose_headway_are_unscheduled_with_fixed_starts_and_no_delays():
    drive = on_a_headway(0).go(("08:01", 0), ("08:03", 1000))
    drive.go(("08:03:07", 0), ("08:04:07", 500), bus="other").report("08:04:07", 1500)

    updates = drive.updates()

    assert [each.trip.start_time for each in updates] == ["08:01:00", "08:03:07"]
    for update in updates:
        assert update.trip.schedule_relationship == update.trip.UNSCHEDULED
        assert not update.HasField("delay")
        assert update.stop_time_update
        for stop in update.stop_time_update:
            assert stop.schedule_relationship == stop.UNSCHEDULED
            assert stop.arrival.time > drive.now
            assert not stop.arrival.HasField("delay")
    assert updates[0].stop_time_update[-1].arrival.time == pytest.approx(at("08:07:07"), abs=3)


def test_two_buses_that_sign_on_in_one_second_get_distinct_starts():
    drive = on_a_headway(0)
    for clock in "08:01", "08:01:10":
        drive.report(clock, 0).report(clock, 0, bus="other")

    assert [each.trip.start_time for each in drive.positions()] == ["08:01:00", "08:01:10"]
