"""Queueing a task from a request or a command, which must go on working while RabbitMQ is down."""

import logging
from typing import Any

from amqp.exceptions import AMQPError
from celery.canvas import Signature
from kombu.exceptions import OperationalError

logger = logging.getLogger(__name__)

BROKER_ERRORS = (AMQPError, OperationalError, OSError)


def enqueue(task: "Signature[Any]", **options: Any) -> bool:
    """Whether the task was queued. Use it where a periodic task makes up for one that was not."""
    retry_once = {"max_retries": 1, "interval_start": 0}  # a pooled connection may have outlived a restart
    try:
        task.apply_async(retry_policy=retry_once, **options)
    except BROKER_ERRORS as error:
        logger.info("%s was not queued: %s", task.task, error)
        return False
    return True
