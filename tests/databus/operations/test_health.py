import time
from threading import Event

from databus import queues
from databus.celery import app
from databus.operations import health
from feed.publishing import files
from realtime_engine import presence
from realtime_engine.presence import Part
from tests.harness import wait_until


def down(client):
    response = client.get("/api/health")
    services = response.json()["services"]
    assert set(services.values()) <= {"up", "down"}
    assert response.json() == {"healthy": response.status_code == 200, "services": services}
    return {name for name, status in services.items() if status == "down"}


def test_each_service_is_down_until_it_is_at_work(agency, client):
    assert down(client) == {"workers", "mqtt", "scheduler", "feeds"}
    for name in ("vehicle_positions", "trip_updates", "alerts"):
        agency.build(name)
    for part in Part:
        presence.mark(agency.redis, part, time.time(), 600)
    with app.connection_for_read() as connection:
        for name in queues.WORK:
            assert down(client) == {"workers"}
            connection.Consumer([app.amqp.queues[name]], on_message=print).consume()
        assert down(client) == set()
    wait_until(lambda: down(client) == {"workers"})


def test_redis_being_down_is_reported_and_not_raised(agency, client, redis_server):
    redis_server.stop()
    assert {"state", "mqtt"} <= down(client)
    assert "database" not in down(client)


def test_a_probe_that_hangs_counts_as_down_and_is_not_asked_twice(monkeypatch, client):
    released, calls = Event(), []
    monkeypatch.setattr(health, "DEADLINE_S", 0.05)
    monkeypatch.setattr(health, "PROBES", {"slow": lambda: calls.append(1) or (released.wait(60) and None)})
    assert down(client) == down(client) == {"slow"}
    released.set()
    wait_until(lambda: calls == [1])


def test_a_feed_that_stopped_is_stale(agency, time_machine):
    agency.build("alerts")
    time_machine.move_to(files.modified_at(files.realtime("alerts", "json")) + health.STALE_S + 1)
    assert "alerts is" in health.causes()["feeds"]
