"""Three realtime workers on separate hosts, under QoS 1 traffic. No fix is lost, doubled or reordered."""

import subprocess
from contextlib import contextmanager

import pytest

from tests.containers.project import Container
from tests.harness import wait_until

pytestmark = pytest.mark.containers

CONSUMING = "Consuming transit/"
BLOCKED = "SELECT host(client_addr) FROM pg_stat_activity WHERE wait_event_type = 'Lock'"


@pytest.fixture
def workers(project, service):
    return project.containers("realtime-engine")


def logged(container, *words):
    return [line for line in container.log().splitlines() if all(word in line for word in words)]


def consumer_among(workers):
    """The one that subscribed last. A line of the log begins with its time."""
    return max(workers, key=lambda worker: logged(worker, CONSUMING)[-1:])


@contextmanager
def batches_held_in_their_transactions(project):
    command = ["docker", "exec", "--interactive", project.container("database").id, "psql", "-U", "databus"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as psql:
        print("BEGIN; LOCK TABLE runs_position IN SHARE MODE;", file=psql.stdin, flush=True)
        yield psql.stdin.close


def assert_rejoins(service, worker):
    done = len(logged(worker, "process_position_update", "succeeded"))
    wait_until(lambda: len(logged(worker, "process_position_update", "succeeded")) > done + 3, "it taking work again")
    service.assert_recovers()


def test_the_work_is_shared_and_only_one_consumes_mqtt(workers):
    assert len({worker.address for worker in workers}) == 3
    wait_until(lambda: all(len(logged(worker, "process_position_update", "succeeded")) >= 10 for worker in workers))
    assert sorted(bool(logged(worker, CONSUMING)) for worker in workers) == [False, False, True]


def test_a_broadcast_reaches_every_worker(project, service, workers):
    everyone = [*workers, project.container("schedule-engine")]
    before = {worker: len(logged(worker, "reload_configuration", "succeeded")) for worker in everyone}
    service.town.tables["agency.txt"][0]["agency_name"] = "Renamed"
    project.load(service.town)
    wait_until(lambda: all(len(logged(each, "reload_configuration", "succeeded")) > before[each] for each in everyone))
    assert [service.metric("worker_up", f"celery@{worker.id[:12]}") for worker in everyone] == [1] * 4


@pytest.mark.parametrize("fault", [Container.killed, Container.unplugged])
def test_losing_the_consumer_loses_nothing(service, workers, fault):
    victim = consumer_among(workers)
    with fault(victim):
        wait_until(lambda: consumer_among(workers) is not victim, "a takeover")
        service.assert_recovers()
    assert_rejoins(service, victim)


def test_cutting_off_a_worker_that_holds_a_shard_and_its_rows_loses_nothing(project, service, workers):
    with batches_held_in_their_transactions(project) as let_go:
        address = wait_until(lambda: project.sql(BLOCKED), "a batch waiting to store its fixes")[0]
        [victim] = [worker for worker in workers if worker.address == address]
        with victim.unplugged():
            let_go()  # its insert now succeeds, and is never committed
            service.assert_recovers()
    assert_rejoins(service, victim)
