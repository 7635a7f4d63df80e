"""Which services `databus up` runs on this machine, and on which ports."""

import fcntl
import os
import resource
import time
from collections.abc import Iterator
from contextlib import contextmanager
from errno import EADDRINUSE, EADDRNOTAVAIL
from socket import gaierror

from django.conf import settings

from databus.data_folder import DataFolder, try_port
from databus.stack import applications
from databus.stack.process import POLL_S
from databus.stack.servers import mosquitto, rabbitmq, redis
from databus.stack.service import ServiceSpec, StackError

# Longer than the services of a killed `databus up` take to follow it.
CLAIM_TIMEOUT_S = 4
OPEN_FILES = 65_536
PACKAGES = (rabbitmq.PACKAGE, redis.PACKAGE, mosquitto.PACKAGE)


@contextmanager
def claim(folder: DataFolder) -> Iterator[int]:
    """Lock out any other `databus up`. The lock lasts while any process holds the descriptor that is yielded."""
    deadline = time.monotonic() + CLAIM_TIMEOUT_S
    with (folder.root / "run" / "up.lock").open("a") as lock:
        while True:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise StackError(f"Databús is already running on {folder.root}.") from None
                time.sleep(POLL_S)
        yield lock.fileno()


def allow_many_connections() -> None:
    """Raise the limit on open files: each tracker holds one in Mosquitto, and a shell allows as few as 256."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
    while wanted > soft != resource.RLIM_INFINITY:
        try:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
            break
        except ValueError:  # macOS has a ceiling below the hard limit that it reports
            wanted //= 2


def is_ours(setting: str) -> bool:
    """Whether Databús runs this server itself, which it does unless the setting names another."""
    return not os.environ.get(setting)


def public_ports() -> dict[str, int]:
    names = ["DATABUS_PORT", "FLOWER_PORT", *(["MQTT_PORT"] if is_ours("MQTT_HOST") else [])]
    return {name: getattr(settings, name) for name in names}


def check_ports(bind: str, ports: dict[str, int]) -> None:
    problems = []
    users: dict[int, str] = {}
    for setting, port in ports.items():
        if users.setdefault(port, setting) != setting:
            problems.append(f"{users[port]} and {setting} are both {port}. Give each its own port.")
        else:
            try:
                try_port(bind, port)
            except OSError as error:
                if isinstance(error.__context__, gaierror) or error.errno == EADDRNOTAVAIL:
                    raise StackError(f"DATABUS_BIND is {bind}, which is not an address of this machine.") from None
                why = "is taken" if error.errno == EADDRINUSE else f"cannot be used ({error.strerror})"
                problems.append(f"Port {port} {why}. Set {setting} to another.")
    if problems:
        raise StackError("\n".join(problems))


def servers(folder: DataFolder) -> list[ServiceSpec]:
    reserved = set(public_ports().values())

    def vacant_port(name: str) -> int:
        reserved.add(port := folder.vacant_port(name, reserved))
        return port

    found = []
    if is_ours("CELERY_BROKER_URL"):
        vacant_port(rabbitmq.PORT_MAPPER)
        vacant_port(rabbitmq.DISTRIBUTION)
        found += [rabbitmq.port_mapper(folder), rabbitmq.service(folder, vacant_port(rabbitmq.NAME))]
    if is_ours("REDIS_URL"):
        found.append(redis.service(folder, vacant_port(redis.NAME)))
    if is_ours("MQTT_HOST"):
        found.append(mosquitto.service(folder, settings.MQTT_PORT, settings.MQTT_ACCESS_DIR, settings.DATABUS_BIND))
    return found


def own_services(folder: DataFolder) -> list[ServiceSpec]:
    return [
        applications.orchestrator(settings.DATABUS_BIND, settings.DATABUS_PORT),
        *map(applications.with_node_name, applications.workers()),
        applications.scheduler(),
        applications.flower(folder, settings.DATABUS_BIND, settings.FLOWER_PORT),
    ]
