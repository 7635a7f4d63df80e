"""The thread that queues tasks for the MQTT consumer, so that a RabbitMQ that hangs cannot stop it taking fixes."""

import logging
import threading
from contextlib import suppress

from celery import Celery
from redis import RedisError

from realtime_engine import redis_client
from realtime_engine.telemetry import inbox

logger = logging.getLogger(__name__)


class Waker(threading.Thread):
    def __init__(self, app: Celery) -> None:
        super().__init__(name="inbox-waker", daemon=True)
        self._redis, self._broker = redis_client.connect(), app.connection_for_write()
        self._nudged, self._stopping = threading.Event(), False

    def nudge(self) -> None:
        """Have a task queued for each shard that has readings waiting."""
        self._nudged.set()

    def stop(self) -> None:
        self._stopping = True
        self._nudged.set()

    def run(self) -> None:
        while self._nudged.wait() and not self._stopping:
            self._nudged.clear()
            try:
                with suppress(RedisError):  # the consumer reports it
                    inbox.wake(self._redis, connection=self._broker)
            except Exception:
                logger.exception("The inbox could not be woken")
        self._broker.collect()
