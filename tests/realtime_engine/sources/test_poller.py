import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from django.db import connection
from google.transit.gtfs_realtime_pb2 import FeedMessage

from databus.celery import app
from realtime_engine import presence, tasks
from realtime_engine.fleet import outcomes
from realtime_engine.fleet.models import Vehicle
from realtime_engine.sources import answers, devices, poller
from realtime_engine.sources.models import Source
from realtime_engine.telemetry import inbox
from realtime_engine.telemetry.consumer import Consumer
from tests.harness import wait_until
from tests.town import place


@pytest.fixture
def broker(agency, mosquitto):
    mosquitto.reload()
    return mosquitto


@pytest.fixture
def consumer(agency, broker):
    (thread := Consumer(app)).start()
    wait_until(lambda: presence.since(agency.redis, presence.Part.CONSUMER))
    yield
    thread.stop()


@pytest.fixture
def poll(agency):
    """Each call is the round that comes 10 s after the last."""
    clock = count(time.time(), 10)
    return lambda: poller.poll(agency.redis, next(clock))


def saved(source, **vehicles):
    source.save()
    for device_id, vehicle_id in vehicles.items():
        source.devices.create(device_id=device_id, vehicle_id=vehicle_id)
    return source


def record(device_id, east_m=500, **fields):
    return {"id": device_id, **place(east_m)._asdict(), **fields}


def rounds_that_ask(vendor, poll, rounds):
    asked = []
    for number in range(rounds):
        vendor.requests.clear()
        poll()
        asked += [number] * len(vendor.requests)
    return asked


def test_a_positions_only_feed_becomes_one_with_predictions(agency, consumer, vendor):
    def answer_with(east_m, after_s):
        vehicle = {"vehicle": {"id": "X"}, "trip": {"trip_id": "out"}, "position": place(east_m)._asdict()}
        entity = {"id": "1", "vehicle": vehicle | {"timestamp": agency.started_at + after_s}}
        vendor.serve(FeedMessage(header={"gtfs_realtime_version": "2.0"}, entity=[entity]).SerializeToString())
        Source.objects.update(next_poll_at=0)
        return tasks.fetch_positions()

    source = saved(vendor.source(None, kind="gtfs_realtime"))
    assert answer_with(1200, 260) == 0
    assert devices.adopt(source.devices.all()) == (1, [])
    assert [answer_with(1300, 280), answer_with(1400, 300)] == [1, 1]
    wait_until(lambda: inbox.length(agency.redis) == 2)
    agency.process()
    [update] = (each.trip_update for each in agency.build("trip_updates").entity if each.id.startswith("out"))
    assert (update.vehicle.id, update.stop_time_update[-1].stop_id) == ("X", "D")


def test_only_the_readings_of_vehicles_in_service_are_published(agency, consumer, vendor, poll):
    agency.start_run("7")
    records = [record("a", v=5, n=12), record("b"), record("stranger")]
    source = saved(vendor.source(records, speed_path="v", riders_path="n"), a="7", b="8")
    assert poll() == 2
    wait_until(lambda: inbox.length(agency.redis) == 2)
    fix, occupancy = inbox.peek(agency.redis, inbox.shard_of("7"), 2)
    assert (fix.vehicle_id, fix.longitude, fix.speed_mps, occupancy.count) == ("7", place(500).longitude, 5, 12)
    assert list(outcomes.reporting_without_run(agency.redis)) == ["8"]
    assert [device.device_id for device in source.devices.filter(vehicle=None)] == ["stranger"]


def test_a_source_is_left_alone_until_one_of_its_vehicles_is_in_service(agency, vendor, poll):
    saved(vendor.source([]), a="7", b="8")
    assert rounds_that_ask(vendor, poll, 2) == []
    run = agency.start_run("7")
    assert rounds_that_ask(vendor, poll, 2) == [0, 1]
    agency.send_event(run.id, "cancel_run")
    assert rounds_that_ask(vendor, poll, 2) == []
    Vehicle(id="8", auto=True).save()
    assert rounds_that_ask(vendor, poll, 2) == [0, 1]


@pytest.mark.parametrize("timestamp_path", ["t", ""])
def test_a_repeated_fix_is_published_once(agency, broker, vendor, poll, timestamp_path):
    agency.start_run("7")
    saved(vendor.source([record("a", t=agency.started_at)], timestamp_path=timestamp_path), a="7")
    assert [poll(), poll()] == [1, 0]
    vendor.serve([record("a", 600, t=agency.started_at + 10)])
    assert poll() == 1


def test_a_refused_fix_is_counted_once_and_explained_on_its_vehicle(agency, vendor, poll):
    agency.start_run("7")
    source = saved(vendor.source([record("a", t=1e9)], timestamp_path="t"), a="7")
    assert [poll(), poll()] == [0, 0]
    source.refresh_from_db()
    assert (source.polls, source.failures, source.refused) == (2, 0, 1)
    assert "hours old" in outcomes.drops_of(agency.redis, "7")[0].detail


def test_a_new_interval_and_switching_off_need_no_restart(vendor, poll):
    saved(vendor.source([], interval_s=30))
    assert rounds_that_ask(vendor, poll, 6) == [0, 3]
    Source.objects.update(interval_s=20)
    assert rounds_that_ask(vendor, poll, 4) == [0, 2]
    Source.objects.update(active=False)
    assert rounds_that_ask(vendor, poll, 4) == []


def test_a_failing_source_is_asked_ever_less_often_until_it_recovers(vendor, poll, caplog):
    saved(vendor.source(b"rubbish"))
    assert rounds_that_ask(vendor, poll, 39) == [0, 1, 3, 7, 15, 27]
    assert caplog.text.count("not JSON") == 1
    vendor.serve([])
    assert rounds_that_ask(vendor, poll, 3) == [0, 1, 2]


def test_a_source_is_not_asked_before_its_retry_after(agency, vendor):
    source = saved(vendor.source(None))
    vendor.serve(b"", status=429, Retry_After="600")
    before = time.time()
    poller.poll(agency.redis, before)
    source.refresh_from_db()
    assert before + 600 <= source.next_poll_at <= time.time() + 600


def test_a_fix_that_the_broker_missed_is_published_in_a_later_round(agency, broker, vendor, poll):
    agency.start_run("7")
    source = saved(vendor.source([record("a")]), a="7")
    broker.kill()
    assert poll() == 0
    source.refresh_from_db()
    assert "MQTT broker" in source.last_error
    broker.start()
    assert poll() == 1


def test_a_hanging_source_holds_one_process_and_delays_no_other_source(agency, broker, vendor, poll, monkeypatch):
    def in_another_process():
        try:
            return poll()
        finally:
            connection.close()

    monkeypatch.setattr(answers, "DEADLINE_S", 120)
    agency.start_run("7")
    saved(vendor.source(vendor.hang, "/a-hangs"))
    saved(vendor.source([record("a")], "/b-works"), a="7")
    with ThreadPoolExecutor() as pool:
        first_round = pool.submit(in_another_process)
        wait_until(Source.objects.filter(published=1).exists)
        assert poll() == 0
        assert not first_round.done()
        vendor.released.set()
        assert first_round.result() == 1
    assert len(vendor.requests) == 2


def test_of_two_workers_one_claims_a_source(db, vendor):
    saved(vendor.source([]))
    assert [poller.claim(copy, time.time()) for copy in (Source.objects.get(), Source.objects.get())] == [True, False]


def test_ids_that_keep_changing_cannot_fill_the_database(vendor, poll, monkeypatch):
    monkeypatch.setattr(devices, "MAX_UNKNOWN", 3)
    source = saved(vendor.source([]))
    for ids in ("ab", "cd", "defgh"):
        vendor.serve([record(device_id) for device_id in ids])
        poll()
    assert [device.device_id for device in source.devices.all()] == ["d", "e", "f"]
