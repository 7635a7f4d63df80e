"""One service's process, in a process group of its own so that its children end with it."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import Any

from databus.data_folder import DataFolder
from databus.stack import logs, packages
from databus.stack.service import ServiceSpec, StackError
from feed import atomic_file

START_TIMEOUT_S = 120
STOP_TIMEOUT_S = 8
POLL_S = 0.1
LAST_WORDS_LINES = 5  # few, since a log also holds earlier starts
# Waits on a pipe that closes when we die, however we die, and then ends the service.
GUARD = 'read _; kill -s "$1" "$2"; sleep 2; kill -s KILL -- "-$2"'


def launch_options(service: ServiceSpec) -> dict[str, Any]:
    """The arguments to `subprocess` that run a service's command."""
    env = {**os.environ, **service.env}
    if not service.package:
        return {"args": [sys.executable, "-m", *service.command], "env": env}
    packages.require([service.package])
    env["PATH"] = packages.search_path(service.package) or ""
    program = shutil.which(service.command[0], path=env["PATH"])
    options: dict[str, Any] = {"args": [program, *service.command[1:]], "env": env, "cwd": service.home}
    if os.geteuid() == 0 and not service.package.runs_as_root and service.home:
        owner = service.home.stat()
        options |= {"user": owner.st_uid, "group": owner.st_gid, "extra_groups": []}
    return options


class Process:
    """A started service. The descriptors in `holding` stay open until it has ended, even if we end first."""

    def __init__(self, service: ServiceSpec, folder: DataFolder, holding: tuple[int, ...] = ()) -> None:
        self.service = service
        self.log, pid_file = folder.log(service.name), folder.pid_file(service.name)
        for path in (self.log, pid_file):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        service.configure()
        self.started_at = time.monotonic()
        self._loaded = self._watched_versions()
        self._child = subprocess.Popen(
            **launch_options(service),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        self.pid = self._child.pid
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", GUARD, "guard", service.stop_signal.name.removeprefix("SIG"), str(self.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=holding,
            start_new_session=True,
        )
        self._recorder = threading.Thread(target=logs.record, args=(self._child.stdout, self.log), daemon=True)
        self._recorder.start()
        with suppress(OSError):  # a full disk must not keep a service down
            atomic_file.write_private(pid_file, f"{self.pid}\n")

    @property
    def exit_code(self) -> int | None:
        return self._child.poll()

    def is_ready(self) -> bool:
        """Whether the service has finished starting. Raises StackError if it has exited or run out of time."""
        if self.exit_code is not None:
            self._recorder.join(1)
            raise self._failure(f"stopped while starting, with code {self.exit_code}")
        if self.service.is_ready():
            return True
        if time.monotonic() - self.started_at > START_TIMEOUT_S:
            raise self._failure(f"did not start within {START_TIMEOUT_S} s")
        return False

    def reload_if_changed(self) -> None:
        versions = self._watched_versions()
        if versions != self._loaded and self.service.is_ready():  # any sooner, SIGHUP would end it
            self._loaded = versions
            self._child.send_signal(signal.SIGHUP)

    def ask_to_stop(self) -> None:
        self._child.send_signal(self.service.stop_signal)

    def end(self, patience_s: float = 0) -> None:
        """Wait up to `patience_s` for the service to exit, then kill whatever is left of its process group."""
        if self._guard.returncode is not None:
            return
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(patience_s)
        with suppress(ProcessLookupError, PermissionError):  # macOS refuses to signal a group of zombies
            os.killpg(self.pid, signal.SIGKILL)
        self._child.wait()
        self._guard.kill()
        self._guard.communicate()
        self._recorder.join(1)

    def _watched_versions(self) -> list[tuple[int, int]]:
        stats = []
        for path in self.service.reloads_on:
            with suppress(OSError):
                stats.append(path.stat())
        return [(stat.st_ino, stat.st_mtime_ns) for stat in stats]

    def _failure(self, what: str) -> StackError:
        report = f"{self.service.name} {what}. The end of {self.log}:\n\n{logs.tail(self.log)}"
        advice = self.service.advice(logs.tail(self.log, LAST_WORDS_LINES))
        return StackError(f"{report}\n\n{advice}" if advice else report)
