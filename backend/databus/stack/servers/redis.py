"""Redis, the `state` service."""

from functools import partial

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from databus.data_folder import LOOPBACK, DataFolder
from databus.stack.service import Package, ServiceSpec

NAME = "state"
PACKAGE = Package(("redis-server",), conda="redis-server>=7", apt="redis-server", brew="redis")

CONFIGURATION = """\
bind {bind}
port {port}
requirepass {password}
# Fixes are acknowledged once they are here, so they must outlast a crash.
appendonly yes
appendfsync everysec
save ""
maxmemory-policy noeviction
"""


def service(folder: DataFolder, port: int, bind: str = LOOPBACK) -> ServiceSpec:
    password = folder.secret(NAME)
    return ServiceSpec(
        NAME,
        ("redis-server", "redis.conf"),
        PACKAGE,
        home=folder.home(NAME),
        files={"redis.conf": CONFIGURATION.format(bind=bind, port=port, password=password)},
        is_ready=partial(_answers, port, password),
    )


def _answers(port: int, password: str) -> bool:
    """Whether Redis answers a query. An open port is not enough, since it listens while still loading."""
    try:
        with redis.Redis(LOOPBACK, port, password=password, socket_timeout=1, retry=Retry(NoBackoff(), 0)) as client:
            client.dbsize()
    except (redis.ConnectionError, redis.TimeoutError):
        return False
    return True
