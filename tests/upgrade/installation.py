"""An agency's Databús, filled by a release through its commands, API, MQTT and admin, and then stopped.

The admin's forms, the table names and the Redis keys here are the release's. They do not follow the working tree.
"""

import os
import re
import signal
import time
from contextlib import contextmanager

import redis

from tests.harness import is_running, wait_until
from tests.upgrade import answers
from tests.upgrade.login_session import LoginSession
from tests.upgrade.releases import code_run_by
from tests.upgrade.rows import read_rows, times_stored
from tests.upgrade.service_day import FIX_EVERY_S, LATER_S, LONG, TRIPS
from tests.upgrade.vendor import DEVICE

USERS = {"admin-1": "admin", "dispatcher-1": "dispatcher", "operator-1": "operator"}
GATEWAY = "gateway-1"
# By trip id, the vehicle that is still on it when the release stops.
UNDER_WAY = {"signed-on": "bus-1", "found": "auto-1", "polled": "polled-1"}
ENDED = {"finished": "bus-2", "interrupted": "bus-3"}
SPARES = [f"spare-{number}" for number in range(1, 7)]
LABEL = "Autobús 1"
CORRECTED_NAME = "Plaza de la Constitución"
# The timetable gives each of these three stretches 120 s.
SLOW_RUNNING_S = [120, 360, 120]
# Each of the two batches that wait at shutdown is long enough to pass a stop.
BATCH_S = LONG.running_s + 5
# Left to itself, the release adds an arrival to the daily totals only after a minute or two.
COUNT_ARRIVALS = "import time; from schedule_engine.scoring import counting; counting.catch_up(time.time() + 120)"


class Installation:
    """Holds what the agency was given and told, for the tests to try on the working tree."""

    def __init__(self, stack, day, source_form):
        self.stack, self.day = stack, day
        self.runs = {}  # ids by trip id
        self.backup = stack.scratch / "backup.zip"
        self._import_schedules()
        self._add_accounts()
        with stack.running() as up:
            assert code_run_by(stack) == {stack.program[0].resolve().parents[2]}
            self.server_secrets = {path.name: path.read_text() for path in stack.folder.root.glob("secrets/[!.]*")}
            self.session = LoginSession(stack, "admin-1", self.passwords["admin-1"])
            self._edit_in_the_admin(source_form)
            self._start_runs()
            self._end_runs()
            self._write_alerts()
            self._change_service()
            self._teach_running_times()
            wait_until(self._has_published_everything, "the release's feeds", clue=lambda: answers.changed_trips(stack))
            self.positions = {vehicle_id: stack.position_of(vehicle_id) for vehicle_id in UNDER_WAY.values()}
            self.answers = answers.ask(stack, self.session, self.runs.values())
            with self._realtime_worker_stopped(up):
                self._leave_fixes_waiting()
                stack.command("shell", "-c", COUNT_ARRIVALS)
                self.rows = read_rows(stack)
                stack.command("backup", self.backup)
        self.stopped_at = time.time()
        self._check_what_was_left()

    def _import_schedules(self):
        town, scratch = self.day.town(), self.stack.scratch
        self.stack.command("import_gtfs", town.zip(scratch / "present.zip"))
        town.trip("next-season", "mixed-1 09:00, mixed-4 09:06", "mixed")
        self.stack.command("import_gtfs", town.zip(scratch / "next-season.zip"), "--activate-on", self.day.date(30))

    def _add_accounts(self):
        stack = self.stack
        self.secrets = stack.secrets("add_vehicle", "bus-1", "polled-1", "stolen-1", *ENDED.values(), *SPARES)
        self.secrets |= stack.secrets("add_vehicle", "auto-1", "--auto") | stack.secrets("add_gateway", GATEWAY)
        self.revoked_secret = self.secrets.pop("stolen-1")
        self.tokens, self.passwords = {}, {}
        for name, role in USERS.items():
            _, self.tokens[name], self.passwords[name] = stack.command("add_user", name, "--role", role).split()[-3:]
        stack.token = self.tokens["dispatcher-1"]

    def _edit_in_the_admin(self, source_form):
        self._submit("fleet/vehicle/bus-1/change/", label=LABEL, capacity=40)
        self._submit("fleet/vehicle/", action="revoke_secrets", _selected_action="stolen-1")
        found = self.session.page(self.stack, "/admin/schedule/stop/?q=finished-2")
        self._submit(re.search(r"schedule/stop/\d+/change/", found)[0], stop_name=CORRECTED_NAME)
        self._submit("schedule/correction/publish/")
        self._submit("sources/source/add/", **source_form)
        self._submit("sources/device/add/", source=1, device_id=DEVICE, vehicle="polled-1")

    def _start_runs(self):
        """One is an operator's, Databús finds one from bare positions, and one's positions are polled."""
        self.runs["signed-on"] = self._sign_on("bus-1", "signed-on", self.tokens["operator-1"])
        self.runs["polled"] = self._sign_on("polled-1", "polled")
        # Polling alone would take several rounds to show the bus moving.
        self._push("polled-1", self.day.journey("polled").fixes())
        self._trackers = {
            trip_id: self.stack.tracker(UNDER_WAY[trip_id], self.secrets[UNDER_WAY[trip_id]])
            for trip_id in ("signed-on", "found")
        }
        self.stored_until = 0
        self._drive_on()
        self._trackers["signed-on"].publish("occupancy", {"occupancy_count": 30})
        (found,) = wait_until(lambda: answers.listed(self.stack, "/api/runs/?vehicle_id=auto-1"), "finding the trip")
        self.runs["found"] = found["run_id"]

    def _drive_on(self):
        """The buses report a little behind the clock, which leaves fixes for the batches that are to wait."""
        until = time.time() - 1.5 * BATCH_S
        for trip_id, tracker in self._trackers.items():
            for fix in self.day.journey(trip_id).fixes(self.stored_until, until):
                tracker.publish("position", fix)
        self.stored_until = until

    def _end_runs(self):
        for trip_id, vehicle_id in ENDED.items():
            self.runs[trip_id] = self._sign_on(vehicle_id, trip_id)
            self._push(vehicle_id, self.day.journey(trip_id).fixes(until=self.day.now))
        self._await_event(self.runs["finished"], "run_completed")
        self._await_event(self.runs["interrupted"], "run_started")
        self._post(f"runs/{self.runs['interrupted']}/update", event="run_interrupted", details={"cause": "Avería"})

    def _write_alerts(self):
        period = {"start": self.day.moment(-600).isoformat(), "end": self.day.moment(3 * LATER_S).isoformat()}
        for state in ("published", "draft", "archived"):
            self._post(
                "alerts",
                state=state,
                language="en",
                header=f"Roadworks ({state})",
                description="Board opposite the café.",
                url="https://example.org/roadworks",
                translations=[{"language": "es", "header": "Obras", "description": "Suba frente al café."}],
                cause="CONSTRUCTION",
                effect="STOP_MOVED",
                severity="WARNING",
                periods=[period],
                entities=[{"route_id": "mixed", "stop_id": "mixed-2"}, {"trip_id": "turned"}],
            )

    def _change_service(self):
        today = {"start_date": self.day.date()}
        self._post("cancellations", **today, trip_id="cancelled", cause="STRIKE", description="No driver.")
        self._post("cancellations", **today, trip_id="headway", start_time=self.day.clock(TRIPS["headway"][1] + 600))
        self._post("cancellations", **today, block_id="block-1")
        self._post("cancellations", **today, route_id="cancelled", publish_alert=False)
        self._post("cancellations", start_date=self.day.date(2), everything=True)
        self._post("stop-closures", stop_id="closed-2", end=self.day.moment(3 * LATER_S).isoformat())
        self._post("short-turns", **today, trip_id="turned", stop_id="mixed-3")
        self._post("short-turns", **today, trip_id="signed-on", stop_id="signed-on-98")
        mistake = self._post("cancellations", **today, trip_id="reinstated")
        self.stack.request("DELETE", f"/api/cancellations/{mistake['id']}/").raise_for_status()

    def _teach_running_times(self):
        """The runs are then deleted, as retention would, so that nothing could be learnt from them again."""
        run_ids = []
        for number, vehicle_id in enumerate(SPARES):
            run_ids.append(self._sign_on(vehicle_id, f"slow-{number}"))
            self._push(vehicle_id, self.day.journey(f"slow-{number}", SLOW_RUNNING_S).fixes())
        for run_id in run_ids:
            self._await_event(run_id, "run_completed")

        def revision():
            return sum(row["revision"] for row in read_rows(self.stack)["learning_checkpoint"])

        earlier = revision()
        self._submit("operations/status/", run="store-knowledge-every-300s")
        wait_until(lambda: revision() > earlier, "storing what was learnt")
        self._submit("runs/run/", action="delete_selected", post="yes", _selected_action=run_ids)
        self._submit("operations/status/", run="score-predictions-every-60s")

    def _has_published_everything(self):
        self._drive_on()
        stack, changed = self.stack, answers.changed_trips(self.stack)
        today = {trip_id: change for (trip_id, date, _), change in changed.items() if date == self.day.date()}
        published = {str(each["id"]) for each in answers.listed(stack, "/api/alerts/?state=published")}
        return (
            today
            == {
                **dict.fromkeys(
                    ("cancelled", "headway", "block-first", "block-second", "on-cancelled-route"), "canceled"
                ),
                "past-closed-stop": ["closed-2"],
                "turned": ["mixed-4"],
                "signed-on": ["signed-on-99", "signed-on-100"],
                "interrupted": ["interrupted-3", "interrupted-4"],
            }
            and len(changed) > len(TRIPS)  # with the day on which everything is cancelled
            and answers.alerts(stack).keys() == published
            and all(map(stack.position_of, UNDER_WAY.values()))
            and all("run_started" in stack.events_of(self.runs[trip_id]) for trip_id in UNDER_WAY)
        )

    @contextmanager
    def _realtime_worker_stopped(self, up):
        """Draw out the part of a shutdown in which the worker has gone, and the servers still take fixes."""
        latest = self._fixes(self.stored_until - FIX_EVERY_S, self.stored_until)
        wait_until(lambda: all(times_stored(latest, read_rows(self.stack))), "storing the fixes sent so far")
        up.send_signal(signal.SIGSTOP)  # or it would start the worker again
        try:
            os.kill(worker := self.stack.pid("realtime-engine"), signal.SIGTERM)
            wait_until(lambda: not is_running(worker), "the realtime worker stopping")
            yield
        finally:
            up.terminate()
            up.send_signal(signal.SIGCONT)

    def _leave_fixes_waiting(self):
        """Those sent by HTTP wait in Redis, and the later ones, sent by MQTT, in Mosquitto."""
        halfway = self.stored_until + BATCH_S
        self.sent_until = halfway + BATCH_S
        time.sleep(max(self.sent_until - time.time(), 0))
        for trip_id, tracker in self._trackers.items():
            self._push(tracker.id, self.day.journey(trip_id).fixes(self.stored_until, halfway))
            for fix in self.day.journey(trip_id).fixes(halfway, self.sent_until):
                tracker.publish("position", fix)
        self.in_redis, self.in_mosquitto = (
            self._fixes(self.stored_until, halfway),
            self._fixes(halfway, self.sent_until),
        )
        with redis.Redis("127.0.0.1", self.stack.folder.port("state"), password=self.server_secrets["state"]) as state:
            assert sum(state.llen(f"inbox:{shard}") for shard in range(4)) >= len(self.in_redis)

    def _check_what_was_left(self):
        saved = (self.stack.folder.root / "servers/telemetry-broker/mosquitto.db").read_bytes()
        assert all(str(fix["longitude"]).encode() in saved for fix in self.in_mosquitto)
        assert not any(times_stored(self.in_redis + self.in_mosquitto, read_rows(self.stack)))
        assert {each["trip_id"] for each in self.answers.arrivals} >= self.runs.keys()
        assert self.rows["scoring_punctuality"]
        assert not any(each["route_id"] == "slow" for each in self.answers.arrivals)

    def _fixes(self, after, until):
        return [fix for trip_id in self._trackers for fix in self.day.journey(trip_id).fixes(after, until)]

    def _sign_on(self, vehicle_id, trip_id, token=None):
        run_id = self._post("create-run", token, vehicle_id=vehicle_id, trip_id=trip_id)["run_id"]
        self._post(f"runs/{run_id}/update", token, event="run_confirmed_by_operator")
        return run_id

    def _await_event(self, run_id, event):
        wait_until(lambda: event in self.stack.events_of(run_id), f"{event} of run {run_id}")

    def _push(self, vehicle_id, fixes):
        reply = self.stack.request("POST", "/api/telemetry/", self.secrets[vehicle_id], json=fixes)
        assert reply.json().get("accepted") == len(fixes), reply.text

    def _post(self, path, token=None, **body):
        reply = self.stack.post(f"/api/{path}/", token, **body)
        assert reply.ok, f"{path}: {reply.text}"
        return reply.json()

    def _submit(self, path, **fields):
        self.session.submit(self.stack, f"/admin/{path}", **fields)
