import re
import signal
import socket

import psutil
import pytest

from databus.data_folder import LOOPBACK, free_port
from databus.stack.service import StackError
from tests.harness import is_running, wait_until

SERVICES = ("orchestrator", "realtime-engine", "schedule-engine", "scheduler", "task-monitoring")
SERVERS = ("message-broker", "state", "telemetry-broker")


def started(stack, up, times=1):
    """Wait for the directions, and give every process of the stack."""
    wait_until(lambda: up.poll() is not None or stack.output.read_text().count("Databús is running") == times)
    assert up.poll() is None
    return [child.pid for child in psutil.Process(up.pid).children(recursive=True)]


def test_each_service_has_a_pid_file_and_a_log(stack):
    for name in SERVICES + SERVERS:
        assert is_running(stack.pid(name))
    for name in ("orchestrator", "realtime-engine", "state"):
        wait_until(stack.folder.log(name).exists)


def test_only_the_realtime_worker_consumes_mqtt(stack):
    assert "Consuming transit/" in stack.folder.log("realtime-engine").read_text()
    wait_until(lambda: "The MQTT consumer is off" in stack.folder.log("schedule-engine").read_text())


def test_the_printed_admin_password_logs_in(stack):
    [password] = re.findall(r"Admin password: (\S+)", stack.output.read_text())
    assert stack.post("/api/login/", token="", username="admin", password=password).json()["token"]


def test_a_second_up_on_the_same_folder_is_refused(stack):
    with pytest.raises(StackError, match="already running"):
        stack.command("up")
    assert stack.is_healthy()


def test_a_taken_port_is_named_before_anything_starts(new_stack):
    stack = new_stack()
    with socket.create_server((LOOPBACK, stack.flower_port)), pytest.raises(StackError) as refusal:
        stack.command("up")
    assert f"Port {stack.flower_port} is taken. Set FLOWER_PORT" in str(refusal.value)
    assert not list(stack.folder.root.glob("run/*.pid"))


@pytest.mark.parametrize("command", ["up", "prepare"])
def test_a_database_that_is_out_of_reach_is_named_with_no_traceback(new_stack, command):
    stack = new_stack(env={"DATABASE_URL": f"postgres://databus:hush@{LOOPBACK}:{free_port()}/databus"})
    with pytest.raises(StackError, match="Check DATABASE_URL") as refusal:
        stack.command(command)
    assert not re.search("Traceback|hush", str(refusal.value))


@pytest.mark.slow
def test_up_leaves_nothing_behind_however_it_ends_and_starts_again_at_once(new_stack):
    stack, earlier = new_stack(), []
    for times, ending in enumerate((signal.SIGKILL, signal.SIGINT, signal.SIGHUP, signal.SIGTERM), 1):
        with stack.running(healthy=False) as up:
            pids = started(stack, up, times)
            assert not any(map(is_running, earlier))
            up.send_signal(ending)
            up.wait(60)
        earlier = pids
        if ending != signal.SIGKILL:
            assert up.returncode == 0
            assert not list(stack.folder.root.glob("run/*.pid"))
            wait_until(lambda: not any(map(is_running, pids)), seconds=10)  # noqa: B023
    assert stack.output.read_text().count("Admin password") == 1
