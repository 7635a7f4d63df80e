from typing import Any

from celery import shared_task
from celery.signals import worker_ready
from django.utils import timezone

from feed import long_jobs
from feed.alerts.models import Alert
from feed.publishing import files, heartbeat, rebuilds
from feed.publishing.rebuilds import QUEUE
from feed.schedule.exporter import publish_gtfs_zip
from realtime_engine import keys, redis_client
from schedule_engine.builds.publisher import publish_feed


@shared_task(queue=QUEUE)
def build_vehicle_positions() -> int:
    """Publish VehiclePositions."""
    return len(publish_feed("vehicle_positions").entity)


@shared_task(queue=QUEUE)
def build_trip_updates() -> int:
    """Predict, publish TripUpdates, and send the WebSocket heartbeat."""
    message = publish_feed("trip_updates")
    heartbeat.send(message.header.timestamp, runs=redis_client.shared().scard(keys.RUNS_IN_PROGRESS))
    return len(message.entity)


@shared_task(queue=QUEUE)
def build_alerts() -> int:
    """Publish the service alerts."""
    return len(publish_feed("alerts").entity)


@shared_task(queue=QUEUE)
def refresh_alerts() -> None:
    """Archive the alerts that have ended, and keep the header of their feed fresh."""
    Alert.objects.archive_ended(timezone.now())
    build_alerts()


@shared_task(queue=QUEUE, time_limit=long_jobs.TIME_LIMIT_S)
@long_jobs.one_at_a_time
def build_schedule() -> None:
    """Publish the schedule, with the corrections made in the admin."""
    publish_gtfs_zip()


@worker_ready.connect
def _build_on_start(sender: Any, **kwargs: Any) -> None:
    if QUEUE in sender.app.amqp.queues.consume_from:
        for feed in files.REALTIME_FEEDS:
            rebuilds.request(feed)
