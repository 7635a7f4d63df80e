"""The whole core against a simulation whose true arrivals are known."""

from collections import defaultdict

import numpy as np
import pytest

from realtime_engine.tracking.lifecycle import Event
from tests.drive import Drive
from tests.schedule_engine.prediction.campus import simulate

# The ETA Accuracy Benchmark: up to this many seconds from arriving, a bus may come this early, or this late.
BUCKETS = [(180, 30, 90), (360, 60, 150), (600, 60, 210), (900, 90, 270)]


@pytest.mark.parametrize(
    ("conditions", "least_score"),
    [
        ({}, 92),
        ({"waits": False, "noise_m": 15, "gap_chance": 0.005}, 85),
        ({"interval_s": 30, "gap_chance": 0.02}, 88),
    ],
    ids=["drivers wait for their time", "heavy noise and gaps", "slow trackers"],
)
def test_loops_with_a_slack_timetable_are_learnt_within_two_hours(conditions, least_score):
    campus = simulate(7, hours=2, **conditions)
    drive, answers = Drive(campus.town, learns=True), defaultdict(list)

    for now, _, feed in drive.play(campus.fixes, 60):
        updates = [entity.trip_update for entity in feed.entity]
        told = {(u.trip.trip_id, stop.stop_sequence): stop.arrival.time for u in updates for stop in u.stop_time_update}
        for call, actual in campus.arrivals.items():
            if 0 < actual - now < BUCKETS[-1][0] and now > campus.fixes[0].timestamp + 1200:
                ahead_s, early_s, late_s = next(bucket for bucket in BUCKETS if actual - now < bucket[0])
                answers[ahead_s].append(-early_s <= actual - told.get(call, 0) <= late_s)

    assert 100 * np.mean([np.mean(right) for right in answers.values()]) >= least_score
    assert drive.run_store.events[Event.COMPLETED] == len(drive.plan.timetable.trips)
    assert 0.97 * len(campus.arrivals) <= len(drive.arrivals) <= len(campus.arrivals)
