import random

import pytest

from realtime_engine.tracking.fix import Fix
from realtime_engine.tracking.lifecycle import Event, State
from realtime_engine.tracking.progress import StopStatus
from tests.drive import Drive, high_street
from tests.town import Town, at, place

SQUARE = [(0, 0), (1000, 0), (1000, 1000), (0, 1000), (0, 0)]


def loop():
    town = Town({"A": (0, 0), "B": (1000, 0), "C": (1000, 1000)}).shape("round", *SQUARE)
    return town.trip("T", "A 08:00, B 08:02, C 08:04, A 08:08", shape_id="round")


def along(corners, metres_per_s=8):
    """Waypoints from 08:00 on."""
    clock, behind = at("08:00"), corners[0]
    for corner in corners:
        clock += abs(complex(*corner) - complex(*behind)) / metres_per_s
        behind = corner
        yield clock, *corner


def test_a_bus_waiting_at_the_start_of_a_loop_has_not_finished():
    drive = Drive(loop()).go(("07:50", -3, 8), ("07:59", 0, 15))

    assert (drive.state, drive.progress.offset_m) == (State.TRACKING, 0)
    visits = [(stop.stop_id, stop.stop_sequence) for stop in drive.updates()[0].stop_time_update]
    assert visits == [("A", 1), ("B", 2), ("C", 3), ("A", 4)]


def test_a_loop_completes_after_its_lap():
    drive = Drive(loop()).go(*along(SQUARE))

    assert (drive.stops_reached, drive.run_store.events[Event.COMPLETED]) == ("BCA", 1)


def test_a_bus_coming_round_to_begin_a_loop_does_not_complete_it():
    drive = Drive(loop()).go(("07:58", 0, 300), ("07:59", 0, 0), ("08:00", 0, 0), ("08:02:10", 1000, 50))

    assert (drive.state, drive.stops_reached) == (State.IN_PROGRESS, "B")


EIGHT = [(0, 0), (1000, 0), (1000, 500), (500, 500), (500, -500), (0, -500)]
OUT_AND_BACK = [(0, 0), (1000, 0), (0, 0)]


@pytest.mark.parametrize("every_s", [2, 10, 30])
@pytest.mark.parametrize(
    ("corners", "stops", "calls", "marks_m"),
    [
        (EIGHT, {"B": (500, 0), "C": (1000, 500), "D": (0, -500)}, "BCBD", [500, 1500, 2500, 3500]),
        (OUT_AND_BACK, {"B": (400, 0), "C": (900, 0)}, "BCBA", [400, 900, 1600, 2000]),
    ],
)
def test_a_line_that_meets_itself_gives_one_arrival_per_visit(corners, stops, calls, marks_m, every_s):
    times = ", ".join(f"{stop} 08:0{2 * index}" for index, stop in enumerate("A" + calls))
    town = Town({"A": (0, 0), **stops}).shape("line", *corners).trip("T", times, shape_id="line")

    drive = Drive(town).go(*along(corners), every_s=every_s)

    assert drive.stops_reached == calls
    assert [moment for _, moment in drive.arrivals] == pytest.approx(
        [at("08:00") + (m - 20) / 8 for m in marks_m], abs=8
    )


@pytest.mark.parametrize("wild", [(0, 0), place(500, 2000), place(2500, 0)])
def test_one_wild_fix_moves_nothing_and_is_not_published(wild):
    drive = Drive(high_street()).go(("08:00", 0), ("08:01", 500))
    offset_m = drive.progress.offset_m

    drive.take(Fix("bus", at("08:01:10"), *wild, trip_id="T"))

    position = drive.positions("08:01:10")[0].position
    assert (position.latitude, position.longitude) == pytest.approx(place(500), abs=1e-5)
    assert drive.progress.offset_m == offset_m
    assert drive.report("08:01:20", 660).progress.offset_m == pytest.approx(660, abs=1)
    assert drive.arrivals == []


def test_a_detour_makes_no_arrival_and_the_run_resumes():
    drive = Drive(high_street())

    drive.go(("08:00", 0), ("08:01", 600), ("08:01:45", 1000, 400), ("08:02:30", 1400), ("08:04", 2100))

    assert (drive.state, drive.stops_reached, list(drive.stops())) == (State.IN_PROGRESS, "C", ["C", "D"])


def test_a_bus_that_leaves_its_route_loses_its_predictions_and_then_its_run():
    drive = Drive(high_street()).go(("08:00", 0), ("08:01", 500), ("08:05", 500, 2000))
    assert (len(drive.positions()), drive.updates()) == (1, [])

    assert len(drive.go(("08:05:10", 500, 2050), ("08:11", 500, 4000)).positions()) == 1

    drive.go(("08:11:10", 500, 4050), ("08:12", 500, 4400))
    assert (drive.positions(), drive.run_store.events[Event.ABANDONED]) == ([], 1)


def test_a_bus_driving_backwards_to_its_first_stop_has_not_started():
    drive = Drive(high_street()).go(("07:53", 2500), ("07:57", 500))

    assert (drive.state, drive.arrivals) == (State.TRACKING, [])
    assert drive.stops()["A"].departure.time == at("08:00")


def test_a_bus_that_signs_on_mid_route_is_matched_where_it_is():
    drive = Drive(high_street()).report("08:04", 1500)
    assert list(drive.stops()) == ["C", "D"]
    assert drive.stops()["C"].arrival.time == pytest.approx(at("08:05"), abs=3)

    drive.report("08:04:30", 1750)
    assert (drive.state, drive.arrivals) == (State.IN_PROGRESS, [])


@pytest.mark.parametrize("beyond", [(3030, 0), (3200, 0), (3100, 150)])
def test_a_run_completes_with_no_fix_at_its_last_stop(beyond):
    drive = Drive(high_street()).go(("08:00", 0), ("08:06", 2940), every_s=30)
    assert drive.state is State.IN_PROGRESS

    drive.report("08:06:30", *beyond)

    assert (drive.stops_reached, drive.run_store.events[Event.COMPLETED]) == ("BCD", 1)


def test_a_bus_that_parks_in_another_bay_completes_but_one_at_a_red_light_does_not():
    drive = Drive(high_street()).go(("08:00", 0), ("08:06", 2880), ("08:07:30", 2880))
    assert drive.state is State.IN_PROGRESS

    drive.go(("08:07:40", 2880), ("08:08:30", 2880))
    assert drive.run_store.events[Event.COMPLETED] == 1


def test_with_no_shape_a_bus_is_tracked_from_stop_to_stop_and_blank_times_go_by_distance():
    town = Town({"A": (0, 0), "B": (1000, 0), "C": (4000, 0)}).trip("T", "A 08:00, B, C 08:08")
    drive = Drive(town).report("07:59", 0)
    assert drive.stops()["B"].arrival.time == at("08:02")

    drive.go(("08:00", 0), ("08:01", 500, 300), ("08:02", 1000, 0), ("08:05", 2500, -600), ("08:08", 4000, 0))
    assert (drive.stops_reached, drive.run_store.events[Event.COMPLETED]) == ("BC", 1)


def test_a_bus_parked_beside_the_route_is_given_no_trip():
    drive, chance = Drive(high_street(), auto=True), random.Random(1)
    for second in range(-600, 900, 10):
        drive.report(at("08:00") + second, 1400 + chance.gauss(0, 10), 30 + chance.gauss(0, 10), trip="")

    assert drive.run_store.events[Event.CONFIRMED] == 0


def test_noise_does_not_carry_a_standing_bus_to_the_next_stop():
    drive, chance = Drive(high_street()).go(("08:00", 0), ("08:02", 930)), random.Random(1)
    for second in range(2, 300, 2):
        drive.report(at("08:02") + second, 930 + chance.gauss(0, 15), chance.gauss(0, 15))

    assert (drive.state, drive.arrivals) == (State.IN_PROGRESS, [])


def test_the_status_follows_the_bus_into_a_stop_and_out():
    drive, seen = Drive(high_street()).go(("08:00", 0), ("08:01", 500)), []
    for clock, east_m in ("08:01:30", 750), ("08:01:50", 920), ("08:02:10", 1000), ("08:02:50", 1100):
        (position,) = drive.report(clock, east_m).positions()
        seen.append((position.stop_id, position.current_stop_sequence, StopStatus(position.current_status).name))

    assert seen == [
        ("B", 2, "IN_TRANSIT_TO"),
        ("B", 2, "INCOMING_AT"),
        ("B", 2, "STOPPED_AT"),
        ("C", 3, "IN_TRANSIT_TO"),
    ]
    visit = drive.travel_times.visits[-1]
    assert (visit.arrived_at, visit.departed_at) == pytest.approx((at("08:02:05"), at("08:02:18")), abs=0.5)
