from typing import Any

from celery import Task, current_task, shared_task

from databus import queues
from databus.operations import broadcast, retention
from feed import long_jobs
from feed.schedule import removal
from realtime_engine import redis_client

CLEANING_TURN_S = 20


@shared_task(queue=queues.BROADCAST)
def report_status() -> None:
    """Have each worker report its own status."""
    consumed = list(current_task.app.amqp.queues.consume_from)
    broadcast.report(redis_client.shared(), str(current_task.request.hostname), consumed)


@shared_task(queue=queues.BROADCAST)
def reload_configuration() -> None:
    """Have each worker load the active schedule with its corrections, and report the version that it has."""
    report_status.run()


def _clean(task: "Task[Any, Any]", steps: retention.Steps) -> None:
    """A turn at a time, so that an import need not wait for a long clean."""
    if not retention.take(steps, CLEANING_TURN_S):
        task.apply_async(countdown=1)


@shared_task(queue="schedule_engine", time_limit=long_jobs.TIME_LIMIT_S)
@long_jobs.one_at_a_time
def clean_positions() -> None:
    """Delete old position history."""
    _clean(clean_positions, retention.positions())


@shared_task(queue="schedule_engine", time_limit=long_jobs.TIME_LIMIT_S)
@long_jobs.one_at_a_time
def clean_runs() -> None:
    """Delete runs that ended long ago, with their transitions and arrivals."""
    _clean(clean_runs, retention.runs())


@shared_task(queue="schedule_engine", time_limit=long_jobs.TIME_LIMIT_S)
@long_jobs.one_at_a_time
def clean_prediction_samples() -> None:
    """Delete old prediction samples, and daily scores as old as the oldest runs."""
    _clean(clean_prediction_samples, retention.prediction_samples())


@shared_task(queue="schedule_engine", time_limit=long_jobs.TIME_LIMIT_S)
@long_jobs.one_at_a_time
def clean_failed_tasks() -> None:
    """Delete old records of failed tasks."""
    _clean(clean_failed_tasks, retention.failed_tasks())


@shared_task(queue="schedule_engine", time_limit=long_jobs.TIME_LIMIT_S)
@long_jobs.one_at_a_time
def clean_schedules() -> None:
    """Delete schedule versions that were retired long ago."""
    removal.delete_retired(retention.cutoff("schedules"))
