"""Sends a task to every worker at once.

A broadcast reaches one pool process of each worker, and no worker that is offline. So nothing may depend on it: each
process notices a new schedule by itself, and the broadcast only has it loaded before it is needed.
"""

import time
from typing import Any

import msgspec
import psutil
from celery import signals, signature
from django.conf import settings
from django.db import transaction
from django.dispatch import receiver

from databus import queues
from feed.schedule import active
from feed.schedule.activation import schedule_replaced
from feed.task_queue import enqueue
from realtime_engine import keys
from realtime_engine.redis_client import Client

RELOAD = "databus.operations.tasks.reload_configuration"
REPORT = "databus.operations.tasks.report_status"
EXPIRES_S = 30
SILENT_S = 75  # two reports missed
FORGOTTEN_S = 3600


class WorkerStatus(msgspec.Struct, frozen=True):
    reported_at: float
    queues: list[str]
    consumes_mqtt: bool
    feed_version: str
    processes: int
    memory_bytes: int
    started_at: float

    @property
    def silent(self) -> bool:
        return time.time() - self.reported_at > SILENT_S


def send(task: str) -> bool:
    """Broadcast a task, declaring the exchange: a missing one would close the channel, and lose the next task."""
    return enqueue(signature(task), queue=queues.BROADCAST, expires=EXPIRES_S, declare=[queues.BROADCAST_EXCHANGE])


def report(redis: Client, worker_name: str, consumed: list[str]) -> None:
    """Store the worker's status. This runs in a pool process, whose parent is the worker."""
    worker, timetable = psutil.Process().parent() or psutil.Process(), active.timetable()
    family = [worker, *worker.children()]
    status = WorkerStatus(
        time.time(),
        [name for name in consumed if name in queues.WORK],
        settings.MQTT_CONSUMER_ENABLED,
        timetable.feed_version if timetable else "",
        len(family),
        sum(process.memory_info().rss for process in family),
        worker.create_time(),
    )
    redis.hset(keys.WORKERS, worker_name, msgspec.json.encode(status))
    if gone := [name for name, each in statuses(redis).items() if status.reported_at - each.reported_at > FORGOTTEN_S]:
        redis.hdel(keys.WORKERS, *gone)


def statuses(redis: Client) -> dict[str, WorkerStatus]:
    stored = redis.hgetall(keys.WORKERS)
    return {name.decode(): msgspec.json.decode(value, type=WorkerStatus) for name, value in sorted(stored.items())}


@signals.celeryd_after_setup.connect
def _listen(instance: Any, **kwargs: Any) -> None:
    known = instance.app.amqp.queues
    known.select_add(known[queues.BROADCAST])


@signals.worker_ready.connect
def _introduce(**kwargs: Any) -> None:
    send(REPORT)


@receiver(schedule_replaced)
def _on_new_schedule(**kwargs: Any) -> None:
    transaction.on_commit(lambda: send(RELOAD))
