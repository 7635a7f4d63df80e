"""How workers and beat reconnect to RabbitMQ."""

from typing import Any

import kombu
from celery.app import amqp

LONGEST_PAUSE_S = 4


class Connection(kombu.Connection):
    """Caps the pause between attempts. Celery has no setting for it, and lets it grow to 30 s: two feed cycles."""

    def ensure_connection(self, *args: Any, **kwargs: Any) -> Any:
        return super().ensure_connection(*args, **{"interval_max": LONGEST_PAUSE_S} | kwargs)


class AMQP(amqp.AMQP):
    Connection = Connection
