"""Running all the probes side by side, within a deadline, and no more often than is useful."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait

from django.db import Error as SQLError
from django.db import connections
from redis import RedisError

from databus.operations.probes import PROBES
from feed.task_queue import BROKER_ERRORS

DEADLINE_S = 1.5
REMEMBERED_S = 2
OUTAGES = (SQLError, RedisError, *BROKER_ERRORS)

Causes = dict[str, str | None]

_pool = ThreadPoolExecutor(len(PROBES), "health")
_lock = threading.Lock()
_asked: dict[str, tuple[float, Future[str | None]]] = {}


def causes() -> Causes:
    """For each service, why it is down, or None. A probe that hangs keeps its one thread, and is not asked again."""
    with _lock:
        now = time.monotonic()
        for name, probe in PROBES.items():
            if name not in _asked or (_asked[name][1].done() and now - _asked[name][0] >= REMEMBERED_S):
                _asked[name] = now, _pool.submit(_ask, probe)
        answers = {name: _asked[name][1] for name in PROBES}
    wait(answers.values(), DEADLINE_S)
    return {name: answer.result() if answer.done() else "It does not answer." for name, answer in answers.items()}


def _ask(probe: Callable[[], str | None]) -> str | None:
    try:
        return probe()
    except OUTAGES as error:
        return f"{type(error).__module__.partition('.')[0]}: {error}"
    finally:
        connections.close_all()
