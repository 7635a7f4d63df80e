"""What can go wrong inside the machine that `databus up` runs on."""

import errno
import os
import sqlite3
import time
from contextlib import closing
from itertools import pairwise

import pytest
from amqp import AMQPError
from filelock import FileLock
from kombu import Connection

from databus.benchmark.city import City
from realtime_engine import keys
from realtime_engine.telemetry import inbox
from tests.faults.breaking import pool_of, redis_of
from tests.faults.service import SPARE, Repeating
from tests.harness import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.stack]

CYCLE_S = 15
REQUEST_IMPORT = """
import shutil
from feed.schedule.models import Import
from feed.schedule.tasks import run_imports
Import.objects.create(source="city.zip", upload=shutil.move("city.zip", Import.folder("uploads")), hold=True)
run_imports.delay()
"""


def database_of(stack):
    return closing(sqlite3.connect(stack.folder.root / "databus.sqlite3", timeout=20))


def declare_queues(broker):
    for number in range(100):
        broker.default_channel.queue_declare(f"listener-{number}", durable=True, auto_delete=False)


def test_a_pool_process_killed_in_mid_batch_loses_nothing_and_counts_nothing_twice(small_service):
    stack, leases = small_service.stack, [keys.inbox_lease(shard) for shard in range(inbox.SHARDS)]
    with database_of(stack) as writer, redis_of(stack) as redis:
        writer.execute("BEGIN IMMEDIATE")  # holds each batch just short of storing its fixes
        wait_until(lambda: redis.exists(*leases) >= 2, "batches under way")
        for process in pool_of(stack, "realtime-engine"):
            process.kill()
    small_service.assert_recovers()
    wait_until(lambda: small_service.metric("failed_tasks"), "the lost task being on record")
    assert 0 < small_service.metric("messages_total", "accepted") <= len(small_service.books()["fixes"])
    assert small_service.metric("messages_total", "not_newer") == 0


def test_one_flooding_vehicle_starves_no_other(small_service):
    run_id, flooder = small_service.start_run(SPARE), small_service.stack.tracker(SPARE, small_service.secrets[SPARE])

    def flood():
        for _ in range(200):
            flooder.client.publish(f"transit/vehicle/{SPARE}/position", '{"latitude": 9.93, "longitude": -84.08}')

    with Repeating(flood, 0.1):
        wait_until(lambda: small_service.metric("messages_total", "too_frequent") > 10_000, "the flood being refused")
        small_service.assert_recovers()
    small_service.stack.send_event(run_id, "cancel_run")


def test_the_feeds_are_built_while_the_realtime_worker_is_swamped(small_service):
    pool = pool_of(small_service.stack, "realtime-engine")
    for process in pool:
        process.suspend()  # as busy as a process can be
    try:
        small_service.rider.wait_for_builds(2)
        assert small_service.metric("messages_waiting") > 0
    finally:
        for process in pool:
            process.resume()
    small_service.assert_recovers()


def test_pool_processes_that_are_stuck_are_replaced(small_service, settings):
    stack, limit_s = small_service.stack, settings.CELERY_TASK_TIME_LIMIT
    pool = pool_of(stack, "schedule-engine")
    with FileLock(stack.folder.root / "published/locks/vehicle_positions"):
        wait_until(lambda: not all(process.is_running() for process in pool), "a replacement", limit_s + 4 * CYCLE_S)
    small_service.assert_recovers()


def test_no_build_is_missed_during_a_long_import_and_export(small_service):
    stack, editions = small_service.stack, small_service.rider.editions["trip_updates.pb"]
    City(5000, time.time(), 0, blocks=False).write_zip(stack.scratch / "city.zip")
    began = max(editions)
    stack.command("shell", "-c", REQUEST_IMPORT)

    def status():
        with database_of(stack) as database:
            return database.execute("SELECT status FROM schedule_import ORDER BY id DESC").fetchone()[0]

    wait_until(lambda: status() in ("done", "failed"), "the import ending", 600)
    assert status() == "done"
    small_service.assert_recovers()
    assert max(later - earlier for earlier, later in pairwise(editions) if earlier >= began) < 2 * CYCLE_S


def test_a_full_disk_is_reported_and_the_last_feeds_stay_whole(small_service):
    scratch = small_service.stack.scratch
    if not os.path.ismount(scratch):
        pytest.skip("mounting a small disk takes root")
    filler = scratch / "filler"
    with filler.open("wb", buffering=0) as file:

        def fill():
            try:
                while file.write(bytes(1 << 16)):
                    pass
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise

        fill()
        with Repeating(fill, 0.05):
            with pytest.raises((AMQPError, OSError)), Connection(small_service.stack.broker_url) as broker:
                declare_queues(broker)  # more than fit in what is left of its log's last page
            wait_until(lambda: "feeds" in small_service.down(), "health reporting stale feeds", 180)
            assert len(small_service.stack.feed("vehicle_positions").entity) == len(small_service.runs)
    filler.unlink()
    small_service.assert_recovers()
