"""A thread in the web server that watches the rest, so that its emails rely on no worker and no queue."""

import logging
import threading
import time
from collections.abc import Callable

from django.conf import settings
from django.db import connections

from databus.operations.alarms import Alarms
from databus.operations.figures import gather
from realtime_engine import presence, redis_client

logger = logging.getLogger(__name__)

REVIEW_EVERY_S = 15
PRESENT_EVERY_S = 10


def start() -> None:
    alarms = Alarms(settings.DATA_DIR / "run" / "alarms.json")
    _repeat(REVIEW_EVERY_S, lambda: alarms.review(gather(), time.time()))
    _repeat(PRESENT_EVERY_S, _mark_present)


def _mark_present() -> None:
    with redis_client.if_reachable() as redis:
        presence.mark(redis, presence.Part.WEB, time.time(), 3 * PRESENT_EVERY_S)


def _repeat(every_s: float, job: Callable[[], None]) -> None:
    def run() -> None:
        while True:
            try:
                job()
            except Exception:
                logger.exception("The watchdog failed, and will try again")
            connections.close_all()
            time.sleep(every_s)

    threading.Thread(target=run, name="watchdog", daemon=True).start()
