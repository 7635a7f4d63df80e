"""Connections to Redis."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from django.conf import settings
from redis import BlockingConnectionPool, Redis, RedisError
from redis.backoff import NoBackoff
from redis.lock import Lock
from redis.retry import Retry

logger = logging.getLogger(__name__)

# redis-py types every reply as "perhaps awaitable", which no caller of the blocking client can use.
Client = Any


def connect() -> Client:
    """Make a new client. It never repeats a command, since appending and counting are not idempotent."""
    # The default pool refuses a thread when all its connections are in use, as they are in a burst of requests.
    pool: Any = BlockingConnectionPool
    return Redis.from_pool(pool.from_url(settings.REDIS_URL, retry=Retry(NoBackoff(), 0), **settings.REDIS_OPTIONS))


@cache
def shared() -> Client:
    """Return the client of tasks and requests. The MQTT thread must not use it: a fork could inherit its lock."""
    return connect()


@contextmanager
def if_reachable() -> Iterator[Client]:
    """Lend the shared client, and only log a Redis failure. Use it for work that a periodic task makes up for."""
    try:
        yield shared()
    except RedisError as error:
        logger.info("Redis is out of reach: %s", error)


def release(lease: Lock) -> None:
    """Let go of a lease, unless it has run out or Redis has lost it."""
    with suppress(RedisError):
        lease.release()
