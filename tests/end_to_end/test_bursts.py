"""Many trackers post at the same moment."""

import json
import time
from contextlib import contextmanager
from http.client import HTTPConnection

import psycopg
import pytest

from databus.data_folder import LOOPBACK
from databus.postgresql import POOL_SIZE
from tests.faults.breaking import killed
from tests.harness import PATIENCE_S, made_stack, wait_until
from tests.town import place

pytestmark = [pytest.mark.slow, pytest.mark.stack]

BUSES = [f"bus-{number}" for number in range(300)]
WAITING = "SELECT count(*) FROM pg_locks WHERE NOT granted"


@contextmanager
def fleet_on(config, scratch, postgres):
    with made_stack(config, scratch, postgres) as stack:
        stack.fleet = stack.load().secrets("add_vehicle", *BUSES, "--auto")
        with stack.running():
            yield stack


@pytest.fixture(scope="module")
def pooled(request, tmp_path_factory):
    with fleet_on(request.config, tmp_path_factory.mktemp("bursts"), postgres=True) as stack:
        yield stack


def post_without_waiting(stack, buses):
    clients = [HTTPConnection(LOOPBACK, stack.port, timeout=PATIENCE_S) for _ in buses]
    fix = json.dumps(place(0)._asdict() | {"timestamp": time.time()})
    for client, bus in zip(clients, buses, strict=True):
        client.request("POST", "/api/telemetry/", fix, {"Authorization": f"Bearer {stack.fleet[bus]}"})
    return clients


def assert_all_taken(clients):
    answers = [(reply.status, json.load(reply).get("accepted")) for reply in (each.getresponse() for each in clients)]
    assert answers == [(200, 1)] * len(clients)


@contextmanager
def held_up(stack):
    """No request gets past looking up its vehicle, so that all of them are in flight at once."""
    with psycopg.connect(stack.env["DATABASE_URL"]) as database:
        database.execute("LOCK TABLE fleet_vehicle")
        yield lambda: wait_until(lambda: database.execute(WAITING).fetchone()[0] >= POOL_SIZE, "a full pool")


def test_three_hundred_posts_at_once_are_all_taken_on_postgresql(pooled):
    with held_up(pooled) as wait_for_a_full_pool:
        clients = post_without_waiting(pooled, BUSES)
        wait_for_a_full_pool()
        wait_until(lambda: pooled.get("/api/health", token="").json()["services"]["database"] == "up", seconds=10)
    assert_all_taken(clients)


def test_three_hundred_posts_at_once_are_all_taken_on_sqlite(request, tmp_path):
    with fleet_on(request.config, tmp_path, postgres=False) as stack:
        assert_all_taken(post_without_waiting(stack, BUSES))


def test_trackers_that_hang_up_leave_the_pool_whole(pooled):
    for _ in range(2):
        with held_up(pooled) as wait_for_a_full_pool:
            clients = post_without_waiting(pooled, BUSES[: 2 * POOL_SIZE])
            wait_for_a_full_pool()
            for client in clients:
                client.close()
    assert_all_taken(post_without_waiting(pooled, BUSES))


def test_posts_get_503_while_postgresql_is_down_and_the_first_one_after_is_taken(pooled):
    assert_all_taken(post_without_waiting(pooled, BUSES))
    with killed(pooled, "database"):
        wait_until(lambda: not pooled.is_healthy(), "health reporting the database")
        assert {each.getresponse().status for each in post_without_waiting(pooled, BUSES[:50])} == {503}
    wait_until(pooled.is_healthy, "the database being back")
    assert_all_taken(post_without_waiting(pooled, BUSES[:1]))
