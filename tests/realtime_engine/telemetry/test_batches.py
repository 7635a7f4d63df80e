import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from realtime_engine import keys, tasks
from realtime_engine.fleet import outcomes, tracks
from realtime_engine.fleet.credentials import issue_vehicle
from realtime_engine.runs import history
from realtime_engine.runs.models import Arrival, Position, Run
from realtime_engine.telemetry import batches, inbox
from realtime_engine.telemetry.batches import Batch


def offset_m(agency):
    return tracks.load(agency.redis, ["7"])["7"].progress.offset_m


def test_fixes_and_arrivals_are_stored(agency):
    run = agency.start_run()
    agency.drive()
    assert run.positions.count() == 16
    at_b = run.arrivals.get(stop_id="B")
    assert at_b.arrived_at == pytest.approx(agency.started_at + 196, abs=3)
    assert at_b.departed_at == pytest.approx(agency.started_at + 204, abs=3)
    assert outcomes.totals(agency.redis) == {"accepted": 16}


def test_fixes_sent_twice_count_once(agency):
    agency.start_run()
    agency.drive()
    arrivals = list(Arrival.objects.values())
    agency.drive()
    assert (Position.objects.count(), list(Arrival.objects.values())) == (16, arrivals)
    assert outcomes.totals(agency.redis) == {"accepted": 16, "not_newer": 16}
    assert offset_m(agency) == pytest.approx(1500, abs=5)


def test_a_vehicle_with_no_run_is_not_stored_and_its_page_says_why(agency, admin_client):
    agency.drive()
    assert not Position.objects.exists()
    assert "Reporting, but has no run" in admin_client.get("/admin/fleet/vehicle/7/change/").text


def test_made_up_vehicles_leave_no_keys(agency):
    agency.drive("ghost")
    assert outcomes.totals(agency.redis) == {"unknown_vehicle": 16}
    assert agency.redis.keys("*ghost*") == []


def test_a_batch_that_dies_after_its_sql_is_repeated_without_harm(agency, monkeypatch):
    def die(*args):
        raise SystemExit

    run = agency.start_run()
    with monkeypatch.context() as patch:
        patch.setattr(batches, "_finish", die)
        with pytest.raises(SystemExit):
            agency.drive()
    agency.process()
    assert (run.positions.count(), run.transitions.count()) == (16, 5)
    assert outcomes.totals(agency.redis) == {"accepted": 16}


def test_a_batch_that_outlives_its_lease_trims_nothing(agency, monkeypatch):
    agency.start_run()
    agency.send_fix(0, 0)
    shard = inbox.shard_of("7")
    take = Batch.take
    monkeypatch.setattr(Batch, "take", lambda batch: (take(batch), agency.redis.delete(keys.inbox_lease(shard)))[0])
    batches.drain(shard)
    assert inbox.length(agency.redis) == 1


def test_a_worker_that_wakes_after_losing_its_lease_erases_no_later_departure(agency, monkeypatch):
    run, shard, take = agency.start_run(), inbox.shard_of("7"), Batch.take
    agency.drive(to_s=180)
    agency.send_fix(1000, 200)  # at stop B

    def freeze_while_another_takes_over(batch):
        monkeypatch.setattr(Batch, "take", take)
        agency.redis.delete(keys.inbox_lease(shard))
        agency.drive(from_s=220)
        return take(batch)

    monkeypatch.setattr(Batch, "take", freeze_while_another_takes_over)
    batches.drain(shard)
    assert run.arrivals.get(stop_id="B").departed_at == pytest.approx(agency.started_at + 204, abs=3)


def test_an_emptied_redis_loses_neither_the_run_nor_its_progress(agency):
    run = agency.start_run()
    agency.drive(to_s=180)
    agency.redis.flushall()
    agency.drive(from_s=220)
    assert agency.redis.get("vehicle:7:current_run") == str(run.id).encode()
    assert run.arrivals.get(stop_id="B").arrived_at == pytest.approx(agency.started_at + 196, abs=3)


def test_runs_opened_and_ended_while_redis_is_down_are_caught_up_with(agency, redis_server):
    ended = agency.start_run("7")
    redis_server.stop()
    agency.send_event(ended.id, "cancel_run")
    opened = agency.start_run("8")
    redis_server.start()
    tasks.catch_up()
    assert agency.redis.mget("vehicle:7:current_run", "vehicle:8:current_run") == [None, str(opened.id).encode()]


def test_the_batch_size_changes_no_result(agency, settings):
    settings.TELEMETRY_BATCH_SIZE = 1
    run = agency.start_run()
    agency.drive()
    assert (run.positions.count(), offset_m(agency)) == (16, pytest.approx(1500, abs=5))


def test_no_fix_costs_a_query_of_its_own(agency):
    def queries(from_s, to_s):
        with CaptureQueriesContext(connection) as captured:
            agency.drive(from_s=from_s, to_s=to_s)
        return len(captured)

    agency.start_run()
    agency.drive(to_s=40)
    assert queries(60, 60) == queries(80, 180)


def test_a_run_never_ends_without_its_last_fixes(agency, monkeypatch):
    def die(*args):
        raise SystemExit

    run = agency.start_run()
    agency.drive(to_s=100)
    for step in range(1, 11):
        agency.send_fix(500 + 250 * step, 100 + 20 * step)
    for module, name in (history, "record"), (batches, "_finish"):
        with monkeypatch.context() as patch:
            patch.setattr(module, name, die)
            with pytest.raises(SystemExit):
                agency.process()
    agency.process()
    run.refresh_from_db()
    assert (run.state, run.positions.count()) == ("Completed", 16)
    assert "".join(run.arrivals.order_by("stop_sequence").values_list("stop_id", flat=True)) == "ABCD"


def test_a_batch_that_is_repeated_gives_a_new_run_none_of_the_last_ones_fixes(agency, monkeypatch):
    def die(*args):
        raise SystemExit

    issue_vehicle("7", auto=True)
    for step in range(11):
        agency.send_fix(300 * step, 20 * step, trip_id="out")
    agency.send_fix(3000, 240, trip_id="back")
    with monkeypatch.context() as patch:
        patch.setattr(batches, "_finish", die)
        with pytest.raises(SystemExit):
            agency.process()
    agency.process()
    runs = [(run.trip_id, run.state, run.positions.count()) for run in Run.objects.order_by("id")]
    assert runs == [("out", "Completed", 11), ("back", "Tracking", 1)]


def test_fixes_from_long_before_a_sign_on_are_not_the_runs(agency):
    run = agency.start_run()
    agency.drive(from_s=-3 * 3600, to_s=-3 * 3600 + 40)
    run.refresh_from_db()
    assert (run.state, Position.objects.count(), outcomes.totals(agency.redis)) == ("Confirmed", 0, {"no_run": 3})


def test_a_late_occupancy_does_not_replace_a_newer_one(agency):
    agency.start_run()
    for percentage, after_s in (80, 100), (10, 50):
        agency.send(kind="occupancy", occupancy_percentage=percentage, timestamp=agency.started_at + after_s)
        agency.process()
    assert tracks.load_occupancies(agency.redis, ["7"])["7"].percentage == 80
