"""Broadcasts to the workers, and the nightly deletion of what has outlived its retention setting."""

import time
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import wraps
from typing import Any

from celery import Task, current_task, shared_task
from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from databus import queues
from databus.operations import broadcast
from databus.operations.models import FailedTask
from feed import long_jobs
from feed.schedule import removal
from feed.schedule.steps import ROWS_PER_STEP, step
from realtime_engine import redis_client
from realtime_engine.runs.models import Position, Run
from schedule_engine.scoring.models import Punctuality, Sample, Score

CLEANING_TURN_S = 20
RUNS_PER_STEP = 20

Steps = Iterator[None]  # yields after each deletion, which is short enough to hold up no other writer


@shared_task(queue=queues.BROADCAST)
def report_status() -> None:
    """Have each worker report its own status."""
    consumed = list(current_task.app.amqp.queues.consume_from)
    broadcast.report(redis_client.shared(), str(current_task.request.hostname), consumed)


@shared_task(queue=queues.BROADCAST)
def reload_configuration() -> None:
    """Have each worker load the active schedule with its corrections, and report the version that it has."""
    report_status.run()


def _stepwise_task(steps: Callable[[], Steps]) -> "Task[[], None]":
    """Make a task that takes steps for one turn and then queues itself again, so that an import need not wait long."""

    @shared_task(queue="schedule_engine", time_limit=long_jobs.TIME_LIMIT_S)
    @long_jobs.one_at_a_time
    @wraps(steps)
    def task() -> None:
        deadline = time.monotonic() + CLEANING_TURN_S
        if any(time.monotonic() >= deadline for _ in steps()):
            task.apply_async(countdown=1)

    return task


@_stepwise_task
def clean_positions() -> Steps:
    """Delete old position history."""
    before = _cutoff("positions").timestamp()
    # Ids rise with time, which spares the largest table an index on its timestamp.
    while oldest := list(Position.objects.order_by("id").values_list("id", flat=True)[:ROWS_PER_STEP]):
        with step():
            deleted, _ = Position.objects.filter(id__lte=oldest[-1], timestamp__lt=before).delete()
        if not deleted:
            return
        yield


@_stepwise_task
def clean_runs() -> Steps:
    """Delete runs that ended long ago, with their transitions and arrivals."""
    return _delete(Run.objects.filter(ended_at__lt=_cutoff("runs")), RUNS_PER_STEP)


@_stepwise_task
def clean_prediction_samples() -> Steps:
    """Delete old prediction samples, and daily scores as old as the oldest runs."""
    yield from _delete(Sample.objects.filter(taken_at__lt=_cutoff("prediction_samples").timestamp()))
    for totals in (Score, Punctuality):  # which are small, so they stay as long as the runs that they describe
        yield from _delete(totals.objects.filter(day__lt=_cutoff("runs").date()))


@_stepwise_task
def clean_failed_tasks() -> Steps:
    """Delete old records of failed tasks."""
    return _delete(FailedTask.objects.filter(failed_at__lt=_cutoff("failed_tasks")))


@shared_task(queue="schedule_engine", time_limit=long_jobs.TIME_LIMIT_S)
@long_jobs.one_at_a_time
def clean_schedules() -> None:
    """Delete schedule versions that were retired long ago."""
    removal.delete_retired(_cutoff("schedules"))


def _cutoff(kind: str) -> datetime:
    return timezone.now() - timedelta(days=settings.RETENTION_DAYS[kind])


def _delete(rows: QuerySet[Any], per_step: int = ROWS_PER_STEP) -> Steps:
    while ids := list(rows.order_by().values_list("pk", flat=True)[:per_step]):
        with step():
            rows.filter(pk__in=ids).delete()
        yield
