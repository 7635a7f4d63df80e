"""Rebuilding a feed as soon as a person changes what goes into it."""

from celery import signature
from django.db import transaction

from feed.task_queue import enqueue
from realtime_engine import keys, redis_client

QUEUE = "schedule_engine"
REBUILD_EXPIRES_S = 15


def request(feed: str) -> bool:
    """Queue a feed's build, and say whether RabbitMQ took it."""
    return enqueue(signature(f"schedule_engine.tasks.build_{feed}"), queue=QUEUE, expires=REBUILD_EXPIRES_S)


def on_commit(feed: str) -> None:
    """A burst of changes shares one build. Where a server is down, beat makes up for it."""

    def request_once() -> None:
        with redis_client.if_reachable() as redis:
            if redis.set(keys.build_pending(feed), 1, nx=True, ex=REBUILD_EXPIRES_S):
                request(feed)

    transaction.on_commit(request_once)
