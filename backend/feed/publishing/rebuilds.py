"""Asks for a realtime feed to be built at once, without waiting for beat."""

from celery import signature
from django.db import transaction
from django.dispatch import Signal

from feed.task_queue import enqueue

QUEUE = "schedule_engine"
EXPIRES_S = 15

feed_outdated = Signal()  # sent with the `feed`, whose builder lets a burst of changes share one build


def request(feed: str) -> bool:
    """Queue a feed's build, and say whether RabbitMQ took it."""
    return enqueue(signature(f"schedule_engine.tasks.build_{feed}"), queue=QUEUE, expires=EXPIRES_S)


def on_commit(*feeds: str) -> None:
    """Have these feeds built once the transaction commits. Where a server is down, beat makes up for it."""
    transaction.on_commit(lambda: [feed_outdated.send(None, feed=feed) for feed in feeds])
