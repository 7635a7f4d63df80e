import json
from contextlib import contextmanager

import pytest
from paho.mqtt.enums import MQTTProtocolVersion
from redis import RedisError

from databus.celery import app
from realtime_engine import presence
from realtime_engine.fleet import credentials, outcomes
from realtime_engine.fleet.models import Vehicle
from realtime_engine.telemetry import inbox
from realtime_engine.telemetry.consumer import Consumer
from tests.harness import Tracker, wait_until
from tests.town import place


@contextmanager
def consuming(agency):
    consumer = Consumer(app)
    consumer.start()
    try:
        wait_until(lambda: presence.since(agency.redis, presence.Part.CONSUMER))
        yield consumer
    finally:
        consumer.stop()


@pytest.fixture
def connect(agency, mosquitto, settings):
    clients = []

    def connect(name, secret, protocol=MQTTProtocolVersion.MQTTv311):
        mosquitto.reload()
        tracker = Tracker(settings.MQTT_PORT, name, secret, protocol)
        clients.append(tracker.client)
        return None if tracker.refusal else tracker.client

    yield connect
    for client in clients:
        client.disconnect()


def publish(client, vehicle_id="7", payload=None, **options):
    payload = json.dumps(place(500)._asdict()) if payload is None else payload
    client.publish(f"transit/vehicle/{vehicle_id}/position", payload, qos=1, **options).wait_for_publish(30)


def waiting(agency):
    return [each.vehicle_id for shard in range(inbox.SHARDS) for each in inbox.peek(agency.redis, shard, 100)]


@pytest.mark.parametrize("protocol", [MQTTProtocolVersion.MQTTv311, MQTTProtocolVersion.MQTTv5])
def test_bad_messages_are_counted_and_shown_and_stop_nothing(agency, connect, admin_client, protocol):
    agency.start_run()
    tracker = connect("7", agency.secrets["7"], protocol)
    with consuming(agency):
        for payload in (b"\xff", b"x" * 20_000, '{"latitude": "<b>", "longitude": 1}', None):
            publish(tracker, payload=payload)
        wait_until(lambda: waiting(agency) == ["7"])
    assert outcomes.totals(agency.redis) == {"not_json": 1, "too_large": 1, "not_a_number": 1}
    assert "The latitude is &#x27;&lt;b&gt;&#x27;" in admin_client.get("/admin/fleet/vehicle/7/change/").text


def test_a_vehicle_speaks_for_itself_alone_and_a_gateway_for_any(agency, connect):
    agency.start_run("7"), agency.start_run("8", "later")
    tracker, gateway = connect("7", agency.secrets["7"]), connect("fleet hub", agency.gateway("fleet hub"))
    with consuming(agency):
        publish(tracker, "8")
        publish(gateway, "7")
        wait_until(lambda: "7" in waiting(agency))
    assert waiting(agency) == ["7"]


def test_the_broker_needs_a_secret_and_cuts_off_one_that_is_revoked(agency, connect, mosquitto):
    assert connect(None, None) is None
    assert connect("7", agency.secrets["8"]) is None
    tracker = connect("7", agency.secrets["7"])
    credentials.revoke(Vehicle.objects.filter(id="7"))
    mosquitto.reload()
    wait_until(lambda: not tracker.is_connected())


def test_fixes_sent_while_the_consumer_is_away_arrive_once_it_is_back(agency, connect):
    agency.start_run()
    tracker = connect("7", agency.secrets["7"])
    with consuming(agency):
        publish(tracker, retain=True)
        wait_until(lambda: len(waiting(agency)) == 1)
    publish(tracker)
    with consuming(agency):
        publish(tracker, payload=b"the last")
        wait_until(lambda: outcomes.totals(agency.redis).get("not_json"))
    assert len(waiting(agency)) == 2


def test_the_consumer_outlasts_the_broker_and_redis(agency, connect, mosquitto, redis_server):
    agency.start_run()
    mosquitto.reload()
    with consuming(agency):
        mosquitto.restart()
        redis_server.stop()
        publish(connect("7", agency.secrets["7"]))
        redis_server.start()
        wait_until(lambda: waiting(agency) == ["7"])


def test_while_the_inbox_is_full_the_broker_keeps_a_backlog_whole(agency, connect, monkeypatch, caplog):
    agency.start_run()
    tracker = connect("7", agency.secrets["7"])
    with consuming(agency):
        pass
    for after_s in range(-300, 300):
        publish(tracker, payload=json.dumps(place(500)._asdict() | {"timestamp": agency.started_at + after_s}))
    failures, append = [RedisError("It went away")], inbox.append

    def append_at_the_second_try(pipeline, readings, now):
        if readings and failures:
            monkeypatch.setattr(inbox, "MOST_WAITING", 0)
            raise failures.pop()
        append(pipeline, readings, now)

    monkeypatch.setattr(inbox, "append", append_at_the_second_try)
    consumer = Consumer(app)
    consumer.start()
    try:
        wait_until(lambda: "readings are waiting" in caplog.text)
        assert inbox.length(agency.redis) == 0
        monkeypatch.setattr(inbox, "MOST_WAITING", 1000)
        wait_until(lambda: inbox.length(agency.redis) == 600)
    finally:
        consumer.stop()
