"""Drives a whole running Databús from outside: by its commands, HTTP and MQTT."""

import itertools
import json
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path

import paho.mqtt.client as mqtt
import psutil
import pytest
import requests
from google.transit.gtfs_realtime_pb2 import FeedMessage

from databus.data_folder import LOOPBACK, SERVER_USER
from databus.stack.servers import postgresql
from databus.stack.throwaway import ThrowawayStack
from feed.plan.plan import Plan
from feed.timetable.clock import DAY_S, format_time
from tests.town import HIGH_STREET, Town, place

PATIENCE_S = 90
STACKS = pytest.StashKey[list]()


def wait_until(check, what="", seconds=PATIENCE_S, clue=str):
    """Poll until `check` gives something true, and give that. A failure quotes what `clue` gives."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"not within {seconds} s: {what or check} {clue()}"
        time.sleep(0.2)
    return result


def is_running(pid):
    """A zombie is not: in a container, nothing may ever collect it."""
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def all_day_town():
    """Route R runs east along the high street, A to D in six minutes, leaving every minute of every day."""
    town = Town().shape("east", *HIGH_STREET.values())
    for start_s in range(0, DAY_S, 60):
        calls = (f"{stop} {format_time(start_s + 120 * index)}" for index, stop in enumerate(HIGH_STREET))
        town.trip(f"R-{start_s // 60}", ", ".join(calls), shape_id="east", direction_id=0, trip_headsign="Stop D")
    return town


class Tracker:
    """A vehicle's MQTT connection. `refusal` is the broker's reason, if it would not have it."""

    def __init__(self, port, name, secret, protocol=mqtt.MQTTv311):
        self.id, self.secret, self.refusal = name, secret, None
        answered = threading.Event()

        def on_connect(client, userdata, flags, reason, properties):
            self.refusal = str(reason) if reason.is_failure else None
            answered.set()

        self.client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, protocol=protocol)
        self.client.on_connect = on_connect
        self.client.username_pw_set(name, secret)
        self.client.reconnect_delay_set(1, 1)
        self.client.connect(LOOPBACK, port)
        self.client.loop_start()
        assert answered.wait(PATIENCE_S), "the broker did not answer"

    def publish(self, kind, payload, vehicle_id=None):
        """Send bytes, text or a dict at QoS 1, and wait until the broker has it."""
        body = json.dumps(payload) if isinstance(payload, dict) else payload
        self.client.publish(f"transit/vehicle/{vehicle_id or self.id}/{kind}", body, qos=1).wait_for_publish(PATIENCE_S)

    def report(self, east_m, north_m=0, vehicle_id=None, **fields):
        """Send a position in the town, and give what was sent."""
        fix = place(east_m, north_m)._asdict() | {"timestamp": int(time.time())} | fields
        self.publish("position", fix, vehicle_id)
        return fix

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()


class Stack(ThrowawayStack):
    """Tests may share one, so each takes vehicles and trips of its own, from `new_vehicle` and `trip_due`."""

    def __init__(self, *args, **options):
        super().__init__(*args, **options)
        self.token = self.password = self.timetable = None
        self.trackers = []
        self._numbers, self._trips_taken = itertools.count(1), set()

    @property
    def broker_url(self):
        secret, port = self.secret("message-broker"), self.folder.port("message-broker")
        return f"amqp://{SERVER_USER}:{secret}@{LOOPBACK}:{port}//"

    def secret(self, name):
        return self.folder.secret(name)

    def import_schedule(self, path):
        self.command("import_gtfs", path)

    def load(self, town=None):
        """Import a schedule, and make the admin `tester`, as whom `post` and `get` act."""
        town = town or all_day_town()
        self.import_schedule(town.zip(self.scratch / "gtfs.zip"))
        self.timetable = town.timetable()
        if not self.token:
            _, self.token, self.password = self.command("add_user", "tester", "--role", "admin").split()[-3:]
        return self

    def request(self, method, path, token=None, **options):
        """`token=""` sends none."""
        token = self.token if token is None else token
        headers = ({"Authorization": f"Token {token}"} if token else {}) | options.pop("headers", {})
        return requests.request(method, self.url + path, headers=headers, timeout=PATIENCE_S, **options)

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def post(self, path, token=None, **body):
        return self.request("POST", path, token, json=body)

    def feed(self, name):
        reply = self.get(f"/feed/realtime/{name}.pb", token="")
        reply.raise_for_status()
        return FeedMessage.FromString(reply.content)

    def position_of(self, vehicle_id):
        positions = (entity.vehicle for entity in self.feed("vehicle_positions").entity)
        return next((position for position in positions if position.vehicle.id == vehicle_id), None)

    def update_of(self, trip_id):
        updates = (entity.trip_update for entity in self.feed("trip_updates").entity)
        return next((update for update in updates if update.trip.trip_id == trip_id), None)

    def validator_errors(self):
        """What gtfs-rt-validator finds wrong in the feeds, against the schedule, all as served."""
        feeds = {"vp": "vehicle_positions", "tu": "trip_updates", "sa": "alerts"}
        with tempfile.TemporaryDirectory() as scratch:
            schedule = Path(scratch, "feed.zip")
            schedule.write_bytes(self.get("/feed/schedule/feed.zip", token="").content)
            command = [Path(sys.executable).with_name("gtfs-rt-validator"), "-gtfs", schedule, "--out", scratch]
            for role, name in feeds.items():
                Path(scratch, f"{role}.pb").write_bytes(self.feed(name).SerializeToString())
                command += [f"-{role}", Path(scratch, f"{role}.pb")]
            subprocess.run([*command, "--at", f"{datetime.now(UTC):%FT%TZ}"], check=True, capture_output=True)
            notices = json.loads(Path(scratch, "report.json").read_text())["notices"]
        return [notice for notice in notices if notice["severity"] == "ERROR"]

    def tracker(self, name, secret, **options):
        self.trackers.append(Tracker(self.mqtt_port, name, secret, **options))
        return self.trackers[-1]

    def new_vehicle(self, *flags):
        """Add a vehicle, and give its connected tracker."""
        name = f"bus-{next(self._numbers)}"
        tracker = self.tracker(name, self.secrets("add_vehicle", name, *flags)[name])
        wait_until(tracker.client.is_connected, "the broker admitting a new vehicle")
        return tracker

    def trip_due(self, in_s=0):
        """The trip instance that leaves closest to that long from now, of those not yet given out."""
        moment = time.time() + in_s
        nearby = Plan(self.timetable).instances_between(moment - 3600, moment + 3600)
        untaken = (each for each in nearby if each.key not in self._trips_taken)
        instance = min(untaken, key=lambda each: abs(each.departs_at - moment))
        self._trips_taken.add(instance.key)
        return instance

    def start_run(self, vehicle_id, instance):
        """Create and confirm a run, and give its id."""
        reply = self.post("/api/create-run/", vehicle_id=vehicle_id, **instance.key._asdict())
        assert reply.ok, reply.text
        run_id = reply.json()["run_id"]
        self.send_event(run_id, "run_confirmed_by_operator")
        return run_id

    def send_event(self, run_id, event):
        reply = self.post(f"/api/runs/{run_id}/update/", event=event)
        assert reply.ok, reply.text

    def events_of(self, run_id):
        return [each["event"] for each in self.get(f"/api/runs/{run_id}/history/").json()["transitions"]]


@contextmanager
def made_stack(config, scratch, postgres=False, **options):
    stack = Stack(scratch, **options)
    with ExitStack() as cleanup:
        if postgres:
            stack.env["DATABASE_URL"] = cleanup.enter_context(postgresql.throwaway(stack.folder))
        config.stash.setdefault(STACKS, []).append(stack)
        cleanup.callback(config.stash[STACKS].remove, stack)
        yield stack
        for tracker in stack.trackers:
            tracker.close()


@pytest.fixture
def new_stack(request, tmp_path_factory):
    """Makes stacks for one test, neither loaded nor started: `with new_stack(postgres=True).load().running():`."""
    with ExitStack() as cleanup:
        yield lambda **options: cleanup.enter_context(
            made_stack(request.config, tmp_path_factory.mktemp("stack"), **options)
        )


@pytest.fixture(scope="session")
def stack(request, tmp_path_factory):
    """One healthy stack on `all_day_town`, shared by every test that leaves its schedule and services alone."""
    with made_stack(request.config, tmp_path_factory.mktemp("shared stack, ñ")) as shared, shared.load().running():
        yield shared


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and any(map(item.get_closest_marker, ("stack", "containers"))):
        report.sections += [
            (f"logs in {each.scratch}", each.last_words()) for each in item.config.stash.get(STACKS, [])
        ]
    return report
