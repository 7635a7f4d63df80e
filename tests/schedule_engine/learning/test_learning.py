import time
from zoneinfo import ZoneInfo

import pytest
from django.db import OperationalError

from realtime_engine.runs.models import Arrival
from schedule_engine.builds import live_fleet
from schedule_engine.learning import arrivals, checkpoints, tasks
from schedule_engine.learning.follower import Follower
from schedule_engine.learning.models import Checkpoint, LearntStretch
from schedule_engine.prediction.travel_times import TravelTimes
from tests.arrivals import EIGHT, arrive, stored_run
from tests.dispatching import built
from tests.town import ZONE as ZONE_NAME

pytestmark = pytest.mark.django_db
ZONE = ZoneInfo(ZONE_NAME)


def taught(visits):
    travel_times = TravelTimes()
    for visit in visits:
        travel_times.learn(visit, ZONE)
    return travel_times.dump()


def known(now, follower=None):
    return (follower or Follower()).travel_times(ZONE, now).dump()


def store_all(now):
    assert checkpoints.catch_up(ZONE, now, budget_s=60)


def test_each_arrival_counts_once_however_processes_and_checkpoints_take_turns():
    followers, visits = [Follower() for _ in range(3)], []
    for turn in range(30):
        now, run = EIGHT + 40 * turn, stored_run()
        arrive(run, "AB", now, dwell_s=None, running_s=200 + turn)
        known(now + 1, followers[turn % 2])
        if turn % 7 == 0:
            store_all(now + 2)
        visits.append(arrive(run, "AB", now, running_s=200 + turn))
        arrive(run, "AB", now, running_s=200 + turn, recorded_at=now + 12)  # a batch that is repeated
        assert known(now + 15, followers[turn % 2]) == taught(visits)
    assert known(now + 15, followers[2]) == taught(visits)


def test_an_arrival_that_is_committed_after_later_ones_is_not_missed():
    follower, prompt = Follower(), arrive(stored_run(), "AB", EIGHT + 20)
    known(EIGHT + 35, follower)
    store_all(EIGHT + 35)
    late = arrive(stored_run(), "AB", EIGHT, recorded_at=EIGHT + 10)
    store_all(EIGHT + 500)
    Arrival.objects.exclude(run=late.run_id).delete()
    assert known(EIGHT + 50, follower) == known(EIGHT + 500) == taught([prompt, late])


def test_learning_goes_on_when_the_clock_is_set_back():
    follower, before = Follower(), arrive(stored_run(), "AB", EIGHT)
    known(EIGHT + 100, follower)
    store_all(EIGHT + 100)
    after = arrive(stored_run(), "AB", EIGHT - 3600)
    store_all(EIGHT - 3580)
    assert (
        known(EIGHT - 3580, follower) == known(EIGHT + 200, follower) == known(EIGHT + 200) == taught([before, after])
    )


def test_of_two_overlapping_checkpoints_only_the_first_is_stored(monkeypatch):
    def overtaken(*args):
        monkeypatch.undo()
        page = arrivals.read(*args)
        visits.append(arrive(stored_run(), "AB", EIGHT + 100))
        store_all(EIGHT + 500)
        return page

    visits = [arrive(stored_run(), "AB", EIGHT)]
    monkeypatch.setattr(arrivals, "read", overtaken)
    store_all(EIGHT + 200)
    assert checkpoints.load()[0].dump() == taught(visits)


def test_a_checkpoint_that_is_cut_short_leaves_nothing_half_counted(monkeypatch):
    def cut_off(*args, **kwargs):
        raise OperationalError

    visits = [arrive(stored_run(), "AB", EIGHT)]
    with monkeypatch.context() as patch:
        patch.setattr(LearntStretch.objects, "bulk_create", cut_off)
        with pytest.raises(OperationalError):
            store_all(EIGHT + 500)
    store_all(EIGHT + 500)
    assert checkpoints.load()[0].dump() == taught(visits)


def test_a_backlog_is_taken_a_page_at_a_time(monkeypatch):
    monkeypatch.setattr(arrivals, "PAGE_ROWS", 3)
    visits, follower = [arrive(stored_run(), "AB", EIGHT + 100 * n) for n in range(20)], Follower()
    assert known(EIGHT + 9000, follower) == taught(visits[:4])
    assert not checkpoints.catch_up(ZONE, EIGHT + 9000, budget_s=-1)
    store_all(EIGHT + 9000)
    assert known(EIGHT + 9000, follower) == taught(visits)


@pytest.mark.parametrize("read", [known, store_all])
def test_knowledge_that_cannot_be_read_is_learnt_again(read, caplog):
    visits = [arrive(stored_run(), "AB", EIGHT)]
    store_all(EIGHT + 500)
    LearntStretch.objects.update(packed=b"damaged")
    visits.append(arrive(stored_run(), "AB", EIGHT + 600))
    read(EIGHT + 700)
    assert known(EIGHT + 700) == taught(visits)
    assert "learnt again" in caplog.text


def test_the_nightly_task_writes_only_stretches_with_new_arrivals_and_forgets_disused_ones(agency):
    now = time.time()
    arrive(stored_run(), "XY", now - tasks.UNUSED_S - 900)
    store_all(now - tasks.UNUSED_S - 600)
    arrive(stored_run(), "AB", now - 900)
    arrive(stored_run(), "BC", now - 900)
    store_all(now - 600)
    arrive(stored_run(), "BC", now - 300)
    tasks.recompute_knowledge()
    tasks.recompute_knowledge()
    assert dict(LearntStretch.objects.exclude(stop_id="").values_list("stop_id", "revision")) == {"B": 2, "C": 3}
    assert Checkpoint.objects.get().revision == 3


def test_predictions_lean_on_buses_that_have_just_passed_through_a_restart_and_a_new_schedule(agency, monkeypatch):
    def due_at_d():
        (out,) = (each.trip_update for each in built("trip_updates").entity if each.id.startswith("out/"))
        return out.stop_time_update[-1].arrival.time

    agency.start_run()
    agency.drive()
    now = time.time()
    unaware = due_at_d()
    for n in range(5):
        arrive(stored_run(f"ahead {n}"), "CD", now - 50 + n, late_s=300, running_s=330)
    aware = due_at_d()
    assert aware > unaware + 45

    tasks.store_knowledge()
    Arrival.objects.all().delete()
    agency.add_trip("extra", "AB", 0)
    agency.import_schedule()
    monkeypatch.setattr(live_fleet, "_follower", Follower())
    assert due_at_d() == pytest.approx(aware, abs=2)
    agency.redis.flushall()
    assert ("C", "D") in known(now)
