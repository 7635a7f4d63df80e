import time

from celery import shared_task

from feed.changes.alert_text import Author
from feed.changes.in_force import current_plan
from realtime_engine import redis_client
from realtime_engine.runs import commands, mirror, outbox
from realtime_engine.sources import poller
from realtime_engine.telemetry import batches, inbox, stale_runs
from realtime_engine.tracking.lifecycle import Event
from realtime_engine.tracking.silence import SCAN_EVERY_S

QUEUE = "realtime_engine"


@shared_task(queue=QUEUE)
def process_position_update(shard: int) -> None:
    """Follow a batch of the fixes that wait in one shard of the inbox."""
    batches.drain(shard)


@shared_task(queue=QUEUE)
def run_lifecycle_event(run_id: int, event: str) -> bool:
    """Apply an event to a run, if its state allows it."""
    return commands.apply(run_id, Event(event), Author("", publish_alert=False))


@shared_task(queue=QUEUE)
def scan_stale_runs() -> None:
    """Mark silent runs as having no signal, and end those that have expired or been abandoned."""
    if plan := current_plan():
        for run, event in stale_runs.overdue_runs(redis_client.shared(), plan, time.time()):
            run_lifecycle_event.apply_async((run.id, event.value), expires=SCAN_EVERY_S)


@shared_task(queue=QUEUE, soft_time_limit=30)
def fetch_positions() -> int:
    """Poll the HTTP sources that are due, and give the number of readings published."""
    with redis_client.if_reachable() as redis:
        return poller.poll(redis, time.time())
    return 0


@shared_task(queue=QUEUE)
def announce_transitions() -> None:
    """Publish the lifecycle events that RabbitMQ has not had yet."""
    outbox.announce()


@shared_task(queue=QUEUE)
def catch_up() -> None:
    """Make good what an outage left behind: Redis's copy of the runs, waiting fixes, and unannounced events."""
    mirror.rebuild(redis_client.shared())
    inbox.wake(redis_client.shared())
    outbox.announce()
