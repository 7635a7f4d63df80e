"""How each task last ended and when beat last sent it, in Redis, and the calls that failed, in SQL."""

import logging
import time
from typing import Any

import msgspec
from celery import Task, signals
from django.db import Error as SQLError
from django.db import connections
from django.db.models import F
from django.utils import timezone

from databus.operations.models import FailedTask
from realtime_engine import keys, presence, redis_client
from realtime_engine.redis_client import Client

logger = logging.getLogger(__name__)

BEAT_SILENCE_S = 25  # it sends something every 10 s
MAX_TRACEBACK_LENGTH = 20_000


class TaskOutcome(msgspec.Struct, frozen=True):
    ended_at: float
    duration_s: float
    error: str = ""
    failures_in_a_row: int = 0


def outcomes(redis: Client) -> dict[str, TaskOutcome]:
    stored = redis.hgetall(keys.TASK_OUTCOMES)
    return {name.decode(): msgspec.json.decode(value, type=TaskOutcome) for name, value in sorted(stored.items())}


def sent_by_beat(redis: Client) -> dict[str, float]:
    return {name.decode(): float(moment) for name, moment in redis.hgetall(keys.SENT_BY_BEAT).items()}


@signals.task_prerun.connect
def _on_start(task: "Task[Any, Any]", **kwargs: Any) -> None:
    task.request.update(started_at=time.time())


@signals.task_success.connect
def _on_success(sender: "Task[Any, Any]", **kwargs: Any) -> None:
    _note(sender, "")


@signals.task_failure.connect
def _on_failure(
    sender: "Task[Any, Any]", exception: Exception, args: Any, kwargs: Any, einfo: Any, **rest: Any
) -> None:
    error = f"{type(exception).__name__}: {exception}".replace("\0", "")[:MAX_TRACEBACK_LENGTH]
    _note(sender, error)
    call = {"name": sender.name, "arguments": {"args": list(args or ()), "kwargs": kwargs or {}}}
    traceback = str(einfo).replace("\0", "")[-MAX_TRACEBACK_LENGTH:]
    latest = {"error": error, "traceback": traceback, "failed_at": timezone.now()}
    try:
        if not FailedTask.objects.filter(**call).update(failures=F("failures") + 1, **latest):
            FailedTask.objects.create(**call, **latest)
    except SQLError as cause:
        logger.warning("The failure of %s could not be stored: %s", sender.name, cause)
    finally:
        connections.close_all()  # a lost pool process is reported in the parent, which is about to fork another


def _note(task: "Task[Any, Any]", error: str) -> None:
    now = time.time()
    with redis_client.if_reachable() as redis:
        before = outcomes(redis).get(task.name) if error else None
        failures = bool(error) + (before.failures_in_a_row if before else 0)
        outcome = TaskOutcome(now, now - task.request.get("started_at", now), error, failures)
        redis.hset(keys.TASK_OUTCOMES, task.name, msgspec.json.encode(outcome))


@signals.beat_init.connect
def _watch_beat(**kwargs: Any) -> None:
    _mark_scheduler()
    signals.after_task_publish.connect(_on_sent_by_beat)


def _on_sent_by_beat(sender: str, **kwargs: Any) -> None:
    _mark_scheduler()
    with redis_client.if_reachable() as redis:
        redis.hset(keys.SENT_BY_BEAT, sender, time.time())


def _mark_scheduler() -> None:
    with redis_client.if_reachable() as redis:
        presence.mark(redis, presence.Part.SCHEDULER, time.time(), BEAT_SILENCE_S)
