import time

from celery import shared_task

from feed import long_jobs
from feed.schedule import active, steps
from feed.timetable.clock import DAY_S
from schedule_engine.learning import checkpoints
from schedule_engine.learning.models import LearntStretch

TURN_S = 20
UNUSED_S = 400 * DAY_S  # over a year, so that a seasonal route is remembered


@shared_task(queue="schedule_engine", time_limit=long_jobs.TIME_LIMIT_S)
@long_jobs.one_at_a_time
def store_knowledge() -> bool:
    """Store what the latest arrivals teach."""
    timetable = active.timetable()
    return timetable is None or checkpoints.catch_up(timetable.zone, time.time(), TURN_S)


@shared_task(queue="schedule_engine", time_limit=long_jobs.TIME_LIMIT_S)
@long_jobs.one_at_a_time
def recompute_knowledge() -> None:
    """Recompute every stretch that has new arrivals, and forget those long out of use."""
    if store_knowledge():
        steps.delete(LearntStretch.objects.filter(learnt_at__lt=time.time() - UNUSED_S))
    else:
        recompute_knowledge.apply_async(countdown=1)
