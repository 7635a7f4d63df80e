import time

import pytest

from tests.harness import wait_until

pytestmark = pytest.mark.containers

# Each has a password or a port that the bundled one would not.
THEIR_SERVERS = """
services:
  their-postgres:
    image: postgres:17
    environment: {POSTGRES_USER: databus, POSTGRES_PASSWORD: "p@ss word"}
    healthcheck: {test: pg_isready --host 127.0.0.1, interval: 1s, retries: 120}
  their-redis:
    image: redis:8
    user: redis
    command: [redis-server, --port, "7000", --requirepass, theirs]
  their-rabbitmq:
    image: rabbitmq:4.2
    user: rabbitmq
    command: [rabbitmq-server]
  their-mosquitto:
    image: eclipse-mosquitto:2.0
    profiles: [theirs]
    user: "10001:10001"
    command:
      - sh
      - -c
      - printf 'listener $MQTT_PORT\\npassword_file /access/passwords\\nacl_file /access/acl\\n' > /tmp/conf && exec mosquitto -c /tmp/conf
    volumes: ["mqtt-access:/access:ro"]
    ports: ["127.0.0.1:$MQTT_PORT:$MQTT_PORT"]
"""  # noqa: E501
# As Notepad saves it, and as people type.
DOT_ENV = """\ufeffDATABASE_URL=postgres://databus:p%40ss%20word@their-postgres/databus\r
REDIS_URL = redis://:theirs@their-redis:7000/2\r
CELERY_BROKER_URL="amqp://guest:guest@their-rabbitmq//"\r
MQTT_HOST=their-mosquitto # in the cupboard\r
KEEP_POSITIONS_DAYS = 365  # a year\r
KEEP_RUNS_DAYS=\r
"""
KEPT_DAYS = "from django.conf import settings as s; print(s.RETENTION_DAYS['positions'], s.RETENTION_DAYS['runs'])"


@pytest.mark.parametrize("line", ["KEEP_POSITIONS_DAYS=-1", "DATABASE_URL= # not yet"])
def test_a_bad_setting_stops_the_start_and_is_named(project, line):
    (project.scratch / ".env").write_text(line)
    assert project.attempt("docker compose up --detach").returncode != 0
    assert line.partition("=")[0] in project.shell("docker compose logs configure")
    assert project.statuses() == {}


def test_servers_named_in_dot_env_take_the_place_of_the_bundled_ones(project):
    (project.scratch / "docker-compose.override.yml").write_text(THEIR_SERVERS)
    (project.scratch / ".env").write_bytes(DOT_ENV.encode())
    project.shell("docker compose up --detach --wait their-postgres their-redis their-rabbitmq")
    project.shell("docker compose up --detach --wait")
    secret = project.load().secrets("add_vehicle", "bus-1")["bus-1"]
    project.shell("docker compose up --detach --wait their-mosquitto")
    project.wait_until_healthy()
    assert not {"database", "state", "message-broker", "telemetry-broker"} & set(project.statuses())

    project.start_run("bus-1", project.trip_due())
    fix = project.tracker("bus-1", secret).report(0, timestamp=round(time.time(), 3))
    wait_until(lambda: project.position_of("bus-1"), "the bus in the feed")
    assert project.sql("SELECT timestamp FROM runs_position", "their-postgres") == [str(fix["timestamp"])]
    assert project.command("shell", "-v0", "-c", KEPT_DAYS).split() == ["365", "400"]
