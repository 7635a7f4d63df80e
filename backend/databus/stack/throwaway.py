"""A whole Databús in a scratch folder and on free loopback ports, driven from outside."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import requests

from databus.data_folder import LOOPBACK, DataFolder, free_port
from databus.environment.reader import SERVERS
from databus.stack import logs
from databus.stack.process import START_TIMEOUT_S, STOP_TIMEOUT_S
from databus.stack.service import StackError

DATABUS = (sys.executable, "-m", "databus")
# Blank rather than absent, so that `.env` cannot fill them in.
NOTHING_REAL = dict.fromkeys((*SERVERS, "EMAIL_URL", "DATABUS_DOMAIN", "FLOWER_DOMAIN"), "")
NOTHING_REAL |= dict.fromkeys(("MQTT_TLS_CERT", "MQTT_TLS_KEY", "METRICS_TOKEN", "SECRET_KEY"), "")


class ThrowawayStack:
    def __init__(
        self, scratch: Path, env: Mapping[str, str] | None = None, program: Sequence[str | Path] = DATABUS
    ) -> None:
        self.scratch, self.program = scratch, program
        self.folder = DataFolder(scratch / "data")
        self.output = scratch / "up.log"
        self.port, self.mqtt_port, self.flower_port = free_port(), free_port(), free_port()
        self.url = f"http://{LOOPBACK}:{self.port}"
        self.env = {
            **os.environ,
            **NOTHING_REAL,
            "DJANGO_SETTINGS_MODULE": "databus.settings",
            "DATABUS_DATA_DIR": str(self.folder.root),
            "DATABUS_BIND": LOOPBACK,
            "DATABUS_PORT": str(self.port),
            "MQTT_PORT": str(self.mqtt_port),
            "FLOWER_PORT": str(self.flower_port),
            **(env or {}),
        }

    def command(self, *words: object) -> str:
        """Run a `databus` command, and give what it printed."""
        done = subprocess.run(
            [*self.program, *map(str, words)], env=self.env, cwd=self.scratch, capture_output=True, text=True
        )
        if done.returncode:
            raise StackError(f"databus {words[0]} failed: {done.stderr}")
        return done.stdout

    def secrets(self, *words: object) -> dict[str, str]:
        """Run one of the `add_` commands, and give the secrets or tokens by name."""
        rows = (line.split("\t") for line in self.command(*words).splitlines() if "\t" in line)
        return {row[0]: row[1] for row in rows}

    def pid(self, service: str) -> int:
        return int(self.folder.pid_file(service).read_text())

    def is_healthy(self) -> bool:
        with suppress(requests.ConnectionError, requests.Timeout):
            return requests.get(f"{self.url}/api/health", timeout=10).ok
        return False

    @contextmanager
    def running(self, command: str = "up", healthy: bool = True) -> Iterator[subprocess.Popen[bytes]]:
        """Run the stack for the block. With `healthy`, first wait for health, which needs an active schedule."""
        with self.output.open("ab") as output:
            up = subprocess.Popen(
                [*self.program, command], env=self.env, cwd=self.scratch, stdout=output, stderr=output
            )
        try:
            deadline = time.monotonic() + 2 * START_TIMEOUT_S
            while healthy and not self.is_healthy():
                if up.poll() is not None or time.monotonic() > deadline:
                    raise StackError(f"databus {command} did not become healthy.\n{self.last_words()}")
                time.sleep(0.5)
            yield up
        finally:
            up.terminate()
            with suppress(subprocess.TimeoutExpired):
                up.wait(3 * STOP_TIMEOUT_S)
            up.kill()
            up.wait()

    def last_words(self) -> str:
        """The last lines of every log, for a failure's message."""
        paths = [self.output, *sorted(self.folder.root.glob("**/logs/*.log"))]
        return "\n".join(f"--- {path.name}\n{logs.tail(path, 30)}" for path in paths)
