"""The services that run Databús's own code. Compose and the Dockerfile run these same commands."""

from dataclasses import replace
from functools import partial

from databus.data_folder import DataFolder
from databus.stack.service import ServiceSpec, listens

FLOWER = "task-monitoring"
FLOWER_USER = "admin"
CELERY = ("celery", "-A", "databus")


def orchestrator(bind: str, port: int) -> ServiceSpec:
    # No access log, since some trackers can only send their secret in the URL.
    command = (
        "uvicorn",
        "databus.asgi:application",
        "--lifespan=off",
        "--no-access-log",
        "--timeout-graceful-shutdown=3",
    )
    env = {"UVICORN_HOST": bind, "UVICORN_PORT": str(port)}
    return ServiceSpec("orchestrator", command, env=env, is_ready=partial(listens, bind, port))


def worker(name: str, queue: str, consumes_mqtt: bool = False) -> ServiceSpec:
    command = (*CELERY, "worker", "-Q", queue, "--loglevel=info")
    return ServiceSpec(name, command, env={"MQTT_CONSUMER_ENABLED": str(consumes_mqtt).lower()})


def workers() -> list[ServiceSpec]:
    return [
        worker("realtime-engine", "realtime_engine", consumes_mqtt=True),
        worker("schedule-engine", "schedule_engine"),
    ]


def with_node_name(worker: ServiceSpec) -> ServiceSpec:
    """Give a worker a node name of its own, since workers on one host cannot share Celery's default."""
    return replace(worker, command=(*worker.command, "-n", f"{worker.name}@%h"))


def scheduler() -> ServiceSpec:
    return ServiceSpec("scheduler", (*CELERY, "beat", "--loglevel=info"))


def flower(folder: DataFolder, bind: str, port: int) -> ServiceSpec:
    options = {
        "address": bind,
        "port": port,
        "basic_auth": [f"{FLOWER_USER}:{folder.secret(FLOWER)}"],
        "max_tasks": 5000,
    }
    home = folder.home(FLOWER)
    return ServiceSpec(
        FLOWER,
        (*CELERY, "flower"),
        env={"FLOWER_CONF": str(home / "flower.conf")},
        home=home,
        files={"flower.conf": "".join(f"{name} = {value!r}\n" for name, value in options.items())},
        is_ready=partial(listens, bind, port),
    )


def demo_fleet() -> ServiceSpec:
    return ServiceSpec("demo-fleet", ("databus", "simulate_fleet"))
