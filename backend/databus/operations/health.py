"""Health probes, one for each service. They run side by side, within a deadline, and no more often than is useful."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, NamedTuple

from amqp.exceptions import NotFound
from django.contrib.contenttypes.models import ContentType
from django.db import Error as SQLError
from django.db import connections
from redis import RedisError

from databus import queues
from databus.celery import app
from feed.publishing import files
from feed.schedule import active
from feed.task_queue import BROKER_ERRORS
from realtime_engine import presence, redis_client
from realtime_engine.presence import Part
from realtime_engine.telemetry import inbox

STALE_S = 60
BACKLOG_S = 60
DEADLINE_S = 1.5
REMEMBERED_S = 2
OUTAGES = (SQLError, RedisError, *BROKER_ERRORS)

Causes = dict[str, str | None]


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
    """The age of each realtime feed, or None if never built. It is that of the JSON, which is written last."""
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


# Each gives the cause of a fault, or None.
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

_pool = ThreadPoolExecutor(len(PROBES), "health")
_lock = threading.Lock()
_asked: dict[str, tuple[float, Future[str | None]]] = {}


def causes() -> Causes:
    """Give why each service is down, or None. A probe that hangs keeps its one thread, and is not run again."""
    with _lock:
        now = time.monotonic()
        for name, probe in PROBES.items():
            if name not in _asked or (_asked[name][1].done() and now - _asked[name][0] >= REMEMBERED_S):
                _asked[name] = now, _pool.submit(_ask, probe)
        answers = {name: _asked[name][1] for name in PROBES}
    wait(answers.values(), DEADLINE_S)
    return {name: answer.result() if answer.done() else "It does not answer." for name, answer in answers.items()}


def _ask(probe: Callable[[], str | None]) -> str | None:
    try:
        return probe()
    except OUTAGES as error:
        return f"{type(error).__module__.partition('.')[0]}: {error}"
    finally:
        connections.close_all()
