"""A simulated tracker, which reports over MQTT with its vehicle's own secret."""

import json

import paho.mqtt.client as mqtt
from paho.mqtt.enums import CallbackAPIVersion

from databus.demo.bus_motion import BusState
from realtime_engine.fleet import topics

BUFFERED_MESSAGES = 100


class MqttTracker:
    def __init__(self, host: str, port: int, vehicle_id: str, secret: str) -> None:
        self._vehicle_id = vehicle_id
        self._client = mqtt.Client(CallbackAPIVersion.VERSION2)
        self._client.username_pw_set(vehicle_id, secret)
        self._client.max_queued_messages_set(BUFFERED_MESSAGES)
        self._client.reconnect_delay_set(1, 5)
        self._client.connect_async(host, port)
        self._client.loop_start()

    def report(self, moment: BusState) -> None:
        for kind, payload in ((topics.POSITION, moment.position), (topics.OCCUPANCY, moment.occupancy)):
            self._client.publish(topics.of(self._vehicle_id, kind), json.dumps(payload), qos=1)
