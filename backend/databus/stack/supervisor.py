"""Keeps a set of services running, and stops them in order."""

import logging
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Self

from databus.data_folder import DataFolder
from databus.stack.process import POLL_S, STOP_TIMEOUT_S, Process
from databus.stack.service import ServiceSpec, StackError

SHORTEST_PAUSE_S = 1.0
LONGEST_PAUSE_S = 8.0
STEADY_AFTER_S = 20

logger = logging.getLogger(__name__)


class Supervisor:
    """Starts and restarts services, and stops them all when its `with` block ends."""

    def __init__(self, folder: DataFolder, holding: tuple[int, ...] = ()) -> None:
        self.folder = folder
        self.processes: dict[str, Process] = {}
        self.stopping = False
        self._holding = holding
        self._pause_s: dict[str, float] = {}
        self._restart_at: dict[str, float] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        processes = self.processes.values()
        # Workers first, so that they can finish their tasks while the servers still answer.
        self._stop([process for process in processes if not process.service.package])
        self._stop([process for process in processes if process.service.package])

    def start(self, services: Iterable[ServiceSpec]) -> None:
        """Start the services together, and return once all are ready or `stopping` is set."""
        starting = [] if self.stopping else [self._launch(service) for service in services]
        while starting and not self.stopping:
            time.sleep(POLL_S)
            starting = [process for process in starting if not process.is_ready()]
            for process in self.processes.values():
                process.reload_if_changed()

    def run(self) -> None:
        """Restart whatever dies, until `stopping` is set."""
        while not self.stopping:
            for name, process in self.processes.items():
                if process.exit_code is None:
                    process.reload_if_changed()
                elif name not in self._restart_at:
                    self._plan_restart(process)
                elif time.monotonic() >= self._restart_at[name]:
                    self._restart(process)
            time.sleep(POLL_S)

    @contextmanager
    def in_background(self) -> Iterator[None]:
        thread = threading.Thread(target=self.run, daemon=True)
        thread.start()
        try:
            yield
        finally:
            self.stopping = True
            thread.join()

    def _launch(self, service: ServiceSpec) -> Process:
        process = self.processes[service.name] = Process(service, self.folder, self._holding)
        return process

    def _plan_restart(self, dead: Process) -> None:
        dead.end()
        name, now = dead.service.name, time.monotonic()
        last_pause_s = self._pause_s.get(name, 0) if now - dead.started_at < STEADY_AFTER_S else 0
        pause_s = self._pause_s[name] = min(max(2 * last_pause_s, SHORTEST_PAUSE_S), LONGEST_PAUSE_S)
        self._restart_at[name] = now + pause_s
        logger.warning("%s exited with code %s and restarts in %d s. See %s", name, dead.exit_code, pause_s, dead.log)

    def _restart(self, dead: Process) -> None:
        name = dead.service.name
        try:
            self._launch(dead.service)
        except (OSError, StackError) as error:
            logger.error("%s could not be started: %s", name, error)
            self._restart_at[name] = time.monotonic() + LONGEST_PAUSE_S
        else:
            del self._restart_at[name]

    def _stop(self, processes: list[Process]) -> None:
        deadline = time.monotonic() + STOP_TIMEOUT_S
        for process in processes:
            process.ask_to_stop()
        for process in processes:
            process.end(max(0, deadline - time.monotonic()))
            self.folder.pid_file(process.service.name).unlink(missing_ok=True)
