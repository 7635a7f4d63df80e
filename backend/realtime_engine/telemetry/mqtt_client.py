"""The server's own connections to the MQTT broker: the consumer's subscription, and publishing polled readings."""

import hmac
import json
import logging
import time
from collections.abc import Callable, Sequence
from typing import Any

from django.conf import settings
from paho.mqtt.client import Client, MQTTMessage, error_string
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from feed.timetable.clock import DAY_S
from realtime_engine.fleet import topics
from realtime_engine.tracking.fix import Fix, Reading

logger = logging.getLogger(__name__)

KEEPALIVE_S = 15
SESSION_S = 7 * DAY_S
IN_FLIGHT = 20_000
SILENCE_S = 3  # how long a publisher waits for the broker


class Subscription:
    """One connection to the consumer's persistent session on the broker."""

    def __init__(self) -> None:
        self.active = False
        self._messages: list[MQTTMessage] = []
        # Anyone who knew this client id could take the session over, and empty it.
        suffix = hmac.digest(settings.MQTT_PASSWORD.encode(), b"consumer", "sha256").hex()[:24]
        self._client = _new_client(f"databus-{suffix}", manual_ack=True)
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

    def _on_subscribe(self, client: Client, userdata: Any, mid: int, reasons: list[ReasonCode], _: Any) -> None:
        if reasons[0].is_failure:
            raise ConnectionError(f"The MQTT broker refused the subscription: {reasons[0]}")
        self.active = True
        logger.info("Consuming %s from %s:%s", topics.ALL, settings.MQTT_HOST, settings.MQTT_PORT)


def publish(readings: Sequence[Reading]) -> None:
    """Publish readings as their vehicles would. Returns once the broker has them all, or raises OSError."""
    if not readings:
        return
    client = _new_client()
    client.connect_timeout = SILENCE_S
    client.connect(settings.MQTT_HOST, settings.MQTT_PORT)
    try:
        _wait(client, client.is_connected)
        for sent in [client.publish(*_message(reading), qos=1) for reading in readings]:
            _wait(client, sent.is_published)
    except RuntimeError as error:  # paho's word for a message sent on a lost connection
        raise ConnectionError(str(error)) from None
    finally:
        client.disconnect()


def _wait(client: Client, is_done: Callable[[], bool]) -> None:
    deadline = time.monotonic() + SILENCE_S
    while not is_done():
        if code := client.loop(SILENCE_S):
            raise ConnectionError(error_string(code))
        if time.monotonic() > deadline and not is_done():
            raise TimeoutError("It does not answer.")


def _message(reading: Reading) -> tuple[str, str]:
    fields: dict[str, object]
    if isinstance(reading, Fix):
        kind = topics.POSITION
        same_name = ("latitude", "longitude", "bearing", "trip_id", "start_date", "start_time")
        fields = {name: getattr(reading, name) for name in same_name}
        fields |= {"speed": reading.speed_mps, "odometer": reading.odometer_m}
    else:
        kind = topics.OCCUPANCY
        fields = {"occupancy_percentage": reading.percentage, "occupancy_count": reading.count}
    given = {name: value for name, value in fields.items() if value not in (None, "")}
    return topics.of(reading.vehicle_id, kind), json.dumps(given | {"timestamp": reading.timestamp})


def _new_client(client_id: str = "", *, manual_ack: bool = False) -> Client:
    client = Client(CallbackAPIVersion.VERSION2, client_id, protocol=MQTTProtocolVersion.MQTTv5, manual_ack=manual_ack)
    client.username_pw_set(settings.MQTT_USERNAME, settings.MQTT_PASSWORD)
    return client
