"""The buses' fixes, sent over one gateway connection at QoS 1."""

import threading
import time
from collections import defaultdict, deque

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from databus.benchmark.city import City
from databus.data_folder import LOOPBACK
from realtime_engine.fleet import topics

GATEWAY = "benchmark"
TICK_S = 0.05


def name_of(bus: int) -> str:
    return f"bus-{bus}"


class Traffic(threading.Thread):
    """Sends fixes from the first `active` buses in turn. The first `named` of them say which trip they are on."""

    def __init__(self, city: City, named: int, port: int, secret: str) -> None:
        super().__init__(daemon=True)
        self.active, self.per_s, self.sent = 0, 0.0, 0
        self.timed = False
        self.unseen: defaultdict[str, deque[float]] = defaultdict(deque)  # when each timed fix was sent
        self._city, self._named, self._next_bus = city, named, 0
        self._stopping = threading.Event()
        self._client = Client(CallbackAPIVersion.VERSION2)
        self._client.username_pw_set(GATEWAY, secret)
        self._client.max_inflight_messages_set(0)
        self._client.connect(LOOPBACK, port)

    def run(self) -> None:
        owed, last = 0.0, time.monotonic()
        while not self._stopping.is_set():
            owed += (-last + (last := time.monotonic())) * self.per_s
            for _ in range(int(owed)):
                self._report()
            owed %= 1
            while self._client.socket() and time.monotonic() < last + TICK_S:
                self._client.loop(TICK_S)

    def stop(self) -> None:
        self._stopping.set()
        self.join()
        self._client.disconnect()

    def _report(self) -> None:
        bus = self._next_bus if self._next_bus < self.active else 0
        self._next_bus, name, now = bus + 1, name_of(bus), time.time()
        trip_id, latitude, longitude = self._city.locate(bus, now)
        trip = f',"trip_id":"{trip_id}"' if bus < self._named else ""
        payload = f'{{"latitude":{latitude:.6f},"longitude":{longitude:.6f},"timestamp":{now:.3f}{trip}}}'
        self._client.publish(topics.of(name, topics.POSITION), payload, qos=1)
        self.sent += 1
        if self.timed and trip:
            self.unseen[name].append(now)
