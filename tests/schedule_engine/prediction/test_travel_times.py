import json
import random

import pytest

from feed.timetable.clock import DAY_S, format_time
from schedule_engine.prediction.propagation import MOST_LEAN_S
from schedule_engine.prediction.travel_times import TravelTimes
from tests.drive import Drive, high_street
from tests.town import at

HOUR_S = 3600
STARTS_S = range(6 * HOUR_S, 22 * HOUR_S, 1200)


def every_20_minutes(stretch_s=120):
    town = high_street()
    for route_id in "RS":
        for start_s in STARTS_S:
            calls = ", ".join(f"{stop} {format_time(start_s + stretch_s * n)}" for n, stop in enumerate("ABCD"))
            town.trip(f"{route_id}{start_s}", calls, route_id, shape_id="east")
    return Drive(town, learns=True)


def serve(drive, start_s, stretch_s, *, day=0, late_s=0, leaves_b_s=0):
    """Run a trip of route R, leaving B no sooner than `leaves_b_s` into it."""
    due = at("00:00") + day * DAY_S + start_s
    at_b = due + late_s + stretch_s
    left_b = max(at_b + 1, due + leaves_b_s if leaves_b_s else 0)
    waypoints = (
        (due + min(late_s, 0) - 30, 0),
        (due + late_s, 0),
        (at_b, 1000),
        (left_b, 1000),
        (left_b + 2 * stretch_s, 3000),
    )
    drive.go(*waypoints, trip=f"R{start_s}", every_s=15)


def foreseen(drive, start_s, *, day=0, route_id="R"):
    """Seconds from a trip's scheduled start to each predicted departure, seen from its first stop."""
    due, trip = at("00:00") + day * DAY_S + start_s, f"{route_id}{start_s}"
    stops = drive.report(due - 240, 0, trip=trip).stops(trip=trip)
    return {stop_id: stop.departure.time - due for stop_id, stop in stops.items()}


def test_running_times_are_learnt_and_shared_between_routes():
    drive = every_20_minutes()
    for start_s in STARTS_S[:12]:
        serve(drive, start_s, 180)

    assert 540 - MOST_LEAN_S <= foreseen(drive, STARTS_S[12], route_id="S")["D"] <= 540


def test_one_broken_down_bus_hardly_moves_the_estimate():
    drive = every_20_minutes()
    for start_s in STARTS_S[:12]:
        serve(drive, start_s, 120, leaves_b_s=900 * (start_s == STARTS_S[11]))

    assert foreseen(drive, STARTS_S[13])["D"] == pytest.approx(360, abs=30)


def test_the_buses_that_have_just_passed_count_for_more():
    def after(stretches_s):
        drive = every_20_minutes()
        for start_s, stretch_s in zip(STARTS_S, stretches_s, strict=False):
            serve(drive, start_s, stretch_s)
        return foreseen(drive, STARTS_S[len(stretches_s)])["D"]

    assert after([120] * 8 + [180] * 4) > after([180] * 4 + [120] * 8) + 45


def test_the_time_of_day_and_the_kind_of_day_are_told_apart():
    drive, peak_s, noon_s = every_20_minutes(), 8 * HOUR_S, 12 * HOUR_S
    for day in range(7):
        for start_s in range(0, HOUR_S, 1200):
            serve(drive, peak_s + start_s, 200 if day < 5 else 120, day=day)
        for start_s in range(0, HOUR_S, 1200):
            serve(drive, noon_s + start_s, 120, day=day)

    peak, noon = foreseen(drive, peak_s, day=7), foreseen(drive, noon_s, day=7)
    sunday = foreseen(drive, peak_s, day=13)

    assert peak["D"] > noon["D"] + 100
    assert peak["D"] > sunday["D"] + 50


def test_it_learns_where_drivers_wait_for_their_time():
    drive, chance = every_20_minutes(stretch_s=300), random.Random(1)
    for start_s in STARTS_S[:20]:
        serve(drive, start_s, 100, late_s=chance.uniform(0, 240), leaves_b_s=300)
    due, trip = at("00:00") + STARTS_S[20], f"R{STARTS_S[20]}"

    stops = drive.go((due, 0), (due + 50, 500), trip=trip).stops(trip=trip)

    assert stops["B"].arrival.time - due == pytest.approx(100, abs=30)
    assert stops["B"].departure.time - due == pytest.approx(300, abs=40)
    assert stops["D"].arrival.time - due == pytest.approx(500, abs=50)


@pytest.mark.parametrize(("late_s", "told_s"), [(150, (100, 150)), (-30, (0, 0)), (-150, (-200, -130))])
def test_it_learns_when_drivers_leave_a_terminal_but_is_early_only_for_a_clear_habit(late_s, told_s):
    drive = every_20_minutes()
    for start_s in STARTS_S[:12]:
        serve(drive, start_s, 120, late_s=late_s)

    assert told_s[0] <= foreseen(drive, STARTS_S[12])["A"] <= told_s[1]


def test_the_lean_and_the_uncertainty_follow_the_observed_spread():
    def last_stop(spread_s):
        drive = every_20_minutes()
        for number, start_s in enumerate(STARTS_S[:40]):
            serve(drive, start_s, 150 + spread_s * (-1) ** number)
        due, trip = at("00:00") + STARTS_S[40], f"R{STARTS_S[40]}"
        arrival = drive.go((due, 0), (due + 75, 500), trip=trip).stops(trip=trip)["D"].arrival
        return due + 450 - arrival.time, arrival.uncertainty

    (steady_lean_s, steady_s), (erratic_lean_s, erratic_s) = last_stop(0), last_stop(35)

    assert 0 <= steady_lean_s < 25 < erratic_lean_s < 70
    assert steady_s < 25 < 60 < erratic_s


def test_where_drivers_keep_their_own_pace_a_slow_start_foretells_a_slow_finish():
    drive = every_20_minutes()
    for number, start_s in enumerate(STARTS_S[:30]):
        serve(drive, start_s, 200 + 50 * (-1) ** number)
    slow, quick = 29, 30

    assert drive.travel_times.pace(slow, drive.now) > 1.02 > 0.98 > drive.travel_times.pace(quick, drive.now)


def test_what_was_learnt_survives_being_stored_as_json():
    drive, restarted = every_20_minutes(), every_20_minutes()
    for start_s in STARTS_S[:6]:
        serve(drive, start_s, 180, late_s=40)

    restarted.travel_times.load(
        {key: json.loads(json.dumps(values)) for key, values in drive.travel_times.dump().items()}
    )

    assert foreseen(restarted, STARTS_S[6]) == foreseen(drive, STARTS_S[6])


def test_a_visit_that_is_given_again_counts_once():
    drive, twice = every_20_minutes(), TravelTimes()
    serve(drive, STARTS_S[0], 180)

    for visit in drive.travel_times.visits * 2:
        twice.learn(visit, drive.plan.timetable.zone)

    assert twice.dump() == drive.travel_times.dump()
