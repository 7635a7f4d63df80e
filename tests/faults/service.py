"""A bus service that goes on while a test breaks the stack under it, and the books that show what was lost."""

import json
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress

import requests
from google.protobuf import json_format
from google.protobuf.message import DecodeError
from google.transit.gtfs_realtime_pb2 import FeedMessage
from kombu import Connection, Exchange, Queue
from prometheus_client.parser import text_string_to_metric_families

from feed.plan.plan import Plan
from feed.publishing.files import REALTIME_FEEDS
from feed.timetable.clock import DAY_S, format_time
from tests.harness import wait_until
from tests.town import Town, place

BUSES = [f"bus-{number}" for number in range(12)]
SPARE = "spare"
SPEED_MPS = 5
STOP_TO_STOP_S = 20
STOPS = 200
RECOVERY_S = 60
UNDER_WAY = ["validate_run", "initialize_run", "run_confirmed_by_operator", "run_tracking_started", "run_started"]
BOOKS = """
import json
from realtime_engine.runs.models import Arrival, Position, Transition
print(json.dumps({
    "fixes": list(Position.objects.order_by("id").values_list("run__vehicle_id", "timestamp")),
    "arrivals": list(Arrival.objects.order_by("arrived_at").values_list("run__vehicle_id", "stop_sequence")),
    "transitions": list(Transition.objects.values_list("run_id", "event")),
}))
"""


def long_road(leaves_at):
    """A trip for each bus, all leaving together along a road that takes over an hour."""
    town = Town({f"S{n}": (n * STOP_TO_STOP_S * SPEED_MPS, 0) for n in range(STOPS)}, zone="UTC")
    calls = ", ".join(f"S{n} {format_time(leaves_at % DAY_S + n * STOP_TO_STOP_S)}" for n in range(STOPS))
    for name in [*BUSES, SPARE]:
        town.trip(name, calls)
    return town


class Repeating(threading.Thread):
    def __init__(self, job, every_s):
        super().__init__(daemon=True)
        self._job, self._every_s, self._stopping = job, every_s, threading.Event()

    def run(self):
        while not self._stopping.wait(self._every_s):
            self._job()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        assert self.is_alive(), "the job failed"
        self._stopping.set()
        self.join()


class Rider:
    """Downloads every feed over and over, and notes whatever is wrong with what is served."""

    def __init__(self, stack):
        self.stack, self.complaints = stack, []
        self.editions = {f"{feed}.{form}": {} for feed in REALTIME_FEEDS for form in ("pb", "json")}

    def look(self):
        for name, editions in self.editions.items():
            with suppress(requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
                reply = self.stack.get(f"/feed/realtime/{name}", token="")
                if reply.content not in list(editions.values())[-1:] and (fault := self._judge(name, reply, editions)):
                    self.complaints.append(f"{name}: {fault}")

    def wait_for_builds(self, count):
        editions = self.editions["trip_updates.pb"]
        wanted = len(editions) + count
        wait_until(lambda: len(editions) >= wanted, f"{count} more builds")

    def _judge(self, name, reply, editions):
        try:
            is_json = name.endswith("json")
            feed = json_format.Parse(reply.text, FeedMessage()) if is_json else FeedMessage.FromString(reply.content)
        except (DecodeError, json_format.ParseError) as error:
            return f"{reply.status_code}, {error}"
        if not feed.IsInitialized() or feed.header.timestamp <= max(editions, default=0):
            return f"a new body, with a header time that is missing or not later: {feed.header.timestamp}"
        editions[feed.header.timestamp] = reply.content
        return None


class BusService:
    """Each bus keeps to its timetable, and reports every second through a gateway that queues what it cannot send."""

    def __init__(self, stack):
        self.stack, self.rider = stack, Rider(stack)
        self.left_at, self.sent, self.excused = int(time.time()), set(), set()
        self.runs, self.alerts, self._announced = {}, [], {}
        self._unsent, self._published, self._acknowledged = [], 0, []
        self.town = long_road(self.left_at)
        stack.load(self.town)
        self.secrets = stack.secrets("add_vehicle", *BUSES, SPARE) | stack.secrets("add_gateway", "radio")

    def sign_on(self):
        self.announced()
        self.gateway = self.stack.tracker("radio", self.secrets["radio"])
        self.gateway.client.on_publish = lambda client, userdata, mid, *rest: self._acknowledged.append(mid)
        wait_until(self.gateway.client.is_connected, "the broker admitting the gateway")
        self.runs = {bus: self.start_run(bus) for bus in BUSES}

    @contextmanager
    def under_way(self):
        """Put the buses in service on a stack that is running, with a rider watching the feeds."""
        self.sign_on()
        with Repeating(self.report, 1), Repeating(self.rider.look, 0.5):
            self.dispatch()
            wait_until(lambda: self.metric("runs_in_progress") == len(self.runs), "the runs starting")
            self.assert_recovers()
            yield self

    def start_run(self, bus):
        return self.stack.start_run(bus, Plan(self.stack.timetable).resolve(bus, None, now=time.time()))

    def report(self):
        now = round(time.time(), 3)
        fix = json.dumps(place((now - self.left_at) * SPEED_MPS)._asdict() | {"timestamp": now})
        self._unsent += [(f"transit/vehicle/{bus}/position", fix) for bus in BUSES]
        self.sent |= {(bus, now) for bus in BUSES}
        # While it reconnects, paho would send a new fix ahead of those that it has to send again.
        if len(self._acknowledged) >= self._published:
            for topic, payload in self._unsent:
                self.gateway.client.publish(topic, payload, qos=1)
            self._published += len(self._unsent)
            self._unsent = []

    def dispatch(self):
        """Open and cancel a run, and write an alert."""
        self.stack.send_event(self.start_run(SPARE), "cancel_run")
        self.alerts.append(f"Notice {len(self.alerts)}")
        reply = self.stack.post("/api/alerts/", header=self.alerts[-1], entities=[{"route_id": "R"}])
        assert reply.ok, reply.text

    def excuse(self, from_s, to_s):
        """The fixes that were sent between these moments may be lost."""
        self.excused |= {(bus, moment) for bus, moment in set(self.sent) if from_s <= moment <= to_s}

    def down(self):
        """The services that health reports as down, or None if it does not answer."""
        with suppress(requests.ConnectionError):
            services = self.stack.get("/api/health", token="").json()["services"]
            return {name for name, status in services.items() if status == "down"}
        return None

    def metric(self, name, *labels):
        bearer = {"Authorization": f"Bearer {self.stack.secret('metrics')}"}
        families = text_string_to_metric_families(self.stack.get("/metrics", token="", headers=bearer).text)
        samples = {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}
        return samples.get((f"databus_{name}", *labels), 0)

    def announced(self):
        """The lifecycle events that a durable listener has had. It knows a repeat by its message id."""
        with Connection(self.stack.broker_url) as connection:
            queue = Queue("listener", Exchange("databus.events", "topic"), "runs.lifecycle.*").bind(connection)
            queue.declare()
            while message := queue.get(no_ack=True):
                body = json.loads(message.body)
                self._announced[message.properties["message_id"]] = body["run_id"], body["event"]
        return Counter(self._announced.values())

    def books(self):
        return json.loads(self.stack.command("shell", "-v0", "-c", BOOKS))

    def assert_recovers(self):
        returned_at = time.time()
        wait_until(lambda: self.down() == set() and self._feeds_hold(returned_at), "recovery", RECOVERY_S, self.down)
        print(f"Every bus was back in both feeds after {time.time() - returned_at:.0f} s.")
        self._assert_nothing_lost(returned_at)

    def _assert_nothing_lost(self, before):
        books = self.books()
        stored = [(bus, moment) for bus, moment in books["fixes"] if bus in BUSES]
        assert {fix for fix in set(self.sent) if fix[1] < before} - self.excused - set(stored) == set()
        assert len(stored) == len(set(stored))
        for bus, run_id in self.runs.items():
            moments = [moment for name, moment in stored if name == bus]
            assert moments == sorted(moments)
            stops = [sequence for name, sequence in books["arrivals"] if name == bus]
            assert stops == sorted(set(stops))
            assert self.stack.events_of(run_id) == UNDER_WAY
        transitions = Counter(map(tuple, books["transitions"]))
        assert set(transitions.values()) == {1}
        wait_until(lambda: self.announced() == transitions, "every transition being announced", RECOVERY_S)
        wait_until(lambda: self._alerts_in_feed() == sorted(self.alerts), "every alert being published", RECOVERY_S)
        assert self.rider.complaints == []

    def _feeds_hold(self, since):
        positions = [entity.vehicle for entity in self.stack.feed("vehicle_positions").entity]
        updates = [entity.trip_update for entity in self.stack.feed("trip_updates").entity]
        return all(
            {each.vehicle.id for each in feed if each.timestamp > since and each.trip.trip_id == each.vehicle.id}
            >= set(BUSES)
            for feed in (positions, updates)
        )

    def _alerts_in_feed(self):
        return sorted(entity.alert.header_text.translation[0].text for entity in self.stack.feed("alerts").entity)
