"""The manual's commands, as written, on one installation that has a bus out."""

import json
import re
import shlex
import time
from types import SimpleNamespace

import pytest
import requests

from databus.stack.local import OPEN_FILES
from tests.containers.project import docker
from tests.harness import wait_until

pytestmark = pytest.mark.containers

SERVERS = ("database", "message-broker", "state", "telemetry-broker")
OUR_OWN = ("orchestrator", "realtime-engine", "schedule-engine", "scheduler", "task-monitoring")
ALL_HEALTHY = dict.fromkeys(SERVERS + OUR_OWN, "healthy")
USER_OF_THE_SERVICE = "grep -ls '^PPid:.1$' /proc/[0-9]*/status | xargs grep -hs ^Uid: | cut -f3"
HISTORY = "SELECT run_id, timestamp FROM runs_position ORDER BY id"


@pytest.fixture(scope="module")
def agency(project):
    with project.in_foreground("docker compose up", until=lambda: project.statuses() == ALL_HEALTHY):
        pass
    project.shell("docker compose up --detach --wait")
    statuses = project.statuses()
    [password] = re.findall(r"Admin password: (\S+)", project.shell("docker compose logs prepare"))
    project.load()
    _, secret = project.shell("docker compose exec orchestrator databus add_vehicle bus-1 --auto").split()
    tracker, trip = project.tracker("bus-1", secret), project.trip_due()
    wait_until(tracker.client.is_connected, "the broker admitting a new vehicle")
    run_id = project.start_run("bus-1", trip)
    assert project.post("/api/alerts/", header="Road works", entities=[{"route_id": "R"}]).ok
    return SimpleNamespace(statuses=statuses, password=password, tracker=tracker, trip=trip, run_id=run_id)


def assert_in_service(project, agency):
    """The first secrets still work, the run goes on, and the feeds show the bus, its times and the alert."""
    since = time.time()

    def published():
        if agency.tracker.client.is_connected():
            agency.tracker.report(0)
        position = project.position_of("bus-1")
        return position and position.timestamp >= since and project.update_of(agency.trip.key.trip_id)

    project.wait_until_healthy()
    wait_until(published, "a new fix in the feeds")
    assert project.get(f"/api/runs/{agency.run_id}/state/").json()["run_lifecycle_state"] == "Tracking"
    assert project.post("/api/login/", token="", username="admin", password=agency.password).ok
    assert [each.alert.header_text.translation[0].text for each in project.feed("alerts").entity] == ["Road works"]
    assert project.validator_errors() == []


def flower(project, password):
    return requests.get(f"http://127.0.0.1:{project.flower_port}/api/tasks", auth=("admin", password), timeout=30)


def test_a_fresh_checkout_comes_up_healthy_with_three_ports_on_loopback(project, agency):
    assert agency.statuses == ALL_HEALTHY
    rows = map(json.loads, project.shell("docker compose ps --format json").splitlines())
    published = {(port["URL"], port["PublishedPort"]) for row in rows for port in row["Publishers"] if port["URL"]}
    assert published == {("127.0.0.1", port) for port in (project.port, project.mqtt_port, project.flower_port)}


def test_a_tracker_on_the_published_port_reaches_the_feeds(project, agency):
    assert_in_service(project, agency)
    assert project.tracker("bus-1", "a guess").refusal == "Not authorized"
    project.trackers.pop().close()
    consuming = [name for name in OUR_OWN if "Consuming transit/" in project.container(name).log()]
    assert consuming == ["realtime-engine"]


def test_nothing_runs_as_root_and_no_log_holds_a_secret(project, agency):
    for name in SERVERS + OUR_OWN:
        # Not the health checks, nor the init process, which are the engine's.
        users = project.shell(f"docker compose exec {name} sh -c {shlex.quote(USER_OF_THE_SERVICE)}").split()
        assert users
        assert "0" not in users
    logs = project.shell("docker compose logs")
    assert [name for name in (*SERVERS, "django", "task-monitoring") if project.secret(name) in logs] == []


def test_the_broker_takes_as_many_open_files_as_the_host_allows(project, agency):
    limits = project.shell("docker compose exec telemetry-broker sh -c 'cat /proc/$(pidof mosquitto)/limits'")
    [(soft, hard)] = re.findall(r"Max open files +(\d+) +(\d+)", limits)
    assert int(soft) == min(int(hard), OPEN_FILES)


def test_flower_shows_the_tasks_of_both_workers_behind_its_password(project, agency):
    password = project.shell("docker compose exec orchestrator cat secrets/task-monitoring")
    assert flower(project, "a guess").status_code == 401
    wanted = {"schedule_engine.tasks.build_trip_updates", "realtime_engine.tasks.fetch_positions"}
    wait_until(lambda: wanted <= {task["name"] for task in flower(project, password).json().values()})


def test_the_admins_button_builds_the_alerts_feed(project, agency):
    with requests.Session() as browser:

        def submit(page, action, **fields):
            browser.get(project.url + page, timeout=60)
            fields["csrfmiddlewaretoken"] = browser.cookies["csrftoken"]
            return browser.post(project.url + action, fields, timeout=60).text

        changelist = "/admin/alerts/alert/"
        page = submit("/admin/login/", "/admin/login/", username="admin", password=agency.password, next=changelist)
        [action] = re.findall(r'action="([^"]+)">.*<button>Build alerts feed', page)
        assert "The alerts feed was built, with 1 alert." in submit(changelist, action)
        assert browser.get(f"{project.url}/static/admin/css/base.css", timeout=60).ok


def test_down_and_up_lose_nothing_not_even_a_fix_that_was_waiting(project, agency):
    assert_in_service(project, agency)
    project.shell("docker compose stop realtime-engine")
    waiting = agency.tracker.report(0, timestamp=round(time.time(), 3))
    history = project.sql(HISTORY)
    project.shell("docker compose down")
    project.shell("docker compose up --build --detach")
    assert_in_service(project, agency)
    assert project.sql(HISTORY)[: len(history) + 1] == [*history, f"{agency.run_id}|{waiting['timestamp']}"]
    assert "Admin password" not in project.shell("docker compose logs prepare")


def test_every_generated_secret_is_rotated_while_it_is_down_and_not_before(project, agency):
    names = (*SERVERS, "django", "metrics", "task-monitoring")
    before = {name: project.secret(name) for name in names}
    rotate = "docker compose run --rm maintenance databus rotate_secrets"
    assert "Databús is running" in project.attempt(rotate).stderr
    project.shell("docker compose down")
    project.shell(rotate)
    project.shell("docker compose up --detach --wait")
    assert_in_service(project, agency)
    assert [name for name in names if project.secret(name) == before[name]] == []
    assert flower(project, before["task-monitoring"]).status_code == 401
    assert flower(project, project.secret("task-monitoring")).ok


def test_a_backup_restores_into_new_volumes(project, agency):
    assert_in_service(project, agency)
    history, schedule = project.sql(HISTORY), project.get("/feed/schedule/feed.zip").content
    project.shell(
        "(umask 077; trap 'rm -f databus.new' EXIT HUP INT TERM\n"
        "docker compose exec -T orchestrator databus backup - > databus.new && mv databus.new databus.zip)"
    )
    restore = "docker compose run --rm -T maintenance databus restore - < databus.zip"
    project.shell("docker compose down --volumes")
    docker("image", "rm", f"{project.name}-configure")  # as on a new host
    project.shell(restore)
    assert "never overwrites" in project.attempt(restore).stderr
    project.shell("docker compose up --detach")
    assert_in_service(project, agency)
    assert project.sql(HISTORY)[: len(history)] == history
    assert project.get("/feed/schedule/feed.zip").content == schedule


def test_the_demo_stays_out_of_a_real_schedule(project, agency):
    refusal = project.attempt("docker compose run --rm --no-deps demo-fleet")
    assert "has a schedule of its own" in refusal.stderr
