"""The thread that takes messages from the MQTT broker and puts them in the inbox.

A message is acknowledged only once Redis has it. On any failure the thread drops its connection and starts again, and
the broker sends what was not acknowledged. It uses no SQL, and shares no client with the worker's tasks.
"""

import logging
import threading
import time
from contextlib import closing, suppress

from celery import Celery
from paho.mqtt.client import MQTTMessage
from redis import RedisError

from realtime_engine import keys, presence, redis_client
from realtime_engine.fleet import topics
from realtime_engine.fleet.outcomes import BadMessageError, Tally
from realtime_engine.presence import Part
from realtime_engine.telemetry import gate, inbox, intake
from realtime_engine.telemetry.flood_guard import FloodGuard
from realtime_engine.telemetry.mqtt_client import Subscription
from realtime_engine.telemetry.parser import parse_message

logger = logging.getLogger(__name__)

BATCH_S = 0.5
RETRY_S = 1
LEASE_S = 10


class Consumer(threading.Thread):
    def __init__(self, app: Celery) -> None:
        super().__init__(name="mqtt-consumer", daemon=True)
        self._redis = redis_client.connect()
        self._stopping = threading.Event()
        self._waker = Waker(app)
        # Where several workers enable the consumer, the holder of the lease is the one that connects.
        self._lease = self._redis.lock(keys.CONSUMER_LEASE, timeout=LEASE_S, blocking=False)

    def stop(self) -> None:
        self._stopping.set()
        self.join(LEASE_S)

    def run(self) -> None:
        self._waker.start()
        failure = ""
        while not self._stopping.is_set():
            try:
                if self._lease.acquire():
                    self._hold_lease()
            except (OSError, RedisError) as error:
                if failure != (failure := str(error)):
                    logger.warning("The MQTT consumer will keep trying: %s", failure)
            except Exception:
                logger.exception("The MQTT consumer failed, and starts again")
            self._stopping.wait(RETRY_S)
        self._waker.stop()

    def _hold_lease(self) -> None:
        try:
            gate.distrust(self._redis)
            self._consume()
        finally:
            with suppress(RedisError):
                self._lease.release()
                presence.clear(self._redis, Part.CONSUMER)

    def _consume(self) -> None:
        inbox.require_room(self._redis)
        # A guard lasts one connection, or what the broker sends again on the next would count as a flood.
        guard = FloodGuard()
        with closing(Subscription()) as subscription:
            while not self._stopping.is_set():
                messages = subscription.receive(BATCH_S)
                self._lease.reacquire()
                self._admit(messages, guard)
                subscription.acknowledge(messages)
                if subscription.active:
                    presence.mark(self._redis, Part.CONSUMER, time.time(), LEASE_S)
                self._waker.nudge()

    def _admit(self, messages: list[MQTTMessage], guard: FloodGuard) -> None:
        readings, tally, now = [], Tally(), time.time()
        clock_offset = now - time.monotonic()  # paho notes each message's arrival on the monotonic clock
        for message in messages:
            vehicle_id, kind = topics.split(message.topic)
            try:
                readings.append(parse_message(vehicle_id, kind, message.payload, message.timestamp + clock_offset))
            except BadMessageError as error:
                tally.drop(vehicle_id, error.outcome, str(error))
        intake.admit(self._redis, readings, tally, guard, now)


class Waker(threading.Thread):
    """Queues tasks for the consumer, so that a RabbitMQ that hangs cannot stop it taking fixes."""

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
