"""What users stored with a release opens, whole, in the working tree: in place, and from a backup."""

import time
from contextlib import suppress
from datetime import datetime

import pytest
import requests

from tests.checkout import ROOT
from tests.harness import PATIENCE_S
from tests.upgrade import answers
from tests.upgrade.answers import CHANGE_LISTS, differences
from tests.upgrade.installation import CORRECTED_NAME, ENDED, GATEWAY, LABEL, SLOW_RUNNING_S, SPARES, UNDER_WAY, USERS
from tests.upgrade.login_session import LoginSession
from tests.upgrade.releases import code_run_by
from tests.upgrade.rows import lost_rows, read_rows, times_stored
from tests.upgrade.service_day import FIX_EVERY_S, ROUTES

pytestmark = [pytest.mark.slow, pytest.mark.stack]

# By page of the admin, what it must show.
PAGES = {
    "/admin/auth/user/": list(USERS),
    "/admin/fleet/vehicle/": [LABEL, "stolen-1", *UNDER_WAY.values(), *SPARES],
    "/admin/fleet/gateway/": [GATEWAY],
    "/admin/sources/source/": ["Vendor's tracking"],
    "/admin/schedule/version/": ["present.zip", "next-season.zip"],
    "/admin/schedule/correction/": [CORRECTED_NAME],
    "/admin/alerts/alert/": ["Roadworks (published)", "Roadworks (draft)"],
    "/admin/changes/cancellation/": ["reinstated", "dispatcher-1"],
    "/admin/runs/run/": ["finished", "operator-1"],
}


class NothingIsLost:
    """`old` is what the release left, and `new` the working tree running on it."""

    def test_the_services_run_the_working_tree(self, new):
        assert code_run_by(new.stack) == {ROOT}

    def test_every_row_is_still_in_the_database(self, old, new):
        assert lost_rows(old.rows, new.rows) == {}

    def test_the_api_lists_the_same_schedule_alerts_and_changes(self, old, new):
        assert differences(old.answers.lists, new.answers.lists) == []

    def test_the_active_and_staged_zips_are_the_same_with_their_correction(self, old, new):
        assert differences(old.answers.zips, new.answers.zips) == []
        for tables in new.answers.zips.values():
            assert CORRECTED_NAME in [stop["stop_name"] for stop in tables["stops.txt"]]

    @pytest.mark.parametrize("trip_id", ENDED)
    def test_an_ended_run_keeps_its_history_and_arrivals(self, old, new, trip_id):
        run_id = old.runs[trip_id]
        assert differences(old.answers.histories[run_id], new.answers.histories[run_id]) == []
        assert differences(of_trip(old.answers.arrivals, trip_id), of_trip(new.answers.arrivals, trip_id)) == []

    def test_the_admin_shows_it_all_to_someone_who_was_already_logged_in(self, old, new):
        pages = {path: old.session.page(new.stack, path) for path in PAGES}
        assert [(path, text) for path, texts in PAGES.items() for text in texts if text not in pages[path]] == []

    @pytest.mark.parametrize("name", USERS)
    def test_a_user_keeps_their_password_token_and_role(self, old, new, name):
        stack, token, role = new.stack, old.tokens[name], USERS[name]
        assert stack.post("/api/login/", "", username=name, password=old.passwords[name]).json()["token"] == token
        assert stack.get(f"/api/runs/{old.runs['signed-on']}/state/", token=token).status_code == 200
        assert stack.get("/api/cancellations/", token=token).status_code == (403 if role == "operator" else 200)
        session = LoginSession(stack, name, old.passwords[name])
        assert (session.get(stack, "/admin/auth/user/").status_code == 200) == (role == "admin")

    def test_trackers_and_the_gateway_keep_their_secrets_and_a_revoked_one_stays_revoked(self, old, new):
        def is_let_in(name, secret):
            tracker = new.stack.tracker(name, secret)
            tracker.close()
            return tracker.refusal is None, new.stack.request("POST", "/api/telemetry/", secret, json=[]).ok

        assert {name: is_let_in(name, secret) for name, secret in old.secrets.items()} == dict.fromkeys(
            old.secrets, (True, True)
        )
        assert is_let_in("stolen-1", old.revoked_secret) == (False, False)

    def test_flower_and_the_metrics_take_their_old_secrets_and_no_other(self, old, new):
        def opens_flower(secret):
            """None while it is still starting, since health does not wait for it."""
            with suppress(requests.ConnectionError):
                address = f"http://127.0.0.1:{new.stack.flower_port}/"
                return requests.get(address, auth=("admin", secret), timeout=PATIENCE_S).ok

        def opens_metrics(secret):
            return new.stack.get("/metrics", token="", headers={"Authorization": f"Bearer {secret}"}).ok

        flower, metrics = old.server_secrets["task-monitoring"], old.server_secrets["metrics"]
        new.wait_until(lambda: opens_flower(flower) is not None, "Flower starting")
        assert (opens_flower(flower), opens_flower(metrics)) == (True, False)
        assert (opens_metrics(metrics), opens_metrics(flower)) == (True, False)

    def test_the_feeds_have_the_same_alerts_and_changes(self, old, new):
        assert new.answers.changed_trips == old.answers.changed_trips
        assert new.answers.alerts.keys() == old.answers.alerts.keys()
        assert differences(old.answers.alerts, new.answers.alerts) == []

    def test_a_new_run_is_predicted_with_the_learnt_times(self, old, new):
        trip_id, vehicle_id = old.day.last_slow_trip(by=time.time() - 30), SPARES[0]
        reply = new.stack.post("/api/create-run/", vehicle_id=vehicle_id, trip_id=trip_id)
        assert reply.json()["run_id"] > max(old.runs.values())
        new.stack.send_event(reply.json()["run_id"], "run_confirmed_by_operator")
        fixes = old.day.journey(trip_id, [180, 360, 120]).fixes()  # at this pace, it is short of the second stop
        new.stack.request("POST", "/api/telemetry/", old.secrets[vehicle_id], json=fixes).raise_for_status()

        def predicted():
            updates = (each.trip_update for each in new.stack.feed("trip_updates").entity)
            return [call for each in updates if each.vehicle.id == vehicle_id for call in each.stop_time_update]

        calls = {call.stop_id: call for call in new.wait_until(predicted, "a prediction")}
        running_s = calls["slow-3"].arrival.time - calls["slow-2"].arrival.time
        assert abs(running_s - SLOW_RUNNING_S[1]) < abs(running_s - ROUTES["slow"].running_s)

    @pytest.mark.parametrize("trip_id", UNDER_WAY)
    def test_an_open_run_carries_on_in_both_feeds_under_its_id(self, old, new, trip_id):
        stack, vehicle_id, run_id = new.stack, UNDER_WAY[trip_id], old.runs[trip_id]
        before = old.positions[vehicle_id]

        def published():
            updates = (each.trip_update for each in stack.feed("trip_updates").entity)
            both = (
                stack.position_of(vehicle_id),
                next((each for each in updates if each.vehicle.id == vehicle_id), None),
            )
            is_new = all(each and each.timestamp > old.stopped_at for each in both)
            return is_new and both[0].current_stop_sequence > before.current_stop_sequence and both

        position, update = new.wait_until(published, "a new fix, farther along, in both feeds")
        for each in (position, update):
            assert (each.trip.trip_id, each.trip.start_date) == (trip_id, old.day.date())
            assert each.vehicle.label == before.vehicle.label
        assert any(call.arrival.time > position.timestamp for call in update.stop_time_update)
        assert [each["run_id"] for each in answers.listed(stack, f"/api/runs/?vehicle_id={vehicle_id}")] == [run_id]
        earlier = old.answers.histories[run_id]["transitions"]
        assert differences(earlier, answers.history(stack, run_id)["transitions"][: len(earlier)]) == []

    @pytest.mark.parametrize("trip_id", ["signed-on", "found"])
    def test_an_open_run_adds_each_new_arrival_once_after_the_old(self, old, new, trip_id):
        def moment(arrival):
            return datetime.fromisoformat(arrival["arrival"]).timestamp()

        def stored():
            rows = of_trip(answers.arrivals(new.stack, old.session), trip_id)
            return rows and moment(rows[-1]) > old.stopped_at and rows

        after, before = new.wait_until(stored, "a new arrival"), of_trip(old.answers.arrivals, trip_id)
        # The bus may not yet have left its last stop when the release was asked.
        assert differences(before[:-1], after[: len(before) - 1]) == []
        assert {each["run_id"] for each in after} == {str(old.runs[trip_id])}
        sequences = [int(each["stop_sequence"]) for each in after]
        assert sequences == list(range(sequences[0], sequences[0] + len(after)))
        true_moments = [old.day.journey(trip_id).at_stops[sequence - 1] for sequence in sequences]
        assert list(map(moment, after)) == pytest.approx(true_moments, abs=FIX_EVERY_S)

    def test_each_change_can_be_undone_and_takes_its_alert_with_it(self, old, new):
        changes = [(path, change) for path in CHANGE_LISTS for change in old.answers.lists[path]]
        for path, change in changes:
            assert new.stack.request("DELETE", f"{path}{change['id']}/").status_code == 204
        left = old.answers.alerts.keys() - {str(change["alert_id"]) for _, change in changes}
        new.wait_until(lambda: not answers.changed_trips(new.stack), "the changes leaving TripUpdates")
        new.wait_until(lambda: answers.alerts(new.stack).keys() == left, "their alerts leaving the feed")


class TestTheSameDataFolder(NothingIsLost):
    @pytest.fixture
    def new(self, upgraded):
        return upgraded

    @pytest.mark.parametrize("where", ["in_redis", "in_mosquitto"])
    def test_the_fixes_that_were_waiting_are_stored_once(self, old, new, where):
        fixes = getattr(old, where)
        new.wait_until(lambda: all(times_stored(fixes, read_rows(new.stack))), "storing the waiting fixes")
        assert set(times_stored(fixes, read_rows(new.stack))) == {1}

    def test_a_bus_keeps_the_occupancy_that_it_reported(self, old, new):
        def published():
            position = new.stack.position_of("bus-1")
            return position and position.timestamp > old.stopped_at and position

        position = new.wait_until(published, "a new fix in the feed")
        assert position.occupancy_status == position.STANDING_ROOM_ONLY


class TestARestoredBackup(NothingIsLost):
    @pytest.fixture
    def new(self, restored):
        return restored


def of_trip(arrivals, trip_id):
    return [each for each in arrivals if each["trip_id"] == trip_id]
