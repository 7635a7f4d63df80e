"""Let one long job (an import, an export, learning) run at a time, so that the feeds always find a free process.

A Celery task goes back to its queue while another job runs, and so holds no process as it waits:

    @shared_task(queue="schedule_engine", time_limit=long_jobs.TIME_LIMIT_S)
    @long_jobs.one_at_a_time
    def learn() -> None: ...

A command simply waits, in `with long_jobs.turn():`. Turns nest. The system ends the turn of a process that dies.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import wraps
from typing import ParamSpec, TypeVar

from celery import current_task
from filelock import Timeout

from feed.publishing import files

RETRY_AFTER_S = 10
TIME_LIMIT_S = 2 * 3600

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

BusyError = Timeout  # another long job is running


def turn(*, wait: bool = True) -> AbstractContextManager[object]:
    """Run a block as the only long job. Without `wait`, raise BusyError if another is running."""
    return files.lock("long-job", reentrant=True).acquire(blocking=wait)


def one_at_a_time(job: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Make a task's function a long job. Put this decorator below `@shared_task`."""

    @wraps(job)
    def in_turn(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        in_worker = bool(current_task) and not (current_task.request.called_directly or current_task.request.is_eager)
        try:
            with turn(wait=not in_worker):
                return job(*args, **kwargs)
        except BusyError:
            raise current_task.retry(countdown=RETRY_AFTER_S, max_retries=current_task.request.retries + 1) from None

    return in_turn
