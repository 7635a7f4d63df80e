"""Replay's scores hold for the live system only if the two publish the same feeds."""

from datetime import UTC, datetime
from itertools import cycle

import numpy as np

from feed.changes.in_force import current_plan
from realtime_engine.fleet.credentials import issue_vehicle
from realtime_engine.fleet.models import Vehicle
from realtime_engine.runs import mirror
from realtime_engine.tracking.fix import Fix
from schedule_engine.builds import live_fleet
from schedule_engine.learning.follower import Follower
from schedule_engine.learning.tasks import store_knowledge
from schedule_engine.prediction.travel_times import TravelTimes
from schedule_engine.replay.playback import Playback
from tests.dispatching import built, key_of, post
from tests.drive import Unlearning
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


def test_the_live_path_and_replay_agree_on_the_same_fixes_and_learn_the_same(agency, monkeypatch, time_machine):
    agency.add_trip("second", "ABCD", 300)
    agency.add_trip("third", "ABCD", 600)
    agency.import_schedule()
    for vehicle_id in "abc":
        issue_vehicle(vehicle_id)
    Vehicle.objects.update(auto=True)
    mirror.rebuild(agency.redis)
    post(agency, "stop-closures", stop_id="C", start=datetime.fromtimestamp(agency.started_at + 800, UTC))
    post(agency, "short-turns", **key_of("second"), stop_id="C")
    plan, processes = current_plan(), cycle([Follower(), Follower()])
    replay, unlearning = Playback(plan, TravelTimes()), Playback(plan, Unlearning())
    fixes, learning_moved_s = sorted(recorded_fixes(agency.started_at), key=lambda fix: fix.timestamp), 0

    for turn, now in enumerate(range(agency.started_at - 45, agency.started_at + 1800, EVERY_S)):
        while fixes and fixes[0].timestamp <= now:
            fix = fixes.pop(0)
            time_machine.move_to(fix.timestamp, tick=False)
            agency.send(fix.vehicle_id, latitude=fix.latitude, longitude=fix.longitude, trip_id=fix.trip_id)
            agency.process()
            replay.take(fix)
            unlearning.take(fix)
        time_machine.move_to(now, tick=False)
        if turn % 10 == 9:
            store_knowledge()
        monkeypatch.setattr(live_fleet, "_follower", Follower() if turn % 7 == 6 else next(processes))
        replayed, updates = replay.snapshot(now), built("trip_updates")
        assert built("vehicle_positions") == replayed.vehicle_positions
        times, replayed_times = take_times(updates), take_times(replayed.trip_updates)
        assert updates == replayed.trip_updates
        # Visits of different buses between two builds may be learnt in another order, which can tip a rounding.
        assert np.abs(times - replayed_times).max() <= 1
        learning_moved_s = max(learning_moved_s, times.max() - take_times(unlearning.snapshot(now).trip_updates).max())
    assert learning_moved_s > 60
