import time

import amqp
import psycopg
import pytest
import redis
import requests
from django.core.management import CommandError, call_command
from kombu import Connection

from databus.data_folder import LOOPBACK
from databus.maintenance.server_secrets import SETTINGS
from databus.stack.service import StackError
from realtime_engine import presence, redis_client
from tests.harness import wait_until


def test_they_are_not_rotated_under_a_running_databus(stack):
    with pytest.raises(StackError, match="Stop it first"):
        stack.command("rotate_secrets")


def test_nor_under_one_that_runs_in_containers(redis_server):
    presence.mark(redis_client.shared(), presence.Part.WEB, time.time(), 60)
    with pytest.raises(CommandError, match="Stop it first"):
        call_command("rotate_secrets", "metrics")


@pytest.mark.parametrize(("name", "message"), [("django", "SECRET_KEY takes its place"), ("x", "There is no secret")])
def test_a_secret_that_is_not_ours_is_refused(monkeypatch, name, message):
    monkeypatch.setenv("SECRET_KEY", "chosen")
    with pytest.raises(CommandError, match=message):
        call_command("rotate_secrets", name)


@pytest.mark.slow
def test_after_rotation_databus_works_and_no_old_secret_does(new_stack):
    stack = new_stack(postgres=True)
    folder, old_url = stack.folder, stack.env["DATABASE_URL"]
    stack.env["DATABASE_URL"] = old_url.replace(folder.secret("database"), "{secret}")
    with stack.load().running(), requests.Session() as browser:
        token = browser.get(f"{stack.url}/login/").cookies["csrftoken"]
        browser.post(
            f"{stack.url}/login/", {"username": "tester", "password": stack.password, "csrfmiddlewaretoken": token}
        )
        assert browser.get(f"{stack.url}/api/runs/").ok
        bus = stack.new_vehicle()
    old = {name: folder.secret(name) for name in SETTINGS}
    with psycopg.connect(old_url, autocommit=True) as earlier:
        stack.command("rotate_secrets")
        with pytest.raises(psycopg.OperationalError):
            earlier.execute("SELECT pg_sleep(60)")
    with stack.running():
        wait_until(bus.client.is_connected)
        assert browser.get(f"{stack.url}/api/runs/").status_code == 401
        assert stack.get("/metrics", token="", headers={"Authorization": f"Bearer {old['metrics']}"}).status_code == 401
        assert stack.tracker("databus", old["telemetry-broker"]).refusal == "Not authorized"
        wait_until(lambda: stack.output.read_text().count("Databús is running") == 2)
        flower = f"http://{LOOPBACK}:{stack.flower_port}/"
        assert requests.get(flower, auth=("admin", old["task-monitoring"]), timeout=60).status_code == 401
        with pytest.raises(psycopg.OperationalError, match="password"):
            psycopg.connect(old_url)
        with pytest.raises(redis.AuthenticationError):
            redis.Redis(LOOPBACK, folder.port("state"), password=old["state"], retry=None).ping()
        with pytest.raises(amqp.AccessRefused):
            Connection(LOOPBACK, "databus", old["message-broker"], port=folder.port("message-broker")).connect()
