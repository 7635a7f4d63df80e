"""Replay's scores hold for the live system only if the two publish the same feeds."""

import time
from itertools import cycle

import numpy as np

from feed.schedule import active
from realtime_engine.fleet.credentials import issue_vehicle
from realtime_engine.fleet.models import Vehicle
from realtime_engine.runs import mirror
from realtime_engine.tracking.fix import Fix
from schedule_engine import feeds
from schedule_engine.builds import live_fleet
from schedule_engine.learning.follower import Follower
from schedule_engine.learning.tasks import store_knowledge
from schedule_engine.prediction.travel_times import TravelTimes
from schedule_engine.replay.playback import Playback
from tests.town import place

EVERY_S = 30
# When each bus passes how many metres east. All are slower than the timetable, and stop at B.
SLOWLY = [-60, 0, 300, 340, 660, 960], [0, 0, 1000, 1000, 2000, 3050]
JOURNEYS = [("a", "out", 0, 1), ("b", "second", 305, 1), ("c", "third", 610, 1), ("a", "back", 1110, -1)]


def recorded_fixes(started_at):
    for vehicle_id, trip_id, leaves_s, direction in JOURNEYS:
        for after_s in range(-60, 961, EVERY_S):
            along_m = float(np.interp(after_s, *SLOWLY))
            where = place(along_m if direction > 0 else 3000 - along_m)
            yield Fix(vehicle_id, started_at + leaves_s + after_s, *where, trip_id=trip_id)


def take_times(message):
    """Take the predicted numbers out of a feed."""
    stops = [stop for entity in message.entity for stop in entity.trip_update.stop_time_update]
    numbers = [(event.time, event.uncertainty) for stop in stops for event in (stop.arrival, stop.departure)]
    for stop in stops:
        stop.ClearField("arrival")
        stop.ClearField("departure")
    return np.array(numbers)


def test_the_live_path_and_replay_agree_on_the_same_fixes_and_learn_the_same(agency, monkeypatch):
    agency.add_trip("second", "ABCD", 300)
    agency.add_trip("third", "ABCD", 600)
    agency.import_schedule()
    for vehicle_id in "abc":
        issue_vehicle(vehicle_id)
    Vehicle.objects.update(auto=True)
    mirror.rebuild(agency.redis)
    timetable, processes = active.timetable(), cycle([Follower(), Follower()])
    replay, unlearning = Playback(timetable, TravelTimes()), Playback(timetable, TravelTimes())
    monkeypatch.setattr(unlearning.travel_times, "learn", lambda *_: None)
    fixes, learning_moved_s = sorted(recorded_fixes(agency.started_at), key=lambda fix: fix.timestamp), 0

    for turn, now in enumerate(range(agency.started_at - 45, agency.started_at + 1800, EVERY_S)):
        while fixes and fixes[0].timestamp <= now:
            fix = fixes.pop(0)
            monkeypatch.setattr(time, "time", lambda fix=fix: fix.timestamp)
            agency.send(fix.vehicle_id, latitude=fix.latitude, longitude=fix.longitude, trip_id=fix.trip_id)
            agency.process()
            replay.take(fix)
            unlearning.take(fix)
        if turn % 10 == 9:
            store_knowledge()
        monkeypatch.setattr(live_fleet, "_follower", Follower() if turn % 7 == 6 else next(processes))
        replayed, updates = replay.snapshot(now), feeds.trip_updates(timetable, now)
        assert feeds.vehicle_positions(timetable, now) == replayed.vehicle_positions
        times, replayed_times = take_times(updates), take_times(replayed.trip_updates)
        assert updates == replayed.trip_updates
        # Visits of different buses between two builds may be learnt in another order, which can tip a rounding.
        assert np.abs(times - replayed_times).max() <= 1
        learning_moved_s = max(learning_moved_s, times.max() - take_times(unlearning.snapshot(now).trip_updates).max())
    assert learning_moved_s > 60
