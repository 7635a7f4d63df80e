"""An agency in service right now, driven in the test's own process through the real database, Redis and RabbitMQ."""

import json
import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from google.transit.gtfs_realtime_pb2 import FeedMessage
from rest_framework.test import APIClient

from feed.permissions import Role
from feed.publishing import files
from feed.schedule.importer import import_gtfs
from feed.timetable.clock import DAY_S, format_time
from realtime_engine import redis_client
from realtime_engine.fleet.credentials import issue, issue_vehicle
from realtime_engine.fleet.models import Gateway
from realtime_engine.fleet.outcomes import Tally
from realtime_engine.runs import mirror
from realtime_engine.runs.models import Run
from realtime_engine.staff.accounts import create_user
from realtime_engine.telemetry import batches, inbox, intake
from realtime_engine.telemetry.flood_guard import FloodGuard
from realtime_engine.telemetry.parser import parse_message
from schedule_engine import tasks
from tests.town import ZONE, Town, place

STARTED_AGO_S = 300
STOP_TO_STOP_S = 200


class Agency:
    """Trip `out` left A for D, 3 km east, five minutes ago. `back` follows it in block `1`, and `later` is alone."""

    def __init__(self, folder):
        self.folder, self.redis = folder, redis_client.shared()
        self.started_at = int(time.time()) - STARTED_AGO_S
        self.town = Town()
        self.add_trip("out", "ABCD", 0, block_id="1", direction_id=0)
        self.add_trip("back", "DCBA", 900, block_id="1", direction_id=1)
        self.add_trip("later", "ABCD", 1200, direction_id=0)
        self.import_schedule()
        self.secrets = {vehicle_id: issue_vehicle(vehicle_id) for vehicle_id in ("7", "8")}
        mirror.rebuild(self.redis)
        self.dispatcher = self.user("dispatcher", Role.DISPATCHER)

    def add_trip(self, trip_id, stop_ids, after_s, **columns):
        start_s = (self.started_at + int(datetime.now(ZoneInfo(ZONE)).utcoffset().total_seconds())) % DAY_S + after_s
        calls = [f"{stop_id} {format_time(start_s + n * STOP_TO_STOP_S)}" for n, stop_id in enumerate(stop_ids)]
        self.town.trip(trip_id, ", ".join(calls), **columns)

    def import_schedule(self):
        import_gtfs(self.town.zip(self.folder / "gtfs.zip"))

    def user(self, name, role=Role.OPERATOR):
        return APIClient(headers={"Authorization": f"Token {create_user(name, role).token}"})

    def gateway(self, name):
        """Add one, and give its secret."""
        return issue([Gateway(id=name)])[name]

    def create_run(self, vehicle_id="7", trip_id="out", by=None, **fields):
        body = {"vehicle_id": vehicle_id, "trip_id": trip_id, **fields}
        return (by or self.dispatcher).post("/api/create-run/", body, "json")

    def send_event(self, run_id, event, by=None, **fields):
        return (by or self.dispatcher).post(f"/api/runs/{run_id}/update/", {"event": event, **fields}, "json")

    def start_run(self, vehicle_id="7", trip_id="out", by=None, **fields):
        run_id = self.create_run(vehicle_id, trip_id, by, **fields).json()["run_id"]
        self.send_event(run_id, "run_confirmed_by_operator", by)
        return Run.objects.get(id=run_id)

    def send(self, vehicle_id="7", kind="position", **fields):
        reading = parse_message(vehicle_id, kind, json.dumps(fields).encode(), time.time())
        intake.admit(self.redis, [reading], Tally(), FloodGuard(), time.time())

    def send_fix(self, east_m, after_s, vehicle_id="7", **fields):
        self.send(vehicle_id, **place(east_m)._asdict(), timestamp=self.started_at + after_s, **fields)

    def process(self):
        while shards := inbox.waiting_since(self.redis):
            for shard in shards:
                batches.drain(shard)

    def drive(self, vehicle_id="7", from_s=0, to_s=STARTED_AGO_S, **fields):
        """Keep to the timetable of `out`, with a fix every 20 s."""
        for after_s in range(from_s, to_s + 1, 20):
            self.send_fix(after_s * 1000 / STOP_TO_STOP_S, after_s, vehicle_id, **fields)
        self.process()

    @staticmethod
    def build(name):
        getattr(tasks, f"build_{name}")()
        return FeedMessage.FromString(files.path_of(files.realtime(name)).read_bytes())


@pytest.fixture
def agency(transactional_db, redis_server, rabbitmq, tmp_path):
    return Agency(tmp_path)
