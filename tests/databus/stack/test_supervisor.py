import os
import signal
import subprocess
import sys

import psutil
import pytest

from databus.data_folder import DataFolder
from databus.stack import logs, supervisor
from databus.stack.service import Package, ServiceSpec, StackError
from databus.stack.supervisor import Supervisor
from tests.harness import is_running, wait_until

SHELL = Package(("sh",), conda="", apt="sh", brew="")
WITH_A_CHILD = "sleep 300 & echo $! > draft; mv draft child; wait"


@pytest.fixture
def folder(tmp_path):
    return DataFolder(tmp_path)


def script(folder, text, ready_when="child", **options):
    ready = (folder.root / ready_when).exists
    return ServiceSpec("script", ("sh", "-c", text), SHELL, home=folder.root, is_ready=ready, **options)


def pid_in(path):
    return int(path.read_text())


def test_a_killed_service_comes_back_without_its_orphans(folder):
    with Supervisor(folder) as running:
        running.start([script(folder, WITH_A_CHILD)])
        first, orphan = pid_in(folder.pid_file("script")), pid_in(folder.root / "child")
        with running.in_background():
            os.kill(first, signal.SIGKILL)
            wait_until(lambda: pid_in(folder.root / "child") != orphan)
        second, child = pid_in(folder.pid_file("script")), pid_in(folder.root / "child")
        assert (is_running(orphan), is_running(second)) == (False, True)
    wait_until(lambda: not is_running(second) and not is_running(child))
    assert not folder.pid_file("script").exists()


def test_a_service_that_will_not_stop_is_killed(folder, monkeypatch):
    monkeypatch.setattr(supervisor, "STOP_TIMEOUT_S", 0.2)
    with Supervisor(folder) as running:
        running.start([script(folder, f"trap '' TERM; {WITH_A_CHILD}")])
    assert running.processes["script"].exit_code == -signal.SIGKILL


def test_a_service_that_cannot_start_is_quoted(folder):
    failing = script(folder, "echo no such disk; exit 3")
    with pytest.raises(StackError, match=r"(?s)script stopped .* code 3.*no such disk"), Supervisor(folder) as running:
        running.start([failing])


def test_a_service_reloads_when_a_file_that_it_watches_is_replaced(folder):
    watched, draft = folder.root / "passwords", folder.root / "new"
    watched.write_text("old")
    text = "trap 'cp passwords loaded' HUP; touch child; while :; do sleep 0.05; done"
    with Supervisor(folder) as running:
        running.start([script(folder, text, reloads_on=(watched,))])
        with running.in_background():
            draft.write_text("new")
            draft.replace(watched)
            wait_until(lambda: (folder.root / "loaded").exists() and (folder.root / "loaded").read_text() == "new")


def test_services_do_not_outlive_a_killed_supervisor(folder):
    program = f"""
import pathlib, sys
from databus.data_folder import DataFolder
from databus.stack.service import Package, ServiceSpec
from databus.stack.supervisor import Supervisor
folder = DataFolder(pathlib.Path(sys.argv[1]))
with Supervisor(folder) as running:
    running.start([ServiceSpec("script", ("sh", "-c", "trap '' TERM; {WITH_A_CHILD}"), {SHELL!r}, home=folder.root)])
    print(flush=True)
    running.run()
"""
    with subprocess.Popen([sys.executable, "-c", program, folder.root], stdout=subprocess.PIPE) as parent:
        try:
            parent.stdout.readline()
            wait_until((folder.root / "child").exists)
            pids = [child.pid for child in psutil.Process(parent.pid).children(recursive=True)]
        finally:
            parent.kill()
    assert pid_in(folder.root / "child") in pids
    wait_until(lambda: not any(map(is_running, pids)))


def test_a_log_is_bounded_and_keeps_its_newest_lines(folder, monkeypatch):
    monkeypatch.setattr(logs, "MAX_BYTES", 100_000)
    with Supervisor(folder) as running:
        running.start([script(folder, "yes chatter | head -n 200000; echo last; touch child; exec sleep 300")])
    sizes = [path.stat().st_size for path in folder.log("script").parent.iterdir()]
    assert len(sizes) == 2
    assert max(sizes) <= 100_000
    assert logs.tail(folder.log("script"), 1) == "last"
