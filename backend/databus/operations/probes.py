"""One question for each service. A probe gives the cause of a fault, or nothing."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

from amqp.exceptions import NotFound
from django.contrib.contenttypes.models import ContentType

from databus import queues
from databus.celery import app
from feed.publishing import files
from feed.schedule import active
from realtime_engine import presence, redis_client
from realtime_engine.presence import Part
from realtime_engine.telemetry import inbox

STALE_S = 60
BACKLOG_S = 60


class QueueLoad(NamedTuple):
    waiting: int
    consumers: int


def queue_loads() -> dict[str, QueueLoad]:
    loads = {}
    with app.connection_for_read() as connection:
        for name in queues.WORK:
            channel: Any = connection.channel()
            try:
                loads[name] = QueueLoad(*channel.queue_declare(name, passive=True)[1:])
            except NotFound:
                loads[name] = QueueLoad(0, 0)
    return loads


def feed_ages_s() -> dict[str, float | None]:
    """The JSON is written last, so its age is that of the whole build."""
    built = {feed: files.modified_at(files.realtime(feed, "json")) for feed in files.REALTIME_FEEDS}
    return {feed: moment and time.time() - moment for feed, moment in built.items()}


def _database() -> None:
    ContentType.objects.exists()


def _seed_data() -> str | None:
    return None if active.exists() else "No schedule is active."


def _broker() -> None:
    with app.connection_for_read() as connection:
        connection.connect()


def _workers() -> str | None:
    idle = [name for name, load in queue_loads().items() if not load.consumers]
    return f"No worker consumes {' or '.join(idle)}." if idle else None


def _state() -> None:
    redis_client.shared().dbsize()  # unlike PING, refused while Redis is still loading


def _mqtt() -> str | None:
    if not presence.since(redis_client.shared(), Part.CONSUMER):
        return "The consumer is disconnected or stuck."
    waited_s = time.time() - min(inbox.waiting_since(redis_client.shared()).values(), default=time.time())
    return f"Fixes have been waiting for {waited_s:.0f} s." if waited_s > BACKLOG_S else None


def _scheduler() -> str | None:
    return None if presence.since(redis_client.shared(), Part.SCHEDULER) else "Beat has stopped sending tasks."


def _feeds() -> str | None:
    faults = [
        f"{feed} is {age_s:.0f} s old." if age_s else f"{feed} has never been built."
        for feed, age_s in feed_ages_s().items()
        if age_s is None or age_s > STALE_S
    ]
    return " ".join(faults) or None


PROBES: dict[str, Callable[[], str | None]] = {
    "database": _database,
    "seed_data": _seed_data,
    "broker": _broker,
    "workers": _workers,
    "state": _state,
    "mqtt": _mqtt,
    "scheduler": _scheduler,
    "feeds": _feeds,
}
