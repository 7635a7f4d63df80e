"""Databús under Docker Compose, in a fresh copy of the checkout, driven from outside."""

import json
import os
import secrets
import shlex
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.checkout import copy_checkout
from tests.harness import STACKS, Stack, wait_until

LONGEST_COMMAND_S = 1200  # the first one builds the images
FIRST_START_S = 600  # in which the servers' images may have to be pulled


def docker(*words):
    done = subprocess.run(["docker", *words], capture_output=True, text=True, timeout=LONGEST_COMMAND_S)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


class Container:
    """One of a project's containers, as the host that it stands for."""

    def __init__(self, container_id):
        self.id = container_id
        [(self._network, endpoint)] = self.inspect()["NetworkSettings"]["Networks"].items()
        self._aliases = [f"--alias={alias}" for alias in endpoint["Aliases"]]

    def inspect(self):
        return json.loads(docker("inspect", self.id))[0]

    @property
    def address(self):
        return self.inspect()["NetworkSettings"]["Networks"][self._network]["IPAddress"]

    def log(self):
        return subprocess.run(["docker", "logs", self.id], capture_output=True, text=True, check=True).stderr

    @contextmanager
    def unplugged(self):
        """Packets to and from it vanish, so its connections hang instead of being closed."""
        docker("network", "disconnect", self._network, self.id)
        try:
            yield
        finally:
            docker("network", "connect", *self._aliases, self._network, self.id)

    @contextmanager
    def losing_power(self):
        """It takes requests and answers none. It then restarts, and its clients are never told."""
        docker("pause", self.id)
        try:
            yield
        finally:
            with self.unplugged():
                docker("kill", self.id)
            docker("start", self.id)

    @contextmanager
    def killed(self):
        docker("kill", self.id)
        try:
            yield
        finally:
            docker("start", self.id)


class Project(Stack):
    """It has a name and ports of its own, so that it never touches a Databús that the machine already runs."""

    def __init__(self, scratch):
        super().__init__(scratch)
        copy_checkout(scratch)
        self.name = f"databus-test-{secrets.token_hex(4)}"
        inherited = {name: value for name, value in os.environ.items() if name.startswith(("DOCKER_", "XDG_"))}
        self.env = inherited | {
            "PATH": os.environ["PATH"],
            "HOME": str(Path.home()),
            "COMPOSE_PROJECT_NAME": self.name,
            "DATABUS_PORT": str(self.port),
            "MQTT_PORT": str(self.mqtt_port),
            "FLOWER_PORT": str(self.flower_port),
        }

    def attempt(self, line):
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": LONGEST_COMMAND_S}
        return subprocess.run(line, shell=True, cwd=self.scratch, env=self.env, **options)

    def shell(self, line):
        """Run a line in the checkout as a user would type it, and give what it printed."""
        done = self.attempt(line)
        assert done.returncode == 0, f"{line}\n{done.stderr[-4000:]}"
        return done.stdout

    @contextmanager
    def in_foreground(self, line, until):
        """Run a line that does not return until that check holds, and press Ctrl-C after the block."""
        with self.output.open("w") as output:
            options = {"cwd": self.scratch, "env": self.env, "stdout": output, "stderr": output}
            up = subprocess.Popen(line.split(), stdin=subprocess.DEVNULL, start_new_session=True, **options)
        try:
            wait_until(lambda: up.poll() is not None or until(), line, FIRST_START_S, self.output.read_text)
            assert up.poll() is None, self.output.read_text()
            yield
        finally:
            if up.poll() is None:
                os.killpg(up.pid, signal.SIGINT)
            up.wait(LONGEST_COMMAND_S)

    def command(self, *words):
        return self.shell(f"docker compose exec orchestrator databus {shlex.join(map(str, words))}")

    def import_schedule(self, path):
        assert path == self.scratch / "gtfs.zip"
        self.shell(
            "docker compose exec -T orchestrator sh -c 'cat > /tmp/gtfs.zip && databus import_gtfs /tmp/gtfs.zip' < gtfs.zip"  # noqa: E501
        )

    def secret(self, name):
        return self.shell(f"docker compose exec orchestrator cat secrets/{name}")

    @property
    def broker_url(self):
        return f"amqp://databus:{self.secret('message-broker')}@{self.container('message-broker').address}//"

    def containers(self, service):
        return [Container(each) for each in self.shell(f"docker compose ps --quiet {service}").split()]

    def container(self, service):
        [only] = self.containers(service)
        return only

    def statuses(self):
        """Each running service, and what its container's health check says."""
        rows = map(json.loads, self.shell("docker compose ps --format json").splitlines())
        return {row["Service"]: row["Health"] for row in rows}

    def sql(self, query, service="database"):
        return self.shell(f"docker compose exec {service} psql -U databus -Atc {shlex.quote(query)}").splitlines()

    def wait_until_healthy(self):
        wait_until(self.is_healthy, "health", clue=self.statuses)

    def last_words(self):
        return self.attempt("docker compose --profile '*' logs --tail 60").stdout

    def remove(self):
        for tracker in self.trackers:
            tracker.close()
        self.shell("docker compose --profile '*' down --volumes --remove-orphans --rmi local --timeout 1")


@contextmanager
def made_project(config, scratch):
    project = Project(scratch)
    config.stash.setdefault(STACKS, []).append(project)
    try:
        yield project
    finally:
        config.stash[STACKS].remove(project)
        project.remove()
