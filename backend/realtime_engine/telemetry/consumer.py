"""The thread that takes messages from the MQTT broker and puts them in the inbox.

A message is acknowledged only once Redis has it. On any failure the thread drops its connection and starts again, and
the broker sends what was not acknowledged. It uses no SQL, and shares no client with the worker's tasks.
"""

import hmac
import logging
import threading
import time
from contextlib import suppress
from typing import Any

from celery import Celery
from django.conf import settings
from paho.mqtt.client import Client, MQTTMessage, error_string
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions
from redis import RedisError

from realtime_engine import keys, presence, redis_client
from realtime_engine.fleet.outcomes import BadMessageError, Tally
from realtime_engine.presence import Part
from realtime_engine.telemetry import gate, inbox, intake, topics
from realtime_engine.telemetry.connection import new_client
from realtime_engine.telemetry.flood_guard import FloodGuard
from realtime_engine.telemetry.parser import parse_message
from realtime_engine.telemetry.waker import Waker

logger = logging.getLogger(__name__)

BATCH_S = 0.5
RETRY_S = 1
LEASE_S = 10
KEEPALIVE_S = 15
SESSION_S = 7 * 86_400
IN_FLIGHT = 20_000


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
        subscription, guard = Subscription(), FloodGuard()
        try:
            while not self._stopping.is_set():
                messages = subscription.receive(BATCH_S)
                self._lease.reacquire()
                self._admit(messages, guard)
                subscription.acknowledge(messages)
                if subscription.active:
                    presence.mark(self._redis, Part.CONSUMER, time.time(), LEASE_S)
                self._waker.nudge()
        finally:
            subscription.close()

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


class Subscription:
    """One connection to the persistent session."""

    def __init__(self) -> None:
        self.active = False
        self._messages: list[MQTTMessage] = []
        # Anyone who knew this client id could take the session over, and empty it.
        suffix = hmac.digest(settings.MQTT_PASSWORD.encode(), b"consumer", "sha256").hex()[:24]
        self._client = new_client(f"databus-{suffix}", manual_ack=True)
        self._client.on_connect = self._on_connect
        self._client.on_subscribe = self._on_subscribe
        self._client.on_message = self._on_message
        session = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        session.SessionExpiryInterval, session.ReceiveMaximum = SESSION_S, IN_FLIGHT
        self._client.connect(settings.MQTT_HOST, settings.MQTT_PORT, KEEPALIVE_S, clean_start=False, properties=session)

    def receive(self, duration_s: float) -> list[MQTTMessage]:
        deadline = time.monotonic() + duration_s
        while (left_s := deadline - time.monotonic()) > 0:
            if code := self._client.loop(left_s):
                raise ConnectionError(error_string(code))
        messages, self._messages = self._messages, []
        return messages

    def acknowledge(self, messages: list[MQTTMessage]) -> None:
        for message in messages:
            self._client.ack(message.mid, message.qos)

    def close(self) -> None:
        self._client.disconnect()

    def _on_message(self, client: Client, userdata: Any, message: MQTTMessage) -> None:
        message.properties = None  # unused, and several kilobytes even when empty
        self._messages.append(message)

    def _on_connect(self, client: Client, userdata: Any, flags: Any, reason: ReasonCode, properties: Any) -> None:
        if reason.is_failure:
            raise ConnectionError(f"The MQTT broker refused the connection: {reason}")
        # A retained message is an old one, which without a timestamp would pass for new at every reconnection.
        options = SubscribeOptions(qos=1, retainHandling=SubscribeOptions.RETAIN_DO_NOT_SEND)
        client.subscribe(topics.ALL, options=options)

    def _on_subscribe(
        self, client: Client, userdata: Any, mid: int, reasons: list[ReasonCode], properties: Any
    ) -> None:
        if reasons[0].is_failure:
            raise ConnectionError(f"The MQTT broker refused the subscription: {reasons[0]}")
        self.active = True
        logger.info("Consuming %s from %s:%s", topics.ALL, settings.MQTT_HOST, settings.MQTT_PORT)
