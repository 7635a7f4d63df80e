"""The figures that the operations page and the metrics both show. Those of a service that is down are left empty."""

from contextlib import suppress
from dataclasses import dataclass, field

from databus.operations import broadcast, health, task_records
from databus.operations.models import FailedTask
from feed.schedule import active
from realtime_engine import keys, redis_client
from realtime_engine.fleet import outcomes
from realtime_engine.telemetry import inbox


@dataclass
class StatusFigures:
    causes: health.Causes
    feed_ages_s: dict[str, float | None]
    queues: dict[str, health.QueueLoad] = field(default_factory=dict)
    workers: dict[str, broadcast.WorkerStatus] = field(default_factory=dict)
    tasks: dict[str, task_records.TaskOutcome] = field(default_factory=dict)
    sent_by_beat: dict[str, float] = field(default_factory=dict)
    messages: dict[str, int] = field(default_factory=dict)
    messages_waiting: int | None = None
    runs_in_progress: int | None = None
    failed_tasks: int | None = None
    schedule_days_left: int | None = None
    expiry_warning: str | None = None


def gather() -> StatusFigures:
    figures = StatusFigures(health.causes(), health.feed_ages_s())
    if not figures.causes["broker"]:
        with suppress(*health.OUTAGES):
            figures.queues = health.queue_loads()
    if not figures.causes["state"]:
        with redis_client.if_reachable() as redis:
            figures.workers, figures.tasks = broadcast.statuses(redis), task_records.outcomes(redis)
            figures.sent_by_beat = task_records.sent_by_beat(redis)
            figures.messages, figures.messages_waiting = outcomes.totals(redis), inbox.length(redis)
            figures.runs_in_progress = redis.scard(keys.RUNS_IN_PROGRESS)
    if not figures.causes["database"]:
        with suppress(*health.OUTAGES):
            figures.failed_tasks = FailedTask.objects.count()
            figures.schedule_days_left, figures.expiry_warning = active.days_left(), active.expiry_warning()
    return figures
